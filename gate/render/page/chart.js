// One benchmark's figures over the commits.

/**
 * Written by history_html.cpp. A commit is its index in `commits`.
 * @typedef {{commit: number, first: number, last: number, size: string, text: string,
 *   ratio?: number}} Change Only a change of time has a ratio.
 * @typedef {Record<"steps" | "times" | "scales" | "machines" | "flops", string>} Packed
 * @typedef {{name: string, home: string, changes: Change[], points?: Packed, time?: number,
 *   rate?: number}} Series
 * @typedef {{commitUrl: string, commits: {id: string, subject: string, date: number}[],
 *   machines: string[], series: Series[]}} Past
 */

/**
 * @typedef {{commit: number, value: number, measured: number, machine: number}} Point
 * @typedef {{from: number, to: number, value: number, values: number[]}} Level
 * @typedef {{start: number, asRate: boolean}} View
 * @typedef {{x: (commit: number) => number, y: (value: number) => number}} Scales
 */

const frame = { width: 760, height: 136, left: 92, right: 752, top: 16, bottom: 116 };

/** @param {number} nanoseconds */
const formatTime = (nanoseconds) => inThousands(nanoseconds, ["ns", "us", "ms", "s"]);

/** @type {(past: Past, commit: number) => string} */
const dayOf = (past, commit) =>
  new Date(past.commits[commit].date * 1000).toJSON()?.slice(0, 10) ?? "";

/** @type {(past: Past, commit: number) => Record<string, string>} */
const linkTo = (past, commit) =>
  past.commitUrl ? { href: past.commitUrl + encodeURIComponent(past.commits[commit].id) } : {};

/** @type {(past: Past, commit: number) => HTMLElement} */
function commitLink(past, commit) {
  const { id } = past.commits[commit];
  const label = html("code", "", id.slice(0, 7));
  return filled(html(past.commitUrl ? "a" : "span", ""), { title: id, ...linkTo(past, commit) }, [
    label,
  ]);
}

/** @param {Change} change */
function lookOf({ ratio }) {
  if (ratio === undefined) return { style: "count", sign: "◆", shape: "m0-6 6 6-6 6-6-6z" };
  return ratio > 1
    ? { style: "failed", sign: "▲", shape: "m0-6 6 11h-12z" }
    : { style: "better", sign: "▼", shape: "m0 6 6-11h-12z" };
}

/** @type {(packed: Packed, view: View) => Point[]} */
function unpack(packed, { start, asRate }) {
  /** @param {string} column */
  function numbers(column) {
    let last = 0;
    return column.split(",").map((digits) => (last = digits ? Number(digits) : last));
  }
  const { steps, times, scales, machines, flops } = packed;
  const [time, scale, machine, work] = [times, scales, machines, flops].map(numbers);
  let commit = 0;
  const points = numbers(steps).map((step, i) => ({
    commit: (commit += step),
    value: asRate ? (work[i] / time[i]) * 1e9 : time[i],
    measured: time[i] * scale[i],
    machine: machine[i],
  }));
  return points.filter(({ commit, value }) => commit >= start && value > 0 && value < Infinity);
}

/** @param {number[]} values */
function medianOf(values) {
  const sorted = new Float64Array(values).sort();
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}

/**
 * The median of each stretch between two changes.
 * @type {(points: Point[], changes: Change[]) => Level[]}
 */
function levelsOf(points, changes) {
  const ends = [...changes.map(({ commit }) => commit).sort((a, b) => a - b), Infinity];
  let next = 0;
  return ends.flatMap((end) => {
    const first = next;
    while (next < points.length && points[next].commit < end) ++next;
    if (next === first) return [];
    const values = points.slice(first, next).map(({ value }) => value);
    const to = points[Math.min(next, points.length - 1)].commit;
    return [{ from: points[first].commit, to, value: medianOf(values), values }];
  });
}

/**
 * It leaves out the outliers of a long series, and spans 10% at least, so that noise looks small.
 * @type {(levels: Level[]) => [number, number]}
 */
function extentOf(levels) {
  const isShort = levels.reduce((count, { values }) => count + values.length, 0) < 20;
  let [least, most] = [Infinity, 0];
  for (const { value: level, values } of levels) {
    const away = values.map((value) => Math.abs(value - level));
    // Six median deviations are four standard ones.
    const reach = isShort ? Infinity : 6 * medianOf(away);
    for (const value of values.filter((_, i) => away[i] <= reach)) {
      [least, most] = [Math.min(least, value), Math.max(most, value)];
    }
  }
  const margin = Math.max((most - least) * 0.08, (least * 0.1 - (most - least)) / 2);
  return [Math.max(least - margin, 0), most + margin];
}

/**
 * Points that fall on one spot are drawn once, which bounds the cost for any number of commits.
 * @type {(points: Point[], scales: Scales) => Element}
 */
