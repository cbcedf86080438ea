// What a kept model decided on some rows: a matrix, or for many classes a line for each.

import { h } from "../dom.js";
import { classTable, mistakeTable } from "./class-table.js";
import { confusionMatrix } from "./confusion.js";
import { groupTable } from "./group-table.js";

export function decisions(report, model) {
  if (!model.classes) return groupTable(report, model);
  const view = (report.by_class ? classTable : confusionMatrix)(model.classes);
  view.show(report, model);
  return [
    view.element,
    report.by_class && h("details", h("summary", "The commonest mistakes"), mistakeTable(report)),
    groupTable(report, model),
  ];
}
