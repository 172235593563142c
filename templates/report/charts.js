// The views of one job. `ranked` lists its timed trials, the fastest first, and is not empty.

const landmarks = (job) => [["floor", job.floor], ["plain", job.plain]].filter(([, ms]) => ms > 0);

function scaleOfJob(job, ranked) {
  const { time } = job.trials;
  return timeScale([time[ranked[0]], time[ranked.at(-1)], job.floor, job.plain]);
}

function spreadChart(job, ranked) {
  const binCount = 40;
  const across = scaleOfJob(job, ranked);
  const bins = groupBy(ranked, (trial) => Math.floor(across(job.trials.time[trial]) * binCount));
  const up = countScale(Math.max(...[...bins.values()].map((trials) => trials.length)));
  const { root, add, x, y, top, bottom } =
    plot({ label: "A histogram of times", across, up, caption: "candidates by time" });
  for (const [bin, { length }] of bins) {
    const [from, to] = [across.invert(bin / binCount), across.invert((bin + 1) / binCount)];
    add("rect", { class: "bar", x: x(from), width: x(to) - x(from) - 1, y: y(length), height: bottom - y(length) },
      svg("title", {}, `${counted(length, "candidate")} from ${formatTime(from)} to ${formatTime(to)}`));
  }
  for (const [name, ms] of landmarks(job)) {
    add("line", { class: name, x1: x(ms), x2: x(ms), y1: top, y2: bottom });
    add("text", { class: name, x: x(ms), y: top - 4, "text-anchor": "middle" }, name);
  }
  return root;
}

function progressChart(job, ranked) {
  const { time } = job.trials;
  const { root, add, x, y, left, right } = plot({
    label: "Each candidate's time, and the best so far", across: countScale(time.length),
    up: scaleOfJob(job, ranked), margin: 34, caption: "candidates tried, and the best so far" });
  const dots = new Set();  // One for each pixel, however many trials share it.
  let record = "";
  let lowest = -1;
  time.forEach((ms, trial) => {
    if (!(ms > 0)) return;
    const [px, py] = [Math.round(x(trial + 1)), Math.round(y(ms))];
    dots.add(`M${px} ${py}h0`);
    if (py > lowest) record += record ? `H${px}V${py}` : `M${px} ${py}`;
    lowest = Math.max(lowest, py);
  });
  add("path", { class: "dots", d: [...dots].join("") });
  for (const [name, ms] of landmarks(job)) {
    add("line", { class: name, x1: left, x2: right, y1: y(ms), y2: y(ms) });
    add("text", { class: name, x: right + 3, y: y(ms) + 4 }, name);
  }
  add("path", { class: "record", d: `${record}H${right}` });
  return root;
}

/** A parameter's values in order, each with its trials, the fastest first. */
function trialsByValue(parameter, ranked) {
  const groups = groupBy(ranked, (trial) => valueAt(parameter, trial));
  groups.delete(null);
  return [...groups].sort(([a], [b]) => compare(a, b));
}

/** A chart for each parameter that varies, the one whose values' best times differ most first. */
function effectCharts(job, ranked) {
  const mostValues = 100;
  const { time, parameters } = job.trials;
  const effects = parameters.map((parameter) => {
    const values = trialsByValue(parameter, ranked)
      .map(([value, trials]) => {
        const at = (share) => time[trials[Math.round(share * (trials.length - 1))]];
        return { value, count: trials.length, best: at(0), low: at(0.25), median: at(0.5), high: at(0.75) };
      })
      .sort((a, b) => a.best - b.best);
    return { name: parameter.name, values: values.slice(0, mostValues), isCut: values.length > mostValues };
  }).filter(({ values }) => values.length > 1);
  if (effects.length === 0) return [html("p", {}, "No parameter varies.")];

  const up = timeScale([time[ranked[0]], ...effects.flatMap(({ values }) => values.map((v) => v.high))]);
  const range = ({ values }) => values.at(-1).best / values[0].best;
  return effects.sort((a, b) => range(b) - range(a)).map(({ name, values, isCut }) => {
    values.sort((a, b) => compare(a.value, b.value));
    const { root, add, x, y, left, right } = plot({
      label: `Times by ${name}`, across: nameScale(values.map((v) => v.value), 24), up, width: 230, height: 130 });
    const half = Math.min(7, (right - left) / values.length / 3);
    values.forEach(({ value, count, best, low, median, high }, i) => add("g", {},
      svg("title", {}, `${name}=${value}: best ${formatTime(best)}, median ${formatTime(median)} of ${count}`),
      svg("rect", { class: "bar", x: x(i) - half, width: 2 * half, y: y(high), height: y(low) - y(high) }),
      svg("line", { class: "median", x1: x(i) - half, x2: x(i) + half, y1: y(median), y2: y(median) }),
      svg("circle", { class: "dot", cx: x(i), cy: y(best), r: 3 })));
    return html("figure", {}, html("figcaption", {}, name, isCut ? ` (best ${mostValues} values)` : ""), root);
  });
}

/** From blue for the fastest to pale for three times as slow. */
function heatCell(ratio, title) {
  const slowness = Math.sqrt(Math.min(1, Math.log(ratio) / Math.log(3)));
  const cell = html("td", { title }, formatRatio(ratio));
  cell.style.background = `hsl(215 70% ${34 + 62 * slowness}%)`;
  cell.style.color = slowness < 0.33 ? "#fff" : "#000";
  return cell;
}

function heatMap(job, ranked, across, down) {
  const mostValues = 64;
  const { time } = job.trials;
  const columns = trialsByValue(across, ranked).map(([value]) => value);
  const rows = trialsByValue(down, ranked);
  if (Math.max(columns.length, rows.length) > mostValues) {
    return html("p", {}, `A map takes parameters of up to ${mostValues} values.`);
  }
  return html("table", {},
    html("tr", {}, html("th"), columns.map((value) => html("th", {}, value))),
    rows.map(([row, trials]) => {
      const cells = groupBy(trials, (trial) => valueAt(across, trial));
      return html("tr", {}, html("th", {}, row), columns.map((column) => {
        const here = cells.get(column);
        if (!here) return html("td", { title: "Not timed" }, "·");
        return heatCell(time[here[0]] / time[ranked[0]],
          `${column} × ${row}: ${formatTime(time[here[0]])}, the best of ${here.length}`);
      }));
    }));
}

/** The heat map of block shapes. Users' kernels name theirs freely, so any two can be chosen. */
function blockMap(job, ranked) {
  const { parameters } = job.trials;
  if (parameters.length < 2) return html("p", {}, "A map takes two parameters.");
  const holder = html("div", { class: "scroller" });
  const choices = ["x", "y"].map((axis, fallback) => {
    const select = html("select", { "aria-label": `The map's ${axis} axis` },
      parameters.map(({ name }) => html("option", {}, name)));
    const index = parameters.findIndex(({ name }) => new RegExp(`^block.*${axis}$`, "i").test(name));
    select.selectedIndex = index < 0 ? fallback : index;
    return select;
  });
  const draw = () => holder.replaceChildren(
    heatMap(job, ranked, ...choices.map((select) => parameters[select.selectedIndex])));
  for (const select of choices) select.onchange = draw;
  draw();
  return html("div", {}, html("p", {}, choices[0], " across, ", choices[1], " down"), holder);
}