function cloudOf(points, { x, y }) {
  const dots = points.map(
    ({ commit, value }) => `M${Math.round(x(commit) / 2) * 2} ${Math.round(y(value))}h0`,
  );
  const style = points.length > 400 ? "points dense" : "points";
  return svg("path", { class: style, d: [...new Set(dots)].join("") });
}

/** @type {(past: Past, change: Change, scales: Scales) => Element} */
function markerOf(past, change, { x }) {
  const { commit, first, last, size } = change;
  const { id, subject } = past.commits[commit];
  const { style, shape } = lookOf(change);
  const { top, bottom } = frame;
  // Counts stand at the foot, so that a commit which changes both shows both.
  const height = change.ratio === undefined ? bottom : top - 8;
  return svg(
    "a",
    { class: style, ...linkTo(past, commit) },
    svg("title", {}, `${size} at ${id.slice(0, 7)} ${subject}`),
    svg("rect", {
      class: "suspects",
      x: x(first),
      y: top,
      width: x(last) - x(first),
      height: bottom - top,
    }),
    svg("path", { class: "marker", d: `M${x(commit)} ${top}V${bottom}` }),
    svg("path", { class: "solid", d: `M${x(commit)} ${height}${shape}` }),
  );
}

/**
 * A line of text for the commit under the pointer, or the one that the arrow keys chose.
 * @type {(past: Past, chart: Element, points: Point[], scales: Scales,
 *   format: (value: number) => string) => HTMLElement}
 */
function readoutOf(past, chart, points, { x, y }, format) {
  const readout = html("p", "readout quiet");
  const cursor = chart.appendChild(svg("path", { class: "hollow" }));
  let chosen = points.length;
  /** @param {number} index */
  function choose(index) {
    chosen = clamp(index, 0, points.length - 1);
    const { commit, value, measured, machine } = points[chosen];
    cursor.setAttribute("d", `M${x(commit) - 3} ${y(value) - 3}h6v6h-6z`);
    const facts = [dayOf(past, commit), format(value), past.commits[commit].subject];
    facts.push(`measured ${formatTime(measured)} on ${past.machines[machine]}`);
    readout.title = facts.join(" · ");
    readout.replaceChildren(commitLink(past, commit), ` ${readout.title}`);
  }
  chart.addEventListener("pointermove", (event) => {
    const { left, width } = chart.getBoundingClientRect();
    const { clientX } = /** @type {PointerEvent} */ (event);
    const at = ((clientX - left) * frame.width) / width;
    const away = points.map(({ commit }) => Math.abs(x(commit) - at));
    choose(away.reduce((best, distance, i) => (distance < away[best] ? i : best), 0));
  });
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[/** @type {KeyboardEvent} */ (event).key];
    if (step) choose(chosen + step);
  });
  return readout;
}

/** @type {(past: Past, series: Series, view: View) => Content[]} */
function historyChart(past, series, view) {
  const points = series.points ? unpack(series.points, view) : [];
  if (points.length === 0) return [aside(view.asRate ? "No FLOP/s to draw." : "No times to draw.")];
  const changes = series.changes.filter(({ commit }) => commit >= view.start);
  const levels = levelsOf(points, changes);
  const [least, most] = extentOf(levels);
  const { width, height, left, right, top, bottom } = frame;
  const end = past.commits.length - 1;
  /** @type {Scales} */
  const scales = {
    x: (commit) =>
      left + (right - left) * clamp((commit - view.start) / (end - view.start || 1), 0, 1),
    y: (value) => bottom - (bottom - top) * clamp((value - least) / (most - least), 0, 1),
  };
  const { x, y } = scales;
  const format = view.asRate ? formatRate : formatTime;
  const label = `${series.name}, from ${format(points[0].value)} to ${format(points[points.length - 1].value)}`;
  const steps = levels.map(({ from, to, value }) => `${x(from)} ${y(value)}H${x(to)}`);
  const chart = svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${width} ${height}`, tabindex: 0, "aria-label": label },
    ...[least, (least + most) / 2, most].flatMap((value) => [
      svg("path", { class: "grid", d: `M${left} ${y(value)}H${right}` }),
      svg(
        "text",
        { x: left - 6, y: y(value) + 4, "text-anchor": "end" },
        format(+value.toPrecision(3)),
      ),
    ]),
    svg("text", { x: left, y: height - 3 }, dayOf(past, view.start)),
    svg("text", { x: right, y: height - 3, "text-anchor": "end" }, dayOf(past, end)),
    cloudOf(points, scales),
    svg("path", { class: "level", d: `M${steps.join("L")}` }),
    ...changes.map((change) => markerOf(past, change, scales)),
  );
  return [chart, readoutOf(past, chart, points, scales, format)];
}
