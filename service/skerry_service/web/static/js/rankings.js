// A comparison's standings: on each table, and across them.

import { h } from "./dom.js";
import { capital, interval, measure, number, percent } from "./format.js";
import { noticesOf, warnings } from "./notices.js";
import { table } from "./widgets.js";
import { BEST_MODEL_TITLES, MEANING, STANDINGS } from "./words.js";

/** Each data set's tables end with that of the search rows. One may enter twice. */
function byDataset(tables) {
  const ends = tables.flatMap(({ split }, k) => (split === "search" ? [k + 1] : []));
  return ends.map((end, k) => tables.slice(ends[k - 1] ?? 0, end));
}

const indexIn = ({ entries }, label) => entries.findIndex((entry) => entry.label === label);

const isFirst = (place) => ["leads", "tied"].includes(place);

const placeText = (place) => (isFirst(place) ? h("b", STANDINGS[place]) : STANDINGS[place]);

function standing({ standings, differences }, label) {
  const difference = differences.find(({ other }) => other === label);
  const place = Object.hasOwn(standings, label) && standings[label];
  const mistakes = (difference?.other_is_better_at ?? []).map(
    (each) => `${each.true} → ${each.predicted}`,
  );
  return [
    placeText(place),
    ["behind", "clearly_behind"].includes(place) && [
      " ",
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
  const names = Object.keys(models[0]);
  const rows = ranked.ranking.map((label) => [
    label,
    ...names.map((name) =>
      (name === "accuracy" ? percent : number)(models[indexIn(ranked, label)][name]),
    ),
  ]);
  return h(
    "details",
    h("summary", `Each family's best model, on the ${split} rows`),
    table(["Family", ...names.map((name) => BEST_MODEL_TITLES[name])], rows),
  );
}

function overallCard({ verdict, entries, datasets }) {
  const rows = entries.map((each) => [
    each.label,
    each.mean_rank.toFixed(2),
    `${each.wins} of ${datasets.length}`,
    placeText(each.standing),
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
      warnings(noticesOf(...tables)),
    ),
  );
  return [comparison.overall && overallCard(comparison.overall), cards];
}
