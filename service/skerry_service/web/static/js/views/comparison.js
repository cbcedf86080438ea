// A comparison: its jobs while they run, then the verdict, the figures and a chooser over all.

import { deleteButton, downloadButton } from "../actions.js";
import { get, tableName } from "../api.js";
import { chooser } from "../chooser/chooser.js";
import { h } from "../dom.js";
import { isFinal } from "../events.js";
import { field, select } from "../fields.js";
import { fetchFigures, figureCard } from "../figures.js";
import {
  capital,
  counted,
  familyName,
  GOALS,
  interval,
  MEANING,
  measure,
  moment,
  number,
} from "../format.js";
import { progressView } from "../progress.js";
import { go } from "../router.js";
import { later, problemNote, warnings } from "../states.js";
import { badge, heading, table, tabs } from "../widgets.js";
import { cancelButton } from "./job.js";

function gap(difference) {
  if (!difference) return h("b", "Leads");
  if (difference.distinguishable === false) return "Too close to call";
  return [
    difference.distinguishable ? "Clearly behind " : "Behind ",
    h("small", `by ${number(difference.estimate.value)}`),
  ];
}

function ranking(tables) {
  const [first] = tables;
  const rows = first.ranking.map((label) => {
    const indexIn = ({ entries }) => entries.findIndex((entry) => entry.label === label);
    const values = tables.map((each) => each.values[indexIn(each)]);
    const difference = first.differences.find(({ other }) => other === label);
    const mistakes = difference?.other_is_better_at.map(
      (mistake) => `${mistake.true} → ${mistake.predicted}`,
    );
    return [
      h("a", { href: `#/jobs/${first.entries[indexIn(first)].jobs[0]}` }, label),
      ...values.map((value) => value && [measure(value), " ", h("small", interval(value))]),
      (difference || label === first.ranking[0]) && gap(difference),
      mistakes?.length > 0 && h("small", `Better at avoiding ${mistakes.join(", ")}`),
    ];
  });
  return table(
    [
      "Family",
      ...tables.map((each) => `${capital(each.measure)} on ${each.split} rows`),
      "Standing",
      "",
    ],
    rows,
  );
}

function results(groups, names, path, signal) {
  const verdicts = [...groups].map(([dataset, tables]) =>
    h(
      "section.card",
      groups.size > 1 && h("h2", names.get(dataset)),
      h("p.verdict", tables[0].verdict),
      ranking(tables),
      h("p.hint", MEANING[tables[0].measure]),
      warnings(tables.flatMap((each) => each.warnings)),
    ),
  );
  const figures = async () =>
    (await fetchFigures(path, signal)).map((figure) => figureCard(figure).element);
  return [verdicts, later("Drawing the comparison", figures)];
}

function choice(groups, names, jobs, path, { query, signal }) {
  const dataset = groups.has(query.get("dataset")) ? query.get("dataset") : [...groups.keys()][0];
  const job = jobs.find(({ id }) => id === groups.get(dataset)[0].entries[0].jobs[0]);
  const onchange = ({ target }) => go(`/${path}/choose?dataset=${target.value}`);
  const tables = select(
    [...groups.keys()].map((id) => [id, names.get(id)]),
    { value: dataset, onchange },
  );
  return [
    groups.size > 1 && h("div.fields", field("dataset", "Table", tables)),
    chooser({ path, job, query, signal, dataset: groups.size > 1 ? dataset : undefined }),
  ];
}

function actions(comparison, path) {
  if (!isFinal(comparison.status)) return cancelButton(path);
  return [
    comparison.tables.length > 0 &&
      downloadButton("Download report", `${path}/report`, `${comparison.id}.html`),
    deleteButton("comparison", path, "Its jobs stay.", "/comparisons"),
  ];
}

export async function comparisonView(place) {
  const path = `comparisons/${place.id}`;
  const comparison = await get(path, place.signal);
  const jobs = await Promise.all(comparison.jobs.map((id) => get(`jobs/${id}`, place.signal)));
  for (const job of jobs) job.table = await tableName(job.spec.data.dataset);
  const names = new Map(jobs.map((job) => [job.spec.data.dataset, job.table]));
  const groups = Map.groupBy(comparison.tables, (each) => each.dataset);

  const progress = () => progressView(path, comparison, jobs, place.signal);
  const parts = {
    result: ["Result", () => results(groups, names, path, place.signal)],
    choose: ["Choose a point", () => choice(groups, names, jobs, path, place)],
    jobs: ["Jobs", progress],
  };
  const families = new Set(jobs.map((job) => familyName(job.spec.family)));
  const title = `Comparing ${counted(families.size, "family", "families")} on ${names.size > 1 ? `${names.size} tables` : jobs[0].table}`;
  const facts = [
    badge(comparison.status),
    GOALS[jobs[0].spec.problem.kind],
    counted(jobs.length, "job"),
    moment(comparison.created_at),
  ];
  return [
    heading(title, facts, actions(comparison, path)),
    comparison.error && problemNote(comparison.error),
    warnings(comparison.warnings),
    groups.size ? tabs(path, parts, place.tab) : progress(),
  ];
}
