// A table that is searched and sorted as data, and drawn a page at a time. Text reaches the
// document only as text nodes and attribute values, never as markup.

/** @typedef {Node | string | undefined} Content */

/**
 * @template Item
 * @typedef {object} Column
 * @property {string} title
 * @property {string} style
 * @property {(item: Item) => Content[]} cell
 * @property {(item: Item) => string | number | undefined} [key] What it is sorted by.
 * @property {(item: Item) => string} [unit] Keys of different units are not compared.
 */

/**
 * @template Item
 * @typedef {object} Table
 * @property {() => Item[]} items In their first order.
 * @property {string} noun
 * @property {number} pageSize
 * @property {Column<Item>[]} columns
 * @property {(item: Item) => string[]} words What a search looks in.
 * @property {(found: Item[]) => void} [onDrawn]
 * @property {(item: Item) => Content[]} below What stands under its row, if anything.
 */

/**
 * @template {Element} Made
 * @param {Made} element
 * @param {Record<string, string | number>} attributes
 * @param {Content[]} children
 */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  for (const child of children) if (child) element.append(child);
  return element;
}

/** @type {(tag: string, style: string, ...children: Content[]) => HTMLElement} */
const html = (tag, style, ...children) =>
  filled(document.createElement(tag), style ? { class: style } : {}, children);

/** @type {(tag: string, set: Record<string, string | number>, ...children: Content[]) => Element} */
const svg = (tag, set, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), set, children);

/** @param {string} selector */
const part = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @returns {unknown} */
const pageData = () => JSON.parse(part("#data").textContent ?? "");

/** @param {string | undefined} text */
const aside = (text) => (text ? html("div", "quiet", text) : undefined);

/**
 * A name or a command, which may break after a separator or before a number, but not inside one.
 * @type {(style: string, text?: string) => HTMLElement}
 */
function codeOf(style, text = "") {
  const longestPiece = 20;
  const pieces = text
    .split(/(?<=[/_<( ]|::|,(?!\d))/)
    .flatMap((piece) => (piece.length > longestPiece ? piece.split(/(?<![\d.])(?=\d)/) : piece));
  return html("code", style, ...pieces.flatMap((piece) => [piece, html("wbr", "")]));
}

/** @type {(value: number, least: number, most: number) => number} */
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** @type {(value: number, units: string[]) => string} */
function inThousands(value, units) {
  const rounded = Number(value.toPrecision(4));
  const power = clamp(Math.floor(Math.log10(rounded) / 3) || 0, 0, units.length - 1);
  return `${Number((rounded / 1000 ** power).toPrecision(4))} ${units[power]}`;
}

/** @param {number} rate */
const formatRate = (rate) => `${inThousands(rate, ["", "k", "M", "G", "T", "P"])}FLOP/s`;

const naturalOrder = new Intl.Collator("en", { numeric: true });

/**
 * Items that have no key come last in either direction.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => string | number | undefined} keyOf
 * @param {number} direction
 */
function sortedBy(items, keyOf, direction) {
  const keyed = items.map((item) => ({ item, key: keyOf(item) }));
  keyed.sort(({ key: a }, { key: b }) => {
    if (a === undefined || b === undefined) return +(a === undefined) - +(b === undefined);
    return direction * (typeof a === "number" ? a - +b : naturalOrder.compare(a, `${b}`));
  });
  return keyed.map(({ item }) => item);
}

/**
 * @template Item
 * @param {Table<Item>} table
 * @param {Item} item
 */
function rowsOf({ columns, below }, item) {
  const row = html(
    "tr",
    "item",
    ...columns.map(({ title, style, cell }) =>
      filled(html("td", style), { "data-title": title }, cell(item)),
    ),
  );
  const more = below(item).filter(Boolean);
  if (more.length === 0) return [row];
  return [row, html("tr", "below", filled(html("td", ""), { colspan: columns.length }, more))];
}

/**
 * A click on a title sorts by it, a second reverses that, and a third restores the first order.
 * @template Item
 * @param {Column<Item>} column
 */
function headOf({ title, style, key }) {
  const cell = html("th", style, key ? html("button", "", title) : title);
  if (!key) return cell;
  // The largest figures are the interesting ones.
  const turns = style === "figure" ? ["descending", "ascending"] : ["ascending", "descending"];
  const turn = () => (chosen("sort") === title ? chosen("order") : "");
  cell.addEventListener("click", () => {
    const order = turns[turns.indexOf(turn()) + 1] ?? "";
    choose({ sort: order && title, order });
  });
  drawers.push(() => {
    if (turn()) cell.setAttribute("aria-sort", turn());
    else cell.removeAttribute("aria-sort");
  });
  return cell;
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {Column<Item>[]} columns
 */
function inChosenOrder(items, columns) {
  const { key, unit } = columns.find(({ title }) => title === chosen("sort")) ?? {};
  if (!key) return items;
  const sorted = sortedBy(items, key, chosen("order") === "ascending" ? 1 : -1);
  if (!unit) return sorted;
  return sortedBy(sorted, (item) => (key(item) === undefined ? undefined : unit(item)), 1);
}

/** @type {(count: number, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** Where the columns do not fit the window, each row becomes a few lines. */
function fitTable() {
  const frame = part("#table");
  frame.classList.remove("stacked");
  frame.classList.toggle("stacked", innerWidth <= 600 || frame.scrollWidth > frame.clientWidth);
}

/**
 * Fills the page's table, now and whenever a choice changes.
 * @template Item
 * @param {Table<Item>} table
 */
function showTable(table) {
  const { noun, pageSize, columns } = table;
  const search = /** @type {HTMLInputElement} */ (part("#search"));
  /** @type {WeakMap<object, string[]>} */
  const words = new WeakMap();
  /** @type {Item[]} */
  let found = [];
  let shown = 0;
  let isTyping = false;

  /** @param {Item} item */
  function wordsOf(item) {
    const known = words.get(Object(item)) ?? table.words(item).map((text) => text.toLowerCase());
    words.set(Object(item), known);
    return known;
  }

  /** Returns the first of the new rows. */
  function showMore() {
    const rows = found.slice(shown, (shown += pageSize)).flatMap((item) => rowsOf(table, item));
    part("tbody").append(...rows);
    const left = found.length - shown;
    part("#more").hidden = left <= 0;
    part("#more").textContent = `Show ${Math.min(left, pageSize)} more of ${left}`;
    fitTable();
    return rows[0];
  }

  drawers.push(() => {
    isTyping = false;
    if (search.value !== chosen("search")) search.value = chosen("search");
    const items = table.items();
    const fits = searchOf(search.value);
    found = inChosenOrder(search.value ? items.filter((i) => fits(wordsOf(i))) : items, columns);
    const all = counted(items.length, noun);
    part("#count").textContent = found.length < items.length ? `${found.length} of ${all}` : all;
    part("tbody").replaceChildren();
    shown = 0;
    showMore();
    table.onDrawn?.(found);
  });

  part("thead").append(html("tr", "", ...columns.map(headOf)));
  part("#more").addEventListener("click", () => filled(showMore(), { tabindex: -1 }, []).focus());
  addEventListener("resize", fitTable);
  // Or the browser would fill it in by itself, on the way back.
  search.autocomplete = "off";
  search.addEventListener("input", () => {
    choose({ search: search.value }, isTyping);
    isTyping = true;
  });
  drawAll();
}
