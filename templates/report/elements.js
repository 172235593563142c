// Builds elements and formats numbers. Strings only ever become text nodes or attribute values,
// so a name cannot become markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat()) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function show(id, ...children) {
  document.getElementById(id).replaceChildren(...children);
}

function formatTime(ms) {
  const [value, unit] = ms < 0.9995 ? [ms * 1e3, "µs"] : ms < 999.5 ? [ms, "ms"] : [ms / 1e3, "s"];
  return `${Number(value.toPrecision(3))} ${unit}`;
}

const formatCount = (count) => count.toLocaleString("en");
const formatRatio = (ratio) => `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`;
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

const collator = new Intl.Collator("en", { numeric: true });

/** Orders numbers, also those that are written as text, by value. */
function compare(a, b) {
  const difference = a - b;
  return Number.isNaN(difference) ? collator.compare(a, b) : difference;
}

/** A map from each `keyOf(item)` to its items, which keep their order. */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

/** A trial's value in a column of repeating values, or null. */
const valueAt = (column, trial) => column.values[column.rows[trial]] ?? null;
