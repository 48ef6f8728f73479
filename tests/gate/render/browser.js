// What the pages' tests use. They run in the page, after its own script.

/** @type {string[]} */
const faults = [];
addEventListener("error", ({ message }) => faults.push(message));
addEventListener("securitypolicyviolation", () => faults.push("the page tried to load something"));

/** The same text as kMarkedUp in html_test.cpp. */
const markedUp = `</script><img src=x onerror="document.title='ran'"><!--&amp;'`;

/** @type {(what: string, actual: unknown, expected: unknown) => void} */
function expect(what, actual, expected) {
  const [got, wanted] = [actual, expected].map((value) => JSON.stringify(value));
  if (got !== wanted) faults.push(`${what}: ${got}, not ${wanted}`);
}

/** @param {string} selector */
const every = (selector) => [...document.querySelectorAll(selector)];

/** @param {string} selector */
const texts = (selector) => every(selector).map(({ textContent }) => textContent);

const names = () => texts(".item .name code");

/** @param {string} text */
function searchFor(text) {
  /** @type {HTMLInputElement} */ (part("#search")).value = text;
  part("#search").dispatchEvent(new Event("input"));
}

/** @param {string} title */
function sortBy(title) {
  /** @type {HTMLElement} */ (every("th button")[texts("th button").indexOf(title)]).click();
}

/**
 * Replaces the document with the outcome, for --dump-dom to print.
 * @param {() => void} test
 */
function runInPage(test) {
  try {
    test();
    expect("elements that a name made", every("img").length, 0);
  } catch (error) {
    faults.push(`${error}`);
  }
  document.documentElement.textContent = faults.join("\n") || `${document.title} is as expected`;
}
