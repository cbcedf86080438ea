// The confusion matrix as a form: a limit in every cell, and a cost in every mistake.

import { h } from "../dom.js";
import { amount, limitBox } from "./amount.js";
import { confusionMatrix } from "./confusion.js";

// In pixels: the row names, and a cell with its boxes showing.
const NAMES_WIDTH = 120;
const OPEN_CELL_WIDTH = 135;
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

function cellOf(truth, predicted, isRight) {
  const name = isRight ? `“${truth}” found` : `“${truth}” taken for “${predicted}”`;
  const box = amount("percent", `The limit on ${name}`, { isRest: isRight });
  // Finding at least 90% of a class is a limit of 10% on its total error.
  const limit = limitBox(isRight ? { true: truth } : { true: truth, predicted }, "max", box);
  const cost = isRight ? null : amount("cost", `The cost of ${name}`, { placeholder: "1" });
  const marks = h("div.marks");
  const editor = h(
    "div.editor",
    h("p", name),
    h("label", h("span", isRight ? "at least" : "at most"), limit.input, h("i", "%")),
    cost && h("label", h("span", "cost"), cost.input, h("i")),
  );
  function mark() {
    const limitText =
      limit.input.value && `${isRight ? "≥" : "≤"}${limit.input.value.replace("%", "")}%`;
    marks.textContent = [limitText, cost?.input.value && `×${cost.input.value}`]
      .filter(Boolean)
      .join(" ");
  }
  return { truth, predicted, limit, cost, editor, marks, mark };
}

/** Arrows move between cells. Folded, the matrix is one stop for Tab instead of hundreds. */
function addNavigation(table, grid) {
  let current = grid[0][0];
  function setStops() {
    const isFolded = table.classList.contains("folded");
    for (const cell of grid.flat()) {
      for (const box of [cell.limit, cell.cost])
        if (box) box.input.tabIndex = isFolded && cell !== current ? -1 : 0;
    }
  }
  function onKey(event, row, column) {
    const { key, target } = event;
    if (key === "Escape") target.blur();
    const isInsideText =
      (key === "ArrowLeft" && target.selectionEnd > 0) ||
      (key === "ArrowRight" && target.selectionStart < target.value.length);
    const next = STEPS[key] && !isInsideText && grid[row + STEPS[key][0]]?.[column + STEPS[key][1]];
    if (!next) return;
    event.preventDefault();
    ((target === current.cost?.input && next.cost) || next.limit).input.focus();
  }
  grid.forEach((cells, row) =>
    cells.forEach((cell, column) => {
      const element = cell.editor.parentElement;
      element.addEventListener("keydown", (event) => onKey(event, row, column));
      element.addEventListener(
        "click",
        ({ target }) => target.closest("label") || cell.limit.input.focus(),
      );
      element.addEventListener("focusin", () => {
        current = cell;
        setStops();
        element.scrollIntoView({ block: "nearest", inline: "nearest" });
      });
    }),
  );
  new ResizeObserver(() => {
    table.classList.toggle(
      "folded",
      table.parentElement.parentElement.clientWidth < NAMES_WIDTH + grid.length * OPEN_CELL_WIDTH,
    );
    setStops();
  }).observe(document.querySelector("main"));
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
  addNavigation(matrix.table, grid);

  const costsIn = (cells) =>
    cells
      .filter(({ cost }) => cost?.get() !== undefined)
      .map(({ predicted, cost }) => [predicted, cost.get()]);
  return {
    element: matrix.element,
    show: matrix.show,
    boxes: grid.flat().map((cell) => cell.limit),
    isCost: (input) => grid.flat().some(({ cost }) => cost?.input === input),
    mark: () => grid.flat().forEach((cell) => cell.mark()),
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
