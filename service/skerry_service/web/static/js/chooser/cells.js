// The confusion matrix as a form: a limit in every cell, and a cost in every mistake.

import { h } from "../dom.js";
import { shortened } from "../names.js";
import { amount, limitBox } from "./amount.js";
import { confusionMatrix } from "./confusion.js";
import { addNavigation } from "./navigation.js";
import { termsOf } from "./selection.js";

/** A flat cost and, if costs grow with a column, a multiple of that. */
function costBoxes(name) {
  const flat = amount("cost", `The cost of ${name}`);
  const times = amount("cost", `The multiple of the amount for ${name}`, { placeholder: "0" });
  const unit = h("small");
  const lines = [
    h("label", h("span", "cost"), flat.input, h("i")),
    h("label", h("span", "plus"), times.input, h("i", "×"), unit),
  ];
  return {
    lines,
    /** A cost that is not applied is not shown. */
    read(hasCosts, column) {
      lines[0].hidden = !hasCosts;
      lines[1].hidden = !hasCosts || !column;
      unit.textContent = shortened(column, 16);
      const multiple = lines[1].hidden ? undefined : times.get();
      flat.input.placeholder = multiple ? "0" : "1";
      if (multiple) return { column, times: multiple, plus: flat.get() ?? 0 };
      return hasCosts ? flat.get() : undefined;
    },
    restore(cost) {
      const terms = termsOf(cost);
      flat.set(terms.column ? terms.plus || null : terms.plus);
      times.set(terms.times);
    },
  };
}

const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);

export function cellOf(truth, predicted, isRight) {
  const name = isRight ? `“${truth}” found` : `“${truth}” taken for “${predicted}”`;
  const box = amount("percent", `The limit on ${name}`);
  const limit = isRight
    ? limitBox({ objective: "recall", class: truth }, "min", box)
    : limitBox({ true: truth, predicted }, "max", box);
  const costs = isRight ? null : costBoxes(name);
  const marks = h("div.marks");
  const editor = h(
    "div.editor",
    h("p", name),
    h("label", h("span", isRight ? "at least" : "at most"), limit.input, h("i", "%")),
    costs?.lines,
  );
  /** Also sums up the cell's boxes, for when they are folded away. */
  function readCost(hasCosts, column) {
    const cost = costs?.read(hasCosts, column);
    const limitText =
      limit.input.value && `${isRight ? "≥" : "≤"}${limit.input.value.replace("%", "")}%`;
    const costText = cost !== undefined && (cost.column ? "by row" : `×${cost}`);
    marks.textContent = [limitText, costText].filter(Boolean).join(" ");
    return cost;
  }
  function restore(selection) {
    costs?.restore(own(own(selection.costs, truth), predicted));
    limit.restore(selection);
  }
  return { truth, predicted, limit, editor, marks, readCost, restore };
}

/** A selection's `costs`, from those of the cells that have one. */
export function costsOf(cells, hasCosts, column) {
  const priced = cells
    .map((cell) => ({ ...cell, cost: cell.readCost(hasCosts, column) }))
    .filter(({ cost }) => cost !== undefined);
  return Object.fromEntries(
    [...Map.groupBy(priced, ({ truth }) => truth)].map(([truth, row]) => [
      truth,
      Object.fromEntries(row.map(({ predicted, cost }) => [predicted, cost])),
    ]),
  );
}

export function matrixForm(classes) {
  const grid = classes.map((truth, row) =>
    classes.map((predicted, column) => cellOf(truth, predicted, row === column)),
  );
  const matrix = confusionMatrix(classes, (row, column, detail) => {
    const { marks, editor } = grid[row][column];
    editor.firstChild.append(detail);
    return [marks, editor];
  });
  const refit = addNavigation(
    matrix.table,
    grid.map((cells) => cells.map((cell) => cell.editor)),
  );

  return {
    element: matrix.element,
    boxes: grid.flat().map((cell) => cell.limit),
    show(report, choice) {
      matrix.show(report, choice);
      refit();
    },
    read: (hasCosts, column) => ({ costs: costsOf(grid.flat(), hasCosts, column) }),
    restore: (selection) => grid.flat().forEach((cell) => cell.restore(selection)),
  };
}
