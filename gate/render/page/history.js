// The page of the history: a row, a chart and a list of changes for each benchmark.

/** @type {(past: Past, change: Change) => HTMLElement} */
function changeItem(past, change) {
  const { commit, first, last, size, text } = change;
  const { style, sign } = lookOf(change);
  const suspects =
    first < last ? ["; within ", commitLink(past, first), "..", commitLink(past, last)] : [];
  return html(
    "li",
    "",
    html("b", style, `${sign} ${size} `),
    commitLink(past, commit),
    ` ${past.commits[commit].subject}`,
    html("div", "quiet", text, ...suspects),
  );
}

/** @type {(past: Past, series: Series) => Content[]} */
function changeList(past, { changes }) {
  const unfolded = 3;
  if (changes.length === 0) return [aside("No change found.")];
  const latestFirst = sortedBy(changes, ({ commit }) => commit, -1);
  /** @param {Change[]} some */
  const list = (some) => html("ul", "", ...some.map((change) => changeItem(past, change)));
  const earlier = latestFirst.splice(unfolded);
  if (earlier.length === 0) return [list(latestFirst)];
  const summary = html("summary", "quiet", `${earlier.length} earlier`);
  return [list(latestFirst), html("details", "", summary, list(earlier))];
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
 * @type {(label: string, options: string[], chosen: (index: number) => void) => void}
 */
function addMenu(label, options, chosen) {
  if (options.length < 2) return;
  const items = options.map((option) => html("option", "", option));
  const menu = filled(document.createElement("select"), { "aria-label": label }, items);
  menu.addEventListener("change", () => chosen(menu.selectedIndex));
  part("#count").before(menu);
}

/** @param {Past} past */
function showHistory(past) {
  /** @type {View} */
  const view = { start: 0, asRate: false };
  const hasRates = past.series.some(({ rate }) => rate);
  /** @type {Column<Series>[]} */
  const columns = [
    {
      title: "Benchmark",
      style: "name",
      cell: ({ name, home }) => [html("code", "", name), html("span", "quiet", ` ${home}`)],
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
  /** @param {Change} change */
  const wordsOf = ({ commit }) => `${past.commits[commit].id} ${past.commits[commit].subject}`;
  const draw = showTable({
    items: sortedBy(past.series, latestChange, -1),
    noun: "benchmark",
    pageSize: 20,
    columns,
    words: ({ name, home, changes }) => [name, home, ...changes.map(wordsOf)].join(" "),
    below: (series) => [
      html(
        "div",
        "series",
        html("div", "", ...historyChart(past, series, view)),
        html("div", "", ...changeList(past, series)),
      ),
    ],
  });

  addMenu("Figure", hasRates ? ["Time", "FLOP/s"] : [], (index) => {
    view.asRate = index === 1;
    draw();
  });
  const spans = [1000, 200, 50].filter((span) => span < past.commits.length);
  addMenu("Commits", ["All commits", ...spans.map((span) => `Last ${span}`)], (index) => {
    view.start = index === 0 ? 0 : past.commits.length - spans[index - 1];
    draw();
  });
}

showHistory(/** @type {Past} */ (pageData()));
