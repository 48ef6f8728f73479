// The page of the history: the latest changes by commit, and for each benchmark a row, a chart and
// a list of changes.

/**
 * @typedef {Series & {key: string}} Row Its key names it in a link.
 * @typedef {{row: Row, change: Change}} Listed
 */

/**
 * As git reads it, with the first commit included.
 * @type {(past: Past, first: number, last: number) => Content[]}
 */
const suspectsOf = (past, first, last) =>
  first < last ? ["; within ", commitLink(past, first), "^..", commitLink(past, last)] : [];

/** @type {(past: Past, change: Change) => Content[]} */
const fateOf = (past, { undoneAt, undoes, accepted }) => [
  ...(undoneAt === undefined ? [] : ["; undone by ", commitLink(past, undoneAt)]),
  ...(undoes === undefined ? [] : ["; undoes ", commitLink(past, undoes)]),
  accepted && `; ${accepted}`,
];

/** @param {Change} change */
function sizeOf(change) {
  const { style, sign } = lookOf(change);
  return html("b", style, `${sign} ${change.size} `);
}

/** @type {(past: Past, change: Change) => HTMLElement} */
function changeItem(past, change) {
  const { commit, first, last, text } = change;
  return html(
    "li",
    "",
    sizeOf(change),
    commitLink(past, commit),
    ` ${past.commits[commit].subject}`,
    html("div", "quiet", text, ...suspectsOf(past, first, last), ...fateOf(past, change)),
  );
}

/**
 * A list whose items past the first few are made only when it is opened.
 * @template Item
 * @param {Item[]} items
 * @param {number} unfolded
 * @param {string} others
 * @param {(item: Item) => HTMLElement} itemOf
 */
function foldedList(items, unfolded, others, itemOf) {
  const list = html("ul", "", ...items.slice(0, unfolded).map(itemOf));
  if (items.length <= unfolded) return [list];
  const fold = html("details", "", html("summary", "quiet", `${items.length - unfolded} ${others}`));
  const fill = () => fold.append(filled(html("ul", ""), {}, items.slice(unfolded).map(itemOf)));
  fold.addEventListener("toggle", fill, { once: true });
  return [list, fold];
}

/** @type {(past: Past, series: Series) => Content[]} */
function changeList(past, { changes, restless }) {
  const wander = aside(restless ? "It also wanders or flips; no commit is blamed for that." : "");
  if (changes.length === 0) return [aside("No change found."), wander];
  const latestFirst = sortedBy(changes, ({ commit }) => commit, -1);
  return [...foldedList(latestFirst, 3, "earlier", (change) => changeItem(past, change)), wander];
}

/** @param {Row} row */
const chartLink = ({ name, key }) =>
  filled(html("a", ""), { href: addressWith({ chart: key, search: "" }) }, [codeOf("", name)]);

/** @type {(past: Past, commit: number, listed: Listed[]) => HTMLElement} */
function findingItem(past, commit, listed) {
  const largestFirst = sortedBy(listed, ({ change }) => Math.abs(Math.log(change.ratio ?? 2)), -1);
  const first = listed.reduce((most, { change }) => Math.max(most, change.first), 0);
  const last = listed.reduce((least, { change }) => Math.min(least, change.last), Infinity);
  const facts = ` · ${dayOf(past, commit)} · ${counted(listed.length, "change")}`;
  return html(
    "li",
    "finding",
    html(
      "div",
      "",
      commitLink(past, commit),
      ` ${past.commits[commit].subject}`,
      html("span", "quiet", facts, ...suspectsOf(past, first, last)),
    ),
    ...foldedList(largestFirst, 2, "more", ({ row, change }) =>
      html("li", "", sizeOf(change), chartLink(row), html("span", "quiet", ...fateOf(past, change))),
    ),
  );
}

/**
 * The changes of these rows, by commit, the latest first.
 * @type {(past: Past, rows: Row[]) => Content[]}
 */
function recentChanges(past, rows) {
  /** @type {Map<number, Listed[]>} */
  const findings = new Map();
  for (const row of rows) {
    for (const change of row.changes) {
      if (change.finding === undefined) continue;
      if (!findings.has(change.finding)) findings.set(change.finding, []);
      findings.get(change.finding)?.push({ row, change });
    }
  }
  if (findings.size === 0) return [];
  const latestFirst = sortedBy([...findings], ([commit]) => commit, -1);
  return [
    html("h2", "", "Recent changes"),
    ...foldedList(latestFirst, 5, "earlier", ([commit, all]) => findingItem(past, commit, all)),
  ];
}

/** @param {Series} series */
const latestChange = ({ changes }) => sortedBy(changes, ({ commit }) => commit, -1)[0]?.commit;

/**
 * What all its changes of time come to.
 * @param {Series} series
 */
function overallRatio({ changes, points }) {
  return points && changes.reduce((product, { ratio = 1 }) => product * ratio, 1);
}

/** @param {number | undefined} ratio */
function formatChange(ratio) {
  if (ratio === undefined || ratio === 1) return "";
  return `${ratio > 1 ? "+" : ""}${((ratio - 1) * 100).toFixed(1)}%`;
}

