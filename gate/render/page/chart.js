// One benchmark's figures over the commits.

/**
 * Written by history_html.cpp. A commit is its index in `commits`.
 * @typedef {{commit: number, first: number, last: number, size: string, text: string,
 *   ratio?: number, finding?: number, undoneAt?: number, undoes?: number, accepted?: string}} Change
 *   Only a change of time has a ratio. `finding` is the commit that it is listed under.
 * @typedef {Record<"steps" | "times" | "scales" | "machines" | "flops", string>} Packed
 * @typedef {{name: string, home: string, changes: Change[], points?: Packed, time?: number,
 *   rate?: number, end?: number, restless?: boolean,
 *   levels: {commit: number, time: number}[], figures: Figure[]}} Series
 * @typedef {{name: string, steps: string, values: string}} Figure Memory, or a gated counter.
 * @typedef {{commitUrl: string, commits: {id: string, subject: string, date: number}[],
 *   machines: string[], series: Series[]}} Past
 */

/**
 * @typedef {{commit: number, value: number, time: number, measured: number,
 *   machine: number}} Point
 * @typedef {{from: number, to: number, value: number, values: number[]}} Level
 * @typedef {{start: number, asRate: boolean}} View
 * @typedef {{x: (commit: number) => number, y: (value: number) => number}} Scales
 */

const frame = { width: 760, height: 136, left: 92, right: 752, top: 16, bottom: 116 };

/**
 * A narrow chart is drawn at its own size, or its text would shrink with it.
 * @param {View} view
 */
function fitFrame({ asRate }) {
  const page = part("main").clientWidth;
  frame.width = Math.round(clamp(innerWidth > 900 ? page * 0.58 : page - 16, 240, 760));
  frame.right = frame.width - 8;
  frame.left = asRate ? 92 : 56;
}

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

/** @param {string} column */
function numbers(column) {
  let last = 0;
  return column.split(",").map((digits) => (last = digits ? Number(digits) : last));
}

/** @type {(packed: Packed, view: View) => Point[]} */
function unpack(packed, { start, asRate }) {
  const { steps, times, scales, machines, flops } = packed;
  const [time, scale, machine, work] = [times, scales, machines, flops].map(numbers);
  let commit = 0;
  const points = numbers(steps).map((step, i) => ({
    commit: (commit += step),
    value: asRate ? (work[i] / time[i]) * 1e9 : time[i],
    time: time[i],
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
 * The series' levels that have points, in the points' unit.
 * @type {(points: Point[], series: Series, view: View) => Level[]}
 */
function levelsOf(points, { levels }, { asRate }) {
  let next = 0;
  return levels.flatMap(({ time }, i) => {
    const first = next;
    while (next < points.length && points[next].commit < (levels[i + 1]?.commit ?? Infinity)) ++next;
    if (next === first) return [];
    const values = points.slice(first, next).map(({ value }) => value);
    const to = points[Math.min(next, points.length - 1)].commit;
    const last = points[next - 1];
    const value = asRate ? (last.value * last.time) / time : time;
    return [{ from: points[first].commit, to, value, values }];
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
    for (const value of [level, ...values.filter((_, i) => away[i] <= reach)]) {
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
 * Text for the commit under the pointer or a finger, or the one that the arrow keys chose.
 * @type {(past: Past, chart: Element, points: Point[], scales: Scales,
 *   format: (value: number) => string) => HTMLElement}
 */
function readoutOf(past, chart, points, { x, y }, format) {
  const readout = html("div", "readout quiet");
  const cursor = chart.appendChild(svg("path", { class: "hollow" }));
  let at = points.length;
  /** @param {number} index */
  function read(index) {
    at = clamp(index, 0, points.length - 1);
    const { commit, value, measured, machine } = points[at];
    cursor.setAttribute("d", `M${x(commit) - 3} ${y(value) - 3}h6v6h-6z`);
    const facts = [dayOf(past, commit), format(value)];
    if (machine >= 0) facts.push(`measured ${formatTime(measured)} on ${past.machines[machine]}`);
    readout.replaceChildren(
      html("div", "", commitLink(past, commit), ` ${past.commits[commit].subject}`),
      html("div", "", facts.join(" · ")),
    );
  }
  /** @param {Event} event */
  function point(event) {
    const { left, width } = chart.getBoundingClientRect();
    const place = ((/** @type {PointerEvent} */ (event).clientX - left) * frame.width) / width;
    const away = points.map(({ commit }) => Math.abs(x(commit) - place));
    read(away.reduce((best, distance, i) => (distance < away[best] ? i : best), 0));
  }
  chart.addEventListener("pointermove", point);
  chart.addEventListener("pointerdown", point);
  chart.addEventListener("keydown", (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[/** @type {KeyboardEvent} */ (event).key];
    if (step) read(at + step);
  });
  return readout;
}

/**
 * @type {(past: Past, view: View, drawn: {name: string, points: Point[], levels: Level[],
 *   extent: number[], changes: Change[], format: (value: number) => string}) => Content[]}
 */
function chartOf(past, view, { name, points, levels, extent: [least, most], changes, format }) {
  const { width, height, left, right, top, bottom } = frame;
  const end = past.commits.length - 1;
  /** @type {Scales} */
  const scales = {
    x: (commit) =>
      left + (right - left) * clamp((commit - view.start) / (end - view.start || 1), 0, 1),
    y: (value) => bottom - (bottom - top) * clamp((value - least) / (most - least), 0, 1),
  };
  const { x, y } = scales;
  const label = `${name}, from ${format(points[0].value)} to ${format(points[points.length - 1].value)}`;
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

/** @type {(past: Past, series: Series, view: View) => Content[]} */
function historyChart(past, series, view) {
  const points = series.points ? unpack(series.points, view) : [];
  if (points.length === 0) return [aside(view.asRate ? "No FLOP/s to draw." : "No times to draw.")];
  const levels = levelsOf(points, series, view);
  const format = view.asRate ? formatRate : formatTime;
  return chartOf(past, view, { ...series, points, levels, extent: extentOf(levels), format });
}

/** @type {(past: Past, series: Series, figure: Figure, view: View) => Content[]} */
function figureChart(past, series, { name, steps, values }, view) {
  const all = numbers(values);
  let commit = 0;
  const points = numbers(steps)
    .map((step, i) => ({ commit: (commit += step), value: all[i], time: 0, measured: 0, machine: -1 }))
    .filter((point) => point.commit >= view.start);
  if (points.length === 0) return [];
  const levels = points
    .filter(({ value }, i) => value !== points[i - 1]?.value)
    .map(({ commit: from, value }, i, moves) => ({
      from,
      to: moves[i + 1]?.commit ?? commit,
      value,
      values: [],
    }));
  const least = levels.reduce((low, { value }) => Math.min(low, value), Infinity);
  const most = levels.reduce((high, { value }) => Math.max(high, value), -Infinity);
  const margin = Math.max((most - least) * 0.08, Math.abs(most) * 0.05) || 1;
  const isBytes = name === "peak_memory" || name === "allocated_bytes";
  return [
    html("div", "quiet", name),
    ...chartOf(past, view, {
      name: `${name} of ${series.name}`,
      points,
      levels,
      extent: [least < 0 ? least - margin : Math.max(least - margin, 0), most + margin],
      changes: series.changes.filter(({ size }) => size === name),
      format: (value) => (isBytes ? inThousands(value, ["B", "kB", "MB", "GB", "TB"]) : `${value}`),
    }),
  ];
}
