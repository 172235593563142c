// A sortable table that holds one page of rows at a time, so that its size does not matter.

/**
 * A column has a `title` and a `value(row)`, which is null where there is none. `render(value)`
 * and `isNumber` are optional. `decorate(element, row)` sees each row that is shown.
 */
function sortableTable(columns, rows, { pageSize = 25, sortBy = null, decorate = () => {} } = {}) {
  const classOf = (column) => ({ class: column.isNumber ? "number" : "" });
  const body = html("tbody");
  const place = html("span");
  const previous = html("button", {}, "Previous");
  const next = html("button", {}, "Next");
  const headings = columns.map((column) =>
    html("th", classOf(column), html("button", {}, column.title)));
  let sorted = rows;

  function cell(column, row) {
    const value = column.value(row);
    if (value === null) return html("td", classOf(column), "–");
    const content = column.render ? column.render(value) : String(value);
    return html("td", { ...classOf(column), ...(content.length > 40 && { title: content }) }, content);
  }

  function showFrom(first) {
    const end = Math.min(rows.length, first + pageSize);
    body.replaceChildren(...sorted.slice(first, end).map((row) => {
      const element = html("tr", {}, columns.map((column) => cell(column, row)));
      decorate(element, row);
      return element;
    }));
    place.textContent = `${formatCount(first + 1)} to ${formatCount(end)} of ${formatCount(rows.length)}`;
    previous.disabled = first === 0;
    next.disabled = end === rows.length;
    previous.onclick = () => showFrom(first - pageSize);
    next.onclick = () => showFrom(end);
  }

  /** Rows without a value come last in either direction. */
  function sort(index) {
    const isDescending = headings[index].getAttribute("aria-sort") === "ascending";
    for (const heading of headings) heading.removeAttribute("aria-sort");
    headings[index].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    const groups = groupBy(rows, columns[index].value);
    const values = [...groups.keys()].filter((value) => value !== null).sort(compare);
    if (isDescending) values.reverse();
    sorted = [...values, null].flatMap((value) => groups.get(value) ?? []);
    showFrom(0);
  }

  headings.forEach((heading, index) => { heading.onclick = () => sort(index); });
  if (sortBy === null) showFrom(0);
  else sort(sortBy);
  return html("div", {},
    html("div", { class: "scroller" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)),
    rows.length > pageSize ? html("div", { class: "pager" }, previous, next, place) : []);
}