/**
 * Adds a menu to the tools, unless there is nothing to choose.
 * @type {(name: string, label: string, options: [value: string, text: string][]) => void}
 */
function addMenu(name, label, options) {
  if (options.length < 2) return;
  const items = options.map(([value, text]) => filled(html("option", ""), { value }, [text]));
  const set = { "aria-label": label, autocomplete: "off" };
  const menu = filled(document.createElement("select"), set, items);
  menu.addEventListener("change", () => choose({ [name]: menu.value }));
  drawers.push(() => (menu.value = chosen(name)));
  part("#count").before(menu);
}

/** @type {(past: Past, hasRates: boolean) => Column<Row>[]} */
function historyColumns(past, hasRates) {
  /** @type {Column<Row>[]} */
  const columns = [
    {
      title: "Benchmark",
      style: "name",
      cell: (row) => [chartLink(row), html("span", "quiet", ` ${row.home}`)],
      key: ({ name }) => name,
    },
    {
      title: "Last change",
      style: "figure",
      cell: (series) => [series.changes.length > 0 ? dayOf(past, latestChange(series)) : ""],
      key: latestChange,
    },
    {
      title: "Overall",
      style: "figure",
      cell: (series) => [formatChange(overallRatio(series))],
      key: overallRatio,
    },
    {
      title: "Latest time",
      style: "figure",
      cell: ({ time }) => (time === undefined ? [] : [formatTime(time)]),
      key: ({ time }) => time,
    },
  ];
  if (hasRates) {
    columns.push({
      title: "Achieved",
      style: "figure",
      cell: ({ rate }) => (rate ? [formatRate(rate)] : []),
      key: ({ rate }) => rate,
    });
  }
  return columns;
}

/**
 * The benchmarks with only what happened to them from a commit on, the latest change first.
 * @type {(past: Past, start: number) => Row[]}
 */
function rowsFrom(past, start) {
  const rows = past.series
    .filter(({ end = Infinity }) => end >= start)
    .map((series) => ({
      ...series,
      key: `${series.name} ${series.home}`.trim(),
      changes: series.changes.filter(({ commit }) => commit >= start),
    }));
  return sortedBy(rows, latestChange, -1);
}

/** @type {(past: Past, rows: Row[], start: number) => void} */
function showTotals(past, rows, start) {
  const changes = rows.flatMap((row) => row.changes).filter(({ undoes }) => undoes === undefined);
  const ofTime = changes.filter(({ ratio }) => ratio !== undefined).length;
  part("#changes").textContent =
    `${counted(ofTime, "change")} of time, ${changes.length - ofTime} of counts`;
  part("#extent").textContent =
    `${counted(rows.length, "benchmark")} · ${counted(past.commits.length - start, "commit")}`;
}

/** @param {Past} past */
function showHistory(past) {
  /** @type {View} */
  const view = { start: -1, asRate: false };
  /** @type {Row[]} */
  let rows = [];
  const hasRates = past.series.some(({ rate }) => rate);
  const spans = ["1000", "200", "50"].filter((span) => +span < past.commits.length);
  const recent = filled(html("section", ""), { id: "recent" }, []);
  const back = html("a", "", "All benchmarks");
  part("#tools").after(recent);
  part("#tools").append(back);
  part("main").hidden = past.series.length === 0;

  drawers.push(() => {
    const start = spans.includes(chosen("last")) ? past.commits.length - +chosen("last") : 0;
    if (start !== view.start) rows = rowsFrom(past, start);
    Object.assign(view, { start, asRate: hasRates && chosen("figure") === "rate" });
    fitFrame(view);
    showTotals(past, rows, start);
    filled(back, { href: addressWith({ chart: "" }) }, []).hidden = !chosen("chart");
  });
  /** @type {[string, string][]} */
  const figures = [
    ["", "Time"],
    ["rate", "FLOP/s"],
  ];
  addMenu("figure", "Figure", hasRates ? figures : []);
  addMenu("last", "Commits", [
    ["", "All commits"],
    ...spans.map((span) => /** @type {[string, string]} */ ([span, `Last ${span}`])),
  ]);

  /** @param {Change} change */
  const wordsOf = ({ commit }) => [past.commits[commit].id, past.commits[commit].subject];
  showTable({
    items: () => (chosen("chart") ? rows.filter(({ key }) => key === chosen("chart")) : rows),
    noun: "benchmark",
    pageSize: 20,
    columns: historyColumns(past, hasRates),
    words: ({ name, home, changes }) => [name, home, ...changes.flatMap(wordsOf)],
    below: (series) => [
      html(
        "div",
        "series",
        html(
          "div",
          "",
          ...historyChart(past, series, view),
          ...series.figures.flatMap((figure) => figureChart(past, series, figure, view)),
        ),
        html("div", "", ...changeList(past, series)),
      ),
    ],
    onDrawn(found) {
      recent.replaceChildren();
      if (!chosen("chart")) filled(recent, {}, recentChanges(past, found));
    },
  });

  // A phone's height changes as it scrolls.
  let width = innerWidth;
  addEventListener("resize", () => {
    if (width !== innerWidth) drawAll();
    width = innerWidth;
  });
}

showHistory(/** @type {Past} */ (pageData()));
