runInPage(() => {
  expect("callers first", texts(".flame button"), ["one iteration", "main", markedUp, "steady"]);
  /** @param {number} index */
  const box = (index) => /** @type {HTMLElement} */ (every(".flame button")[index]);
  /** @param {number} index */
  const percent = (index) => Math.round((100 * box(index).offsetWidth) / box(0).offsetWidth);
  expect("the head's widths", [percent(2), percent(3)], [75, 25]);
  const colours = [2, 3].map((index) => getComputedStyle(box(index)).backgroundImage);
  expect("what gained is red", colours[0].includes("rgba(240, 70, 60, 0.7)"), true);
  expect("what did not has no colour", colours[1].includes(", 0)"), true);
  part(".below p button").click();
  expect("the base's widths", [percent(2), percent(3)], [50, 50]);
  box(3).click();
  expect("zoomed in", texts(".flame button"), ["steady"]);
  expect("the keyboard stays in the graph", document.activeElement === box(0), true);
  box(0).click();
  expect("zoomed out", every(".flame button").length, 4);
  expect("the cause stays text", texts(".below pre"), [`100% (+2 us) in ${markedUp}`]);
});
