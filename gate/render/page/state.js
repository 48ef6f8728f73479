// What the reader chose lives in the address alone, so that it can be linked to, and Back restores
// the controls and the table together.
"use strict";

/** @param {string} name */
const chosen = (name) => new URLSearchParams(location.hash.slice(1)).get(name) ?? "";

/**
 * The address with these choices changed. An empty one is dropped.
 * @param {Record<string, string>} changes
 */
function addressWith(changes) {
  const choices = new URLSearchParams(location.hash.slice(1));
  for (const [name, value] of Object.entries(changes)) {
    if (value) choices.set(name, value);
    else choices.delete(name);
  }
  return `#${choices}`;
}

/** @type {(() => void)[]} */
const drawers = [];

function drawAll() {
  for (const draw of drawers) draw();
}

/**
 * @param {Record<string, string>} changes
 * @param {boolean} goesOn Whether it amends the last choice, as each letter of a search does.
 */
function choose(changes, goesOn = false) {
  history[goesOn ? "replaceState" : "pushState"](null, "", addressWith(changes));
  drawAll();
}

addEventListener("hashchange", drawAll);

/**
 * Every word or "quoted phrase" must be in one of the texts. One with * or ? may also match a whole
 * text, as --filter does.
 * @param {string} query
 * @returns {(texts: string[]) => boolean} It takes them in lower case.
 */
function searchOf(query) {
  const terms = [...query.toLowerCase().matchAll(/["“]([^"”]*)["”]?|\S+/g)].map(
    ([word, phrase]) => phrase ?? word,
  );
  /** @type {(term: string, text: string) => boolean} */
  const fits = (term, text) => text.includes(term) || (/[*?]/.test(term) && globFits(term, text));
  return (texts) => terms.every((term) => texts.some((text) => fits(term, text)));
}

/**
 * Only the latest star ever grows, so no glob takes long.
 * @type {(glob: string, text: string) => boolean}
 */
function globFits(glob, text) {
  let [g, t, star, resume] = [0, 0, -1, 0];
  while (t < text.length) {
    if (glob[g] === "*") [star, resume] = [g++, t];
    else if (glob[g] === "?" || glob[g] === text[t]) [g, t] = [g + 1, t + 1];
    else if (star >= 0) [g, t] = [star + 1, ++resume];
    else return false;
  }
  return /^\**$/.test(glob.slice(g));
}
