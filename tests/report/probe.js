// Runs in the report's page. It uses the page as a reader would, and leaves what it saw as the
// page's only text.
{
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((element) => element.textContent);
  const firstRow = (id) => texts(`#${id} tbody tr:first-child td`);
  const press = (id, title) => all(`#${id} button`).find((b) => b.textContent === title).click();
  const filter = (text) => {
    const input = document.getElementById("job-filter");
    input.value = text;
    input.dispatchEvent(new Event("input"));
  };
  const seen = { jobs: texts("#winners tbody td:first-child") };

  filter("LARGE");
  seen.winner = firstRow("winners");
  all("#winners tbody tr")[0].click();
  seen.facts = texts("#job-facts")[0];
  seen.binned = texts("#spread title").reduce((sum, text) => sum + parseInt(text.replace(",", "")), 0);
  seen.records = all("#progress .record")[0].getAttribute("d").split("V").length;
  seen.effects = texts("#effects figcaption");
  seen.heat = texts("#blocks td");
  seen.failures = texts("#failures tbody td");
  seen.fastest = firstRow("trials");
  press("trials", "Time");
  seen.slowest = firstRow("trials");
  press("trials", "Trial");
  press("trials", "Next");
  seen.secondPage = firstRow("trials");
  seen.elements = all("*").length;

  filter("");
  seen.titles = all("#winners tbody tr").map((row) => {
    row.click();
    seen.images = (seen.images ?? 0) + all("img").length;
    return texts("#job-title")[0];
  });
  seen.requests = performance.getEntriesByType("resource").length;
  document.documentElement.textContent = `SEEN${encodeURIComponent(JSON.stringify(seen))}SEEN`;
}
