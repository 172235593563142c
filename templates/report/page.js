// Fills the page: the table of jobs, and below it the one that is chosen.

const { jobs, defaults } = JSON.parse(document.getElementById("data").textContent);
let chosenJob = null;

const bestTime = (job) => (job.winner === null ? null : job.trials.time[job.winner]);
const ratioOf = (a, b) => (a > 0 && b > 0 ? a / b : null);

function sizeOf(job) {
  return [job.size, job.steps > 1 && `${job.steps} steps`, job.cache === "warm" && "warm cache"]
    .filter(Boolean).join(", ");
}

/** A stencil's leaves out the parameters that are off. */
function winnerOf(job) {
  if (job.winner === null) return null;
  const settings = job.trials.parameters.map((p) => [p.name, valueAt(p, job.winner)]);
  const isStencil = ["use_registers", "fused_steps"].every((key) => settings.some(([name]) => name === key));
  return settings
    .filter(([name, value]) => value !== null && (!isStencil || /^block_size_[xy]/.test(name) || value !== defaults[name]))
    .map((setting) => setting.join("=")).join(" ");
}

function floorMeter(ratio) {
  return html("span", {}, html("meter", { value: Math.min(1, 1 / ratio), title: "The floor's share of the time" }),
    formatRatio(ratio));
}

function showWinners() {
  const words = document.getElementById("job-filter").value.toLowerCase().split(/\s+/);
  const shown = jobs.filter((job) =>
    words.every((word) => `${job.name} ${job.gpu} ${sizeOf(job)}`.toLowerCase().includes(word)));
  const columns = [
    { title: "Name", value: (job) => job.name + (job.validation === "none" ? " (not validated)" : "") },
    { title: "GPU", value: (job) => job.gpu + (job.origin === "measured" ? "" : ` (${job.origin})`) },
    { title: "Size", value: sizeOf },
    { title: "Winner", value: bestTime, render: formatTime, isNumber: true },
    { title: "Floor", value: (job) => job.floor, render: formatTime, isNumber: true },
    { title: "Over the floor", value: (job) => ratioOf(bestTime(job), job.floor), render: floorMeter },
    { title: "Faster than plain", value: (job) => ratioOf(job.plain, bestTime(job)), render: formatRatio, isNumber: true },
    { title: "Trials", value: (job) => job.trials.time.length, render: formatCount, isNumber: true },
    { title: "Tuned", value: (job) => job.tunedAt || null, render: (moment) => moment.slice(0, 10) },
  ];
  const decorate = (element, job) => {
    element.tabIndex = 0;
    element.classList.toggle("chosen", job === chosenJob);
    element.onkeydown = (event) => event.key === "Enter" && element.click();
    element.onclick = () => {
      for (const row of element.parentNode.children) row.classList.toggle("chosen", row === element);
      showJob(job);
    };
  };
  show("winners", shown.length > 0 ? sortableTable(columns, shown, { pageSize: 10, decorate })
                                   : html("p", {}, "No job matches."));
}

/** Reasons that differ only in their numbers count as one, and the first stands for them. */
function failuresTable({ status, reason }) {
  const failed = [...status.rows.keys()].filter((trial) => valueAt(status, trial) !== "correct");
  if (failed.length === 0) return html("p", {}, "No candidate failed.");
  const kinds = reason.values.map((text) => text.replace(/-?\d[\d.e+-]*/g, "0"));
  const groups = groupBy(failed, (trial) => `${status.rows[trial]} ${kinds[reason.rows[trial]]}`);
  return sortableTable([
    { title: "Candidates", value: (trials) => trials.length, render: formatCount, isNumber: true },
    { title: "Status", value: (trials) => valueAt(status, trials[0]) },
    { title: "Reason, as the first had it", value: (trials) => valueAt(reason, trials[0]) || null },
  ], [...groups.values()].sort((a, b) => b.length - a.length), { pageSize: 10 });
}

function trialsTable({ trials, winner }) {
  const numbers = (title, values, render) => ({ title, value: (trial) => values[trial], render, isNumber: true });
  return sortableTable([
    { title: "Trial", value: (trial) => trial + 1, isNumber: true },
    numbers("Time", trials.time, formatTime),
    numbers("Spread", trials.spread, (share) => `${(100 * share).toFixed(1)}%`),
    { title: "Status", value: (trial) => valueAt(trials.status, trial) },
    ...trials.parameters.filter(({ values }) => values.length > 1).map((parameter) =>
      ({ title: parameter.name, value: (trial) => valueAt(parameter, trial), isNumber: true })),
    numbers("Registers", trials.registers),
    numbers("Spilled bytes", trials.spills),
    numbers("Shared bytes", trials.shared),
    { title: "Reason", value: (trial) => valueAt(trials.reason, trial) || null },
  ], [...trials.time.keys()], {
    sortBy: 1, decorate: (element, trial) => element.classList.toggle("chosen", trial === winner) });
}

function showJob(job) {
  const { time } = job.trials;
  const ranked = [...time.keys()].filter((trial) => time[trial] > 0).sort((a, b) => time[a] - time[b]);
  chosenJob = job;
  show("job-title", `${job.name} at ${sizeOf(job)} on ${job.gpu}`);
  show("job-facts", job.winner === null ? "No candidate was valid."
                                        : `The winner takes ${formatTime(bestTime(job))}: ${winnerOf(job)}`);
  const views = { spread: spreadChart, progress: progressChart, blocks: blockMap, effects: effectCharts };
  for (const [id, view] of Object.entries(views)) {
    show(id, ...[ranked.length > 0 ? view(job, ranked) : html("p", {}, "Nothing was timed.")].flat());
  }
  show("failures", failuresTable(job.trials));
  show("trials", trialsTable(job));
}

if (jobs.length === 0) {
  show("summary", "The database has no results. Run stenciltune tune first.");
} else {
  const trialCount = jobs.reduce((sum, job) => sum + job.trials.time.length, 0);
  const gpuCount = new Set(jobs.map((job) => job.gpu)).size;
  show("summary", `${counted(trialCount, "trial")} of ${counted(jobs.length, "job")} on ${counted(gpuCount, "GPU")}.`,
    " Choose a job to see its search.");
  document.querySelector("main").hidden = false;
  document.getElementById("job-filter").oninput = showWinners;
  showJob(jobs[0]);
  showWinners();
}
