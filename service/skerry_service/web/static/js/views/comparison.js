// A comparison: its jobs while they run, then the verdict, the figures and a chooser over all.

import { action, cancelButton, deleteButton, downloadButton, renameButton } from "../actions.js";
import { get, post } from "../api.js";
import { chooser } from "../chooser/chooser.js";
import { familyNote } from "../chooser/family.js";
import { h } from "../dom.js";
import { isFinal } from "../events.js";
import { field, select } from "../fields.js";
import { fetchFigures, figureCard } from "../figures.js";
import { counted, familyName, GOALS, moment } from "../format.js";
import { loadMetrics } from "../metrics.js";
import { noticesOf, remarks, setupOf } from "../notices.js";
import { progressView } from "../progress.js";
import { rankingCards } from "../rankings.js";
import { jobName, tableLink, tableName, tableOf } from "../records.js";
import { go } from "../router.js";
import { later, problemNote } from "../states.js";
import { card, heading, liveBadge, tabs } from "../widgets.js";

function results(comparison, path, signal) {
  const figures = async () =>
    (await fetchFigures(path, signal)).map((figure) => figureCard(figure).element);
  return [rankingCards(comparison), later("Drawing the comparison", figures)];
}

/** `fronts` are the jobs that have one. */
function choice(comparison, fronts, names, path, { query, signal, sources }) {
  const datasets = [...new Set(fronts.map(({ spec }) => spec.data.dataset))];
  const dataset = datasets.includes(query.get("dataset")) ? query.get("dataset") : datasets[0];
  const job = fronts.find(({ spec }) => spec.data.dataset === dataset);
  const ranked = comparison.tables.find((table) => table.dataset === dataset);
  const onchange = ({ target }) => go(`/${path}/choose?dataset=${target.value}`);
  const tables = select(
    datasets.map((id) => [id, names.get(id)]),
    { value: dataset, onchange },
  );
  return [
    datasets.length > 1 && h("div.fields", field("dataset", "Table", tables)),
    chooser({
      path,
      job,
      table: sources.find(({ id }) => id === dataset),
      query,
      signal,
      dataset: datasets.length > 1 ? dataset : undefined,
      origin: (chosen) => familyNote(chosen, comparison, ranked),
    }),
  ];
}

/** What is left of a comparison that ended with no ranking. */
function unranked(fronts, names) {
  const groups = Map.groupBy(fronts, ({ spec }) => spec.data.dataset);
  const buttons = [...groups].map(([dataset, jobs]) =>
    action(`Rank the fronts on ${names.get(dataset)}`, async () => {
      const { id } = await post("comparisons", { jobs: jobs.map((job) => job.id) });
      go(`/comparisons/${id}`);
    }),
  );
  const text = `It ended before its ranking, with ${counted(fronts.length, "front")} to choose from.`;
  return card("Not ranked", text, h("div.actions", buttons));
}

function actions(comparison, path) {
  const rename = renameButton(path, comparison.name);
  const consequence = comparison.spec.jobs.length
    ? "Nothing is ranked. The jobs that you ticked are left as they are, and any that run go on."
    : "Its jobs stop, and each keeps the front that it has so far.";
  if (!isFinal(comparison.status)) return [rename, cancelButton(path, consequence)];
  return [
    comparison.tables.length > 0 &&
      downloadButton("Download report", `${path}/report`, `${comparison.id}.html`),
    rename,
    deleteButton("comparison", path, "Its jobs stay.", "/comparisons"),
  ];
}

export async function comparisonView(place) {
  const { signal } = place;
  const path = `comparisons/${place.id}`;
  const [comparison] = await Promise.all([get(path, signal), loadMetrics()]);
  const jobs = await Promise.all(comparison.jobs.map((id) => get(`jobs/${id}`, signal)));
  for (const job of jobs) job.table = await tableName(job.spec.data.dataset);
  const names = new Map(jobs.map((job) => [job.spec.data.dataset, job.table]));
  for (const job of jobs)
    job.label = jobName(job, comparison.labels[job.id]) + (names.size > 1 ? `, ${job.table}` : "");
  const fronts = jobs.filter((job) => job.result?.front_size);

  const sources = await Promise.all([...names.keys()].map(tableOf));
  const status = liveBadge(comparison.status);
  const progress = () => progressView(path, comparison, jobs, { signal, onStatus: status.show });
  const parts = {
    result: [
      "Result",
      () =>
        comparison.tables.length ? results(comparison, path, signal) : unranked(fronts, names),
    ],
    choose: [
      "Choose a point",
      () => choice(comparison, fronts, names, path, { ...place, sources }),
    ],
    jobs: ["Jobs", progress],
  };
  const families = new Set(jobs.map((job) => familyName(job.spec.family)));
  const title = `Comparing ${counted(families.size, "family", "families")} on ${names.size > 1 ? `${names.size} tables` : jobs[0].table}`;
  const targets = new Set(jobs.map(({ spec }) => `“${spec.data.target}”`));
  const facts = [
    status.element,
    GOALS[jobs[0].spec.problem.kind],
    ...(await Promise.all([...names.keys()].map(tableLink))),
    `Predicts ${[...targets].join(", ")}`,
    counted(jobs.length, "job"),
    names.size === 1 && h("a", { href: setupOf(jobs) }, "Back to the set-up"),
    moment(comparison.created_at),
  ];
  // A comparison's own notices name their table if there are several, and ticked jobs keep theirs.
  const isOn = (id) => (job) => !id || job.spec.data.dataset === id;
  const setupFor = (notice) => {
    const source = sources.find((each) => each.notices.includes(notice));
    return setupOf(jobs.filter(isOn(source?.id ?? notice.figures.dataset)));
  };
  const notices = noticesOf(comparison, ...sources, ...(comparison.spec.jobs.length ? jobs : []));
  return [
    heading(comparison.name ?? title, facts, actions(comparison, path)),
    comparison.error && problemNote(comparison.error),
    remarks(notices, setupFor),
    isFinal(comparison.status) && fronts.length ? tabs(path, parts, place.tab) : progress(),
  ];
}
