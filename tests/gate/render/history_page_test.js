runInPage(() => {
  expect("the latest change first", names(), ["model", markedUp, "flat", "once"]);
  expect("the commit with no figures", texts("header li"), [`c000007 change 7: ${markedUp}`]);
  expect(
    "every coordinate is a number",
    /NaN|Infinity|undefined/.test(part("main").innerHTML),
    false,
  );

  searchFor("c000060");
  expect("a search by commit", names(), [markedUp]);
  expect("its figures", texts(".item .figure"), ["1970-03-02", "+20.0%", "1.2 us", "2 GFLOP/s"]);
  expect("its change", texts(".series li"), [
    `▲ +20.0% c000060 ${markedUp}1 us → 1.2 us, confidence 99.9%; within c000059^..c000061`,
  ]);
  const links = every(".chart a, .series li > a").map((link) => link.getAttribute("href"));
  expect("links to the commit", links, Array(2).fill("https://example.invalid/commit/c000060"));

  const [marker, cloud] = [".marker", ".points"].map((name) => part(name).getBoundingClientRect());
  const pointAt = (/** @type {number} */ clientX) =>
    part(".chart").dispatchEvent(new PointerEvent("pointermove", { clientX }));
  expect("the step's place", Math.round((99 * (marker.left - cloud.left)) / cloud.width), 60);
  pointAt(marker.left);
  expect("the commit under the pointer", texts(".readout"), [
    `c000060 ${markedUp}1970-03-02 · 1.2 us · measured 2.4 us on ${markedUp}`,
  ]);
  part(".chart").dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowLeft" }));
  expect("the one before", texts(".readout"), [
    "c000059 change 591970-03-01 · 1 us · measured 1 us on fast",
  ]);

  for (const menu of document.querySelectorAll("select")) {
    menu.selectedIndex = 1;
    menu.dispatchEvent(new Event("change"));
  }
  pointAt(0);
  expect("FLOP/s of the last 50", texts(".readout")[0]?.split(" · ", 2), [
    "c000050 change 501970-02-20",
    "2.4 GFLOP/s",
  ]);

  searchFor("model");
  expect("a change of count", texts(".series li"), ["◆ flops c000080 change 801,000 → 2,000"]);
  searchFor("");
  choose({ last: "" });
  sortBy("Latest time");
  expect("the slowest first", names(), ["flat", markedUp, "once", "model"]);
});
