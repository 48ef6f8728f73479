// The page of a report: a row for each check.

/**
 * Written by html.cpp. Whatever is empty is left out.
 * @typedef {{kind: keyof typeof kinds, status: string, home: string, metric: string, unit: string}
 *   & Partial<Record<CheckText, string>> & Partial<Record<CheckFigure, number>>
 *   & {next?: {purpose: string, command: string}[], stacks?: StackChange[]}} CheckRow
 * @typedef {"name" | "base" | "head" | "change" | "interval" | "share" | "trend" | "tolerance"
 *   | "method" | "detail" | "log" | "functions" | "commits" | "causes"} CheckText
 * @typedef {"baseValue" | "headValue" | "baseRate" | "headRate" | "ratio" | "low" | "high"
 *   | "before" | "allowed"} CheckFigure
 */

/** In order of urgency, each with a mark that needs no colour. */
const kinds = {
  error: "!",
  failed: "✗",
  advisory: "△",
  accepted: "✓",
  inconclusive: "?",
  better: "✓",
  rest: "·",
};

/**
 * The scale is logarithmic and in tolerances, so that all rows' boxes line up.
 * @param {CheckRow} row
 */
function intervalChart({ kind, ratio, low, high, before, allowed, change, tolerance }) {
  if (ratio === undefined || !allowed || allowed < 0) return undefined;
  const [middle, unit, reach] = [100, 22, 94];
  /** @param {number} value */
  const offset = (value) =>
    value > 0 ? (unit * Math.log(value)) / Math.log1p(allowed) : -Infinity;
  /** @param {number} value */
  const x = (value) => middle + clamp(offset(value), -reach, reach);
  const label = `${change ?? "no change"} against a tolerance of ${tolerance}`;
  const chart = svg(
    "svg",
    { class: `gauge ${kind}`, viewBox: `0 0 ${2 * middle} 20`, role: "img", "aria-label": label },
    svg("path", { class: "grid", d: `M0 10H${2 * middle}` }),
    svg("rect", { class: "band", x: middle - unit, y: 1.5, width: 2 * unit, height: 17 }),
    svg("path", { class: "grid", d: `M${middle} 2V18` }),
  );
  if (low !== undefined && high !== undefined) {
    chart.append(svg("path", { class: "whisker", d: `M${x(low)} 6v8m0-4H${x(high)}m0-4v8` }));
  }
  if (before !== undefined) {
    chart.append(svg("path", { class: "hollow", d: `M${x(before)} 5l5 5-5 5-5-5z` }));
  }
  const arrow = `M${x(ratio)} 4v12l${Math.sign(offset(ratio)) * 8}-6z`;
  chart.append(
    Math.abs(offset(ratio)) > reach
      ? svg("path", { class: "solid", d: arrow })
      : svg("circle", { class: "solid", cx: x(ratio), cy: 10, r: 3.5 }),
  );
  return chart;
}

/** @param {{purpose: string, command: string}} step */
function stepOf({ purpose, command }) {
  const code = codeOf("command", command);
  const copy = filled(html("button", "copy"), { "aria-live": "polite", title: command }, ["Copy"]);
  copy.addEventListener("click", () => {
    getSelection()?.selectAllChildren(code);
    // Unlike navigator.clipboard, this works on a CI server without HTTPS.
    copy.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  });
  copy.addEventListener("blur", () => (copy.textContent = "Copy"));
  return html("p", "quiet", `${purpose}: `, code, " ", copy);
}

/** @param {CheckRow} row */
function explanationOf(row) {
  const { kind, share, detail, log, functions, commits, causes, stacks, method, next = [] } = row;
  const facts = [share, detail, kind === "rest" ? "" : method].filter(Boolean).join(" · ");
  return [
    facts && html("p", "", facts),
    log && html("pre", "", log),
    commits && html("pre", "", commits),
    causes && html("pre", "", causes),
    stacks && flameGraph(stacks),
    functions && html("pre", "", functions),
    ...next.map(stepOf),
  ];
}

/** @param {CheckRow} row */
function statusOf({ kind, status }) {
  return [
    html(kind === "rest" ? "span" : "b", kind, `${kinds[kind]} ${status}`),
    aside(kind === "advisory" ? kind : ""),
  ];
}

/** @param {CheckRow} row */
function ratesOf({ baseRate, headRate }) {
  return headRate
    ? [formatRate(headRate), aside(baseRate ? `from ${formatRate(baseRate)}` : "")]
    : [];
}

/** @param {CheckRow[]} rows */
function showChecks(rows) {
  const urgency = Object.keys(kinds);
  /** @type {Column<CheckRow>[]} */
  const columns = [
    {
      title: "Status",
      style: "word",
      cell: statusOf,
      key: (row) => `${urgency.indexOf(row.kind)} ${row.status}`,
    },
    {
      title: "Benchmark",
      style: "name",
      cell: (row) => [codeOf("", row.name), aside(row.trend)],
      key: (row) => row.name,
    },
    { title: "Metric", style: "word", cell: (row) => [row.metric], key: (row) => row.metric },
    {
      title: "Base",
      style: "figure",
      cell: (row) => [row.base],
      key: (row) => row.baseValue,
      unit: (row) => row.unit,
    },
    {
      title: "Head",
      style: "figure",
      cell: (row) => [row.head],
      key: (row) => row.headValue,
      unit: (row) => row.unit,
    },
    {
      title: "Change",
      style: "figure",
      cell: (row) => [row.change, aside(row.interval)],
      key: (row) => row.ratio,
    },
    { title: "", style: "word", cell: (row) => [intervalChart(row)] },
    {
      title: "Tolerance",
      style: "figure",
      cell: (row) => [row.tolerance],
      key: (row) => row.allowed,
    },
  ];
  if (rows.some((row) => row.headRate)) {
    columns.push({ title: "Achieved", style: "figure", cell: ratesOf, key: (row) => row.headRate });
  }
  part("main").hidden = rows.length === 0;
  showTable({
    items: () => rows,
    noun: "check",
    pageSize: 100,
    columns,
    words: ({ name, home, metric, status, kind }) =>
      [name ?? "", home, metric, status, kind === "rest" ? "" : kind],
    below: explanationOf,
  });
}

showChecks(/** @type {CheckRow[]} */ (pageData()));
