runInPage(() => {
  expect("the most urgent first", names().slice(0, 3), ["huge", "gemm", markedUp]);
  expect("statuses in words", texts(".item td:first-child").slice(0, 2), ["✗ worse", "✗ worse"]);
  expect("one page", [names().length, texts("#count")], [100, ["5000 checks"]]);
  expect("the heading's text", texts("header code, header li"), [markedUp, markedUp]);
  part("#more").click();
  expect("two pages", new Set(names()).size, 200);

  searchFor(" GEMM  time");
  expect(
    "a search",
    [names(), texts("#count"), part("#more").hidden],
    [["gemm"], ["1 of 5000 checks"], true],
  );
  expect("the command", texts(".command"), ["flopgate check --filter gemm"]);
  expect("2,200 FLOPs in 1.1 us", texts(".item td:last-child"), ["2 GFLOP/sfrom 2.2 GFLOP/s"]);
  /** @param {string} selector */
  const box = (selector) => part(selector).getBoundingClientRect();
  expect("+9% to +11% is beyond 5%", box(".whisker").left > box(".band").right, true);
  searchFor("op/4000");
  const [whisker, band] = [box(".whisker"), box(".band")];
  expect("-1% to +1% is within 5%", band.left < whisker.left && whisker.right < band.right, true);
  searchFor("huge");
  expect("an arrow beyond the scale", [every("circle").length, every("path.solid").length], [0, 1]);
  searchFor("<img");
  expect("a name stays text", [names(), texts(".below pre")], [[markedUp], [markedUp]]);
  searchFor(".*");
  expect("a search is no pattern", names(), []);

  searchFor("op/");
  sortBy("Benchmark");
  expect("numbers in names sort by value", names().slice(8, 12), [
    "op/8",
    "op/9",
    "op/10",
    "op/11",
  ]);
  sortBy("Benchmark");
  expect("a sort covers rows not yet shown", names()[0], "op/4995");
  searchFor("");
  searchFor("gemm");
  sortBy("Head");
  expect("FLOPs do not sort among times", texts(".item td:nth-child(3)"), ["time", "flops"]);
  sortBy("Head");
  expect("nor the other way", texts(".item td:nth-child(3)"), ["time", "flops"]);
  searchFor("");
  sortBy("Change");
  expect("the largest change first", names().slice(0, 2), ["huge", "gemm"]);
  sortBy("Change");
  expect("the smallest, but not one that has none", names()[0], markedUp);
  sortBy("Change");
  expect("the first order again", [names()[0], every("[aria-sort]").length], ["huge", 0]);
});
