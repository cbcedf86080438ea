// In place of the matrix, for many classes: limits in a table by class, and mistakes by name.

import { fill, h } from "../dom.js";
import { field, select } from "../fields.js";
import { amount, limitBox } from "./amount.js";
import { cellOf, costsOf } from "./cells.js";
import { classTable, mistakeTable } from "./class-table.js";

const atLeast = ({ input }) => h("label.unit.settings", "≥ ", input, "%");

function controlsOf(label) {
  const box = (objective, name) =>
    limitBox({ objective, class: label }, "min", amount("percent", name));
  return {
    precision: box("precision", `The precision of “${label}”`),
    recall: box("recall", `The limit on “${label}” found`),
    never: h("input", { type: "checkbox", "aria-label": `Never give “${label}”` }),
  };
}

/** Only the mistakes that are asked for get boxes, since there are classes² of them. */
function mistakesPart(classes) {
  const cells = new Map();
  const [editors, commonest] = [h("div.named-mistakes.settings"), h("div.figures")];
  const labelOf = new Map(classes.map((label) => [String(label), label]));

  function cellFor(...pair) {
    const [truth, predicted] = pair.map((each) => labelOf.get(String(each)));
    if (truth === undefined || predicted === undefined || truth === predicted) return null;
    const key = JSON.stringify([truth, predicted]);
    if (!cells.has(key)) {
      cells.set(key, cellOf(truth, predicted, false));
      editors.append(cells.get(key).editor);
    }
    return cells.get(key);
  }
  function add(truth, predicted) {
    const input = cellFor(truth, predicted)?.limit.input;
    input?.dispatchEvent(new Event("input", { bubbles: true })); // so that its cost shows, or not
    input?.focus();
  }
  const pairs = classes.map((label) => [String(label), String(label)]);
  const oninput = (event) => event.stopPropagation();
  const [truth, predicted] = [0, 1].map((k) => select(pairs, { value: pairs[k][0], oninput }));
  const picker = h(
    "div.fields.tight.settings",
    field(null, "True class", truth),
    field(null, "Taken for", predicted),
    h("button", { onclick: () => add(truth.value, predicted.value) }, "Add this mistake"),
  );
  const offer = (each) =>
    h(
      "button.link.settings",
      { onclick: () => add(each.true, each.predicted) },
      "Limit or price it",
    );
  const element = h(
    "details",
    h("summary", "The commonest mistakes, and their costs"),
    h("div.stack", editors, picker, commonest),
  );
  return {
    element,
    cells: () => [...cells.values()],
    show: (report) => fill(commonest, mistakeTable(report, offer)),
    restore(selection) {
      for (const [label, row] of Object.entries(selection.costs ?? {}))
        for (const decision of Object.keys(row)) cellFor(label, decision);
      for (const limit of selection.limits ?? []) cellFor(limit.true, limit.predicted);
      for (const cell of cells.values()) cell.restore(selection);
      element.open ||= cells.size > 0;
    },
  };
}

/** It has the methods of `matrixForm`. */
export function manyClassesForm(classes) {
  const controls = new Map(classes.map((label) => [label, controlsOf(label)]));
  const byClass = classTable(classes, (label) => {
    const { precision, recall, never } = controls.get(label);
    return { precision: atLeast(precision), recall: atLeast(recall), never };
  });
  const mistakes = mistakesPart(classes);
  const own = [...controls.values()].flatMap(({ precision, recall }) => [precision, recall]);

  return {
    element: h("div.stack", byClass.element, mistakes.element),
    get boxes() {
      return [...own, ...mistakes.cells().map((cell) => cell.limit)];
    },
    show(report, choice) {
      byClass.show(report, choice);
      mistakes.show(report);
    },
    read: (hasCosts, column) => ({
      costs: costsOf(mistakes.cells(), hasCosts, column),
      never: classes.filter((label) => controls.get(label).never.checked),
    }),
    restore(selection) {
      const ruledOut = new Set(selection.never?.map(String));
      for (const [label, { never }] of controls) never.checked = ruledOut.has(String(label));
      for (const box of own) box.restore(selection);
      mistakes.restore(selection);
    },
  };
}
