// The settings that most searches leave alone.

import { h } from "../dom.js";
import { columnSelect, insist, namedField, numberIn, numberInput, select } from "../fields.js";
import { CHOICES } from "../words.js";

export function optionsPart(table, otherTables) {
  const testTable = select([
    ["", "Part of this table"],
    ...otherTables.map(({ id, name }) => [id, name]),
  ]);
  const testShare = numberInput({ min: 0, max: 99, step: "any", placeholder: "25" });
  const validationShare = numberInput({ min: 0, max: 99, step: "any" });
  const split = select([
    ["", "The latest rows, if dates run in order"],
    ...Object.entries(CHOICES["data.split"]),
  ]);
  const group = columnSelect(table.columns, "An id that repeats, if any");
  const independent = select([
    ["", "No: keep ids and copies together"],
    ["yes", "Yes: every row is a case of its own"],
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
    namedField("data.independent_rows", independent),
    namedField("data.weight", weight, "How much each row counts. It is not learnt from."),
    namedField("search.generations", generations, "More finds a fuller front."),
    namedField("search.max_seconds", seconds),
    namedField("search.max_rows", mostRows, "Leave it empty to use every row."),
    namedField("search.seed", seed),
  ];
  const element = h("details", h("summary", "More options"), h("div.fields", fields));

  /** A job's spec has its defaults filled in. Those that its notices name are left open again. */
  function restore({ spec: { data, search }, notices }, usualGenerations) {
    const wasFound = (code) => notices.some((notice) => notice.code === code);
    const percent = (share) => Number((100 * share).toPrecision(12));
    const isOrderFound = wasFound("latest_held_out");
    for (const [control, value] of [
      [testTable, data.test_dataset],
      [split, !isOrderFound && data.split],
      [orderBy, !isOrderFound && data.order_by],
      [group, !wasFound("ids_kept_together") && data.group],
      [independent, data.independent_rows && "yes"],
      [weight, data.weight],
    ]) {
      insist(control, value || "");
      control.dispatchEvent(new Event("change"));
    }
    testShare.value = data.test_dataset ? "" : percent(data.test_fraction);
    validationShare.value = data.validation_fraction ? percent(data.validation_fraction) : "";
    generations.value = search.generations === usualGenerations ? "" : search.generations;
    seconds.value = search.max_seconds ?? "";
    mostRows.value = search.max_rows ?? "";
    seed.value = search.seed || "";
    element.open = true;
  }
  return {
    element,
    restore,
    suit: (problem) => (validationShare.placeholder = problem.kind === "tradeoff" ? "20" : "0"),
    data: () => ({
      test_dataset: testTable.value || undefined,
      test_fraction: testTable.value ? undefined : numberIn(testShare, 100),
      validation_fraction: numberIn(validationShare, 100) ?? validationShare.placeholder / 100,
      split: split.value || undefined,
      order_by: (split.value === "ordered" && orderBy.value) || undefined,
      weight: weight.value || undefined,
      group: group.value || undefined,
      independent_rows: Boolean(independent.value),
    }),
    search: () => ({
      generations: numberIn(generations),
      max_seconds: numberIn(seconds),
      max_rows: numberIn(mostRows),
      seed: numberIn(seed),
    }),
  };
}
