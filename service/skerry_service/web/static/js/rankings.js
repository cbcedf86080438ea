// A comparison's standings: on each table, and across them.

import { h } from "./dom.js";
import { capital, interval, MEANING, measure, number, percent } from "./format.js";
import { warnings } from "./states.js";
import { table } from "./widgets.js";

const BEST_MODEL = {
  accuracy: ["Accuracy", percent],
  log_loss: ["Log loss", number],
  auc: ["AUC", number],
  rmse: ["RMSE", number],
  mae: ["MAE", number],
};

/** Each data set's tables end with that of the search rows. One may enter twice. */
function byDataset(tables) {
  const ends = tables.flatMap(({ split }, k) => (split === "search" ? [k + 1] : []));
  return ends.map((end, k) => tables.slice(ends[k - 1] ?? 0, end));
}

const indexIn = ({ entries }, label) => entries.findIndex((entry) => entry.label === label);

function standing({ ranking, differences }, label) {
  const difference = differences.find(({ other }) => other === label);
  if (!difference) return label === ranking[0] && h("b", "Leads");
  const mistakes = difference.other_is_better_at.map((each) => `${each.true} → ${each.predicted}`);
  return [
    difference.distinguishable === false
      ? "Too close to call"
      : [
          difference.distinguishable ? "Clearly behind " : "Behind ",
          h("small", `by ${number(difference.estimate.value)}`),
        ],
    mistakes.length > 0 && h("p.hint", `Better at avoiding ${mistakes.join(", ")}`),
  ];
}

function ranking(tables) {
  const labels = new Set(tables.flatMap((each) => each.ranking));
  const entries = tables.flatMap((each) => each.entries);
  const rows = [...labels].map((label) => [
    h("a", { href: `#/jobs/${entries.find((entry) => entry.label === label).jobs[0]}` }, label),
    ...tables
      .map((each) => each.values[indexIn(each, label)])
      .map((value) => value && [measure(value), " ", h("small", interval(value))]),
    standing(tables[0], label),
  ]);
  const names = tables.map((each) => `${capital(each.measure)} on ${each.split} rows`);
  return table(["Family", ...names, "Standing"], rows);
}

function bestModels(ranked) {
  const { best_models: models, split } = ranked;
  if (!models.length) return null;
  const names = Object.keys(BEST_MODEL).filter((name) => name in models[0]);
  const rows = ranked.ranking.map((label) => [
    label,
    ...names.map((name) => BEST_MODEL[name][1](models[indexIn(ranked, label)][name])),
  ]);
  return h(
    "details",
    h("summary", `Each family's best model, on the ${split} rows`),
    table(["Family", ...names.map((name) => BEST_MODEL[name][0])], rows),
  );
}

function overallCard({ verdict, entries, datasets }) {
  const rows = entries.map((each, place) => [
    each.label,
    each.mean_rank.toFixed(2),
    `${each.wins} of ${datasets.length}`,
    place ? (each.distinguishable ? "Clearly behind" : "Too close to call") : h("b", "Leads"),
  ]);
  return h(
    "section.card",
    h("h2", "Across the tables"),
    h("p.verdict", verdict),
    table(["Family", "Mean rank", "Wins", "Standing"], rows),
  );
}

export function rankingCards(comparison) {
  const sections = byDataset(comparison.tables);
  const cards = sections.map((tables) =>
    h(
      "section.card",
      sections.length > 1 && h("h2", tables[0].dataset_name),
      h("p.verdict", tables[0].verdict),
      ranking(tables),
      h("p.hint", MEANING[tables[0].measure]),
      bestModels(tables[0]),
      warnings(tables.flatMap((each) => each.warnings)),
    ),
  );
  return [comparison.overall && overallCard(comparison.overall), cards];
}
