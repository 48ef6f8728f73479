// Runs after a page's own script. Each time takes in script and layout, but not painting.
{
  /** @param {() => void} act */
  const timed = (act) => {
    const start = performance.now();
    act();
    document.body.getBoundingClientRect();
    return performance.now() - start;
  };
  /** @param {string} text */
  const type = (text) => {
    /** @type {HTMLInputElement} */ (part("#search")).value = text;
    part("#search").dispatchEvent(new Event("input"));
  };
  timed(() => {});
  const open = performance.now();
  const titles = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("th button")]);
  const slowest = {
    open,
    search: Math.max(...["1", "12", "123", "e", ""].map((text) => timed(() => type(text)))),
    sort: Math.max(...titles.map((title) => timed(() => title.click()))),
    more: timed(() => part("#more").click()),
  };
  const figures = Object.entries(slowest).map(([what, time]) => `${what} ${time.toFixed(0)} ms`);
  document.documentElement.textContent = figures.join(", ");
}
