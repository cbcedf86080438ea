// Costs that grow with a column of the table, such as a loan's amount.

import { h } from "../dom.js";
import { columnSelect, field, pick } from "../fields.js";
import { termsOf } from "./selection.js";

export function byRowPart(columns) {
  const column = columnSelect(
    columns.filter(({ kind }) => kind === "number"),
    "No column",
  );
  const hint =
    "Each mistake gains a box: it costs its flat cost, plus that multiple of the row's value.";
  const fields = h("div.fields.wide", field("costs", "Costs grow with", column, hint));
  const unused = h("p.hint", "Costs count only when the aim is to lower the total cost.");
  return {
    title: "Costs by amount",
    body: [fields, unused],
    column(hasCosts) {
      [fields.hidden, unused.hidden] = [!hasCosts, hasCosts];
      return column.value;
    },
    restore({ costs = {} }) {
      const terms = Object.values(costs).flatMap(Object.values).map(termsOf);
      pick(column, terms.find((each) => each.column)?.column);
      return Boolean(column.value);
    },
  };
}
