// Scales and axes. A scale maps a value to a share of the axis, and has ticks and their format.

/** Logarithmic, and wide enough for all of `times` that are known. */
function timeScale(times) {
  const known = times.filter((time) => time > 0);
  const low = Math.min(...known) / 1.08;
  const high = Math.max(...known) * 1.08;
  const scale = (time) => Math.log(time / low) / Math.log(high / low);
  scale.invert = (share) => low * (high / low) ** share;
  scale.format = formatTime;
  const steps = high / low > 100 ? [1] : high / low > 8 ? [1, 2, 5] : [1, 1.5, 2, 3, 5, 7];
  const ticks = [];
  for (let decade = Math.floor(Math.log10(low)); 10 ** decade < high; ++decade) {
    ticks.push(...steps.map((step) => step * 10 ** decade).filter((t) => t >= low && t <= high));
  }
  const stride = Math.ceil(ticks.length / 6);
  scale.ticks = ticks.length < 2 ? [scale.invert(0.1), scale.invert(0.9)]
                                 : ticks.filter((_, i) => i % stride === 0);
  return scale;
}

/** From 0 to `most`. */
function countScale(most) {
  const scale = (count) => count / most;
  const decade = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  const step = decade * [1, 2, 5, 10].find((multiple) => most / (multiple * decade) <= 5);
  scale.ticks = Array.from({ length: Math.floor(most / step) + 1 }, (_, i) => i * step);
  scale.format = formatCount;
  return scale;
}

/** Evenly spaced names, of which as many are written as fit in `characters`. */
function nameScale(names, characters) {
  const scale = (index) => (index + 0.5) / names.length;
  scale.format = (index) => (names[index].length > 9 ? `${names[index].slice(0, 8)}…` : names[index]);
  const longest = names.reduce((most, _, index) => Math.max(most, scale.format(index).length), 1);
  const stride = Math.ceil(names.length * (longest + 1) / characters);
  scale.ticks = [...names.keys()].filter((index) => index % stride === 0);
  return scale;
}

/** Axes with their ticks. `x` and `y` place values in it, and `add` draws. */
function plot({ label, across, up, width = 380, height = 230, margin = 16, caption = "" }) {
  const [left, right, top, bottom] = [52, width - margin, 14, height - (caption ? 34 : 20)];
  const root = svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label });
  const add = (...description) => root.appendChild(svg(...description));
  const x = (value) => left + across(value) * (right - left);
  const y = (value) => bottom - up(value) * (bottom - top);
  for (const tick of up.ticks) {
    add("line", { class: "grid", x1: left, x2: right, y1: y(tick), y2: y(tick) });
    add("text", { x: left - 5, y: y(tick) + 4, "text-anchor": "end" }, up.format(tick));
  }
  for (const tick of across.ticks) {
    add("text", { x: x(tick), y: bottom + 14, "text-anchor": "middle" }, across.format(tick));
  }
  add("text", { x: (left + right) / 2, y: height - 4, "text-anchor": "middle" }, caption);
  return { root, add, x, y, left, right, top, bottom };
}
