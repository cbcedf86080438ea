// The settings that most searches leave alone.

import { h } from "../dom.js";
import { columnSelect, namedField, numberIn, numberInput, select } from "../fields.js";

export function optionsPart(table, otherTables) {
  const testTable = select([
    ["", "Part of this table"],
    ...otherTables.map(({ id, name }) => [id, name]),
  ]);
  const testShare = numberInput({ min: 0, max: 99, step: "any", placeholder: "25" });
  const validationShare = numberInput({ min: 0, max: 99, step: "any" });
  const split = select([
    ["", "The latest rows, if dates run in order"],
    ["random", "At random"],
    ["ordered", "The last rows"],
  ]);
  const group = columnSelect(table.columns, "An id that repeats, if any");
  const copies = select([
    ["", "Keep them together"],
    ["independent", "Every row is a case of its own"],
  ]);
  const orderBy = columnSelect(table.columns, "Row order");
  orderBy.disabled = true;
  split.addEventListener("change", () => (orderBy.disabled = split.value !== "ordered"));
  const weight = columnSelect(
    table.columns.filter(({ kind }) => kind === "number"),
    "No column",
  );
  const generations = numberInput({ min: 1, placeholder: "the family's own" });
  const seconds = numberInput({ min: 1, placeholder: "none" });
  const mostRows = numberInput({ min: 10, placeholder: "the family's own" });
  const seed = numberInput({ min: 0, placeholder: "0" });
  testTable.addEventListener("change", () => (testShare.disabled = Boolean(testTable.value)));

  const fields = [
    namedField("data.test_dataset", testTable, "The search never sees them."),
    namedField("data.test_fraction", testShare),
    namedField(
      "data.validation_fraction",
      validationShare,
      "They show where a trade-off over-fits.",
    ),
    namedField("data.split", split, "The last rows, for a time series."),
    namedField("data.order_by", orderBy, "The column that gives each row's time."),
    namedField("data.group", group, "A patient or a customer, say."),
    namedField("data.independent_rows", copies),
    namedField("data.weight", weight, "How much each row counts. It is not learnt from."),
    namedField("search.generations", generations, "More finds a fuller front."),
    namedField("search.max_seconds", seconds),
    namedField("search.max_rows", mostRows, "Leave it empty to use every row."),
    namedField("search.seed", seed),
  ];
  return {
    element: h("details", h("summary", "More options"), h("div.fields", fields)),
    suit: (problem) => (validationShare.placeholder = problem.kind === "tradeoff" ? "20" : "0"),
    data: () => ({
      test_dataset: testTable.value || undefined,
      test_fraction: testTable.value ? undefined : numberIn(testShare, 100),
      validation_fraction: numberIn(validationShare, 100) ?? validationShare.placeholder / 100,
      split: split.value || undefined,
      order_by: (split.value === "ordered" && orderBy.value) || undefined,
      weight: weight.value || undefined,
      group: group.value || undefined,
      independent_rows: Boolean(copies.value),
    }),
    search: () => ({
      generations: numberIn(generations),
      max_seconds: numberIn(seconds),
      max_rows: numberIn(mostRows),
      seed: numberIn(seed),
    }),
  };
}
