// The confusion matrix as a form: a limit in every cell, and a cost in every mistake.

import { h } from "../dom.js";
import { amount, limitBox } from "./amount.js";
import { confusionMatrix } from "./confusion.js";
import { addNavigation } from "./navigation.js";

function cellOf(truth, predicted, isRight) {
  const name = isRight ? `“${truth}” found` : `“${truth}” taken for “${predicted}”`;
  const box = amount("percent", `The limit on ${name}`, { isRest: isRight });
  // Finding at least 90% of a class is a limit of 10% on its total error.
  const limit = limitBox(isRight ? { true: truth } : { true: truth, predicted }, "max", box);
  const cost = isRight ? null : amount("cost", `The cost of ${name}`, { placeholder: "1" });
  const marks = h("div.marks");
  const costLine = cost && h("label", h("span", "cost"), cost.input, h("i"));
  const editor = h(
    "div.editor",
    h("p", name),
    h("label", h("span", isRight ? "at least" : "at most"), limit.input, h("i", "%")),
    costLine,
  );
  /** A cost that is not applied is not shown. */
  function mark(hasCosts) {
    if (costLine) costLine.hidden = !hasCosts;
    const limitText =
      limit.input.value && `${isRight ? "≥" : "≤"}${limit.input.value.replace("%", "")}%`;
    marks.textContent = [limitText, hasCosts && cost?.input.value && `×${cost.input.value}`]
      .filter(Boolean)
      .join(" ");
  }
  return { truth, predicted, limit, cost, editor, marks, mark };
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
  addNavigation(
    matrix.table,
    grid.map((cells) => cells.map((cell) => cell.editor)),
  );

  const costsIn = (cells) =>
    cells
      .filter(({ cost }) => cost?.get() !== undefined)
      .map(({ predicted, cost }) => [predicted, cost.get()]);
  return {
    element: matrix.element,
    show: matrix.show,
    boxes: grid.flat().map((cell) => cell.limit),
    mark: (hasCosts) => grid.flat().forEach((cell) => cell.mark(hasCosts)),
    costs: () =>
      Object.fromEntries(
        grid
          .map((cells) => [cells[0].truth, costsIn(cells)])
          .filter(([, row]) => row.length)
          .map(([truth, row]) => [truth, Object.fromEntries(row)]),
      ),
    restore({ costs = {} }) {
      const own = (object, key) => (object && Object.hasOwn(object, key) ? object[key] : undefined);
      for (const { truth, predicted, cost } of grid.flat())
        cost?.set(own(own(costs, truth), predicted));
    },
  };
}
