// The settings that most searches leave alone.

import { h } from "../dom.js";
import { field, numberIn, numberInput, select } from "../fields.js";

export function optionsPart(table, otherTables) {
  const testTable = select([
    ["", "Part of this table"],
    ...otherTables.map(({ id, name }) => [id, name]),
  ]);
  const testShare = numberInput({ min: 0, max: 99, step: "any", placeholder: "25" });
  const validationShare = numberInput({ min: 0, max: 99, step: "any" });
  const split = select([
    ["random", "At random"],
    ["ordered", "The last rows"],
  ]);
  const group = select([["", "No column"], ...table.columns.map(({ name }) => [name, name])]);
  const orderBy = select([["", "Row order"], ...table.columns.map(({ name }) => [name, name])]);
  orderBy.disabled = true;
  split.addEventListener("change", () => (orderBy.disabled = split.value !== "ordered"));
  const generations = numberInput({ min: 1, placeholder: "the family's own" });
  const seconds = numberInput({ min: 1, placeholder: "none" });
  const seed = numberInput({ min: 0, placeholder: "0" });
  testTable.addEventListener("change", () => (testShare.disabled = Boolean(testTable.value)));

  const fields = [
    field("data.test_dataset", "Test rows come from", testTable, "The search never sees them."),
    field("data.test_fraction", "Test rows, %", testShare),
    field(
      "data.validation_fraction",
      "Validation rows, %",
      validationShare,
      "They show where a trade-off over-fits.",
    ),
    field("data.split", "Hold rows out", split, "The last rows, for a time series."),
    field("data.order_by", "Last by", orderBy, "The column that gives each row's time."),
    field("data.group", "Keep together rows that share", group, "A patient or a customer, say."),
    field("search.generations", "Generations", generations, "More finds a fuller front."),
    field("search.max_seconds", "Time limit, seconds", seconds),
    field("search.seed", "Seed", seed),
  ];
  return {
    element: h("details", h("summary", "More options"), h("div.fields", fields)),
    suit: (problem) => (validationShare.placeholder = problem.kind === "tradeoff" ? "20" : "0"),
    data: () => ({
      test_dataset: testTable.value || undefined,
      test_fraction: testTable.value ? undefined : numberIn(testShare, 100),
      validation_fraction: numberIn(validationShare, 100) ?? validationShare.placeholder / 100,
      split: split.value,
      order_by: (split.value === "ordered" && orderBy.value) || undefined,
      group: group.value || undefined,
    }),
    search: () => ({
      generations: numberIn(generations),
      max_seconds: numberIn(seconds),
      seed: numberIn(seed),
    }),
  };
}
