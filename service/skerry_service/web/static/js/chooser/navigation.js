// Moving about the matrix by keyboard, and folding its boxes away where they have no room.

// In pixels: the row names, and a cell with its boxes showing.
const NAMES_WIDTH = 120;
const OPEN_CELL_WIDTH = 135;
const STEPS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

const inputsOf = (editor) => [...editor.querySelectorAll("input")];

/** What is typed next replaces what the box holds, as in a spreadsheet. */
function enter(input) {
  input?.focus();
  input?.select();
}

/**
 * `grid` holds each cell's editor. Folded, the matrix is one stop for Tab instead of hundreds.
 * Returns a function to call when the columns change.
 */
export function addNavigation(table, grid) {
  let current = grid[0][0];
  function setStops() {
    const isFolded = table.classList.contains("folded");
    for (const editor of grid.flat())
      for (const input of inputsOf(editor))
        input.tabIndex = isFolded && editor !== current ? -1 : 0;
  }
  /** The next box of the same kind. The diagonal has no cost, and is stepped over. */
  function neighbour(row, column, [down, across], kind) {
    const editor = grid[row + down]?.[column + across];
    return (
      editor &&
      (inputsOf(editor)[kind] ?? neighbour(row + down, column + across, [down, across], kind))
    );
  }
  function onKey(event, row, column) {
    const { key, target } = event;
    table.classList.toggle("closed", key === "Escape");
    const { selectionStart: start, selectionEnd: end, value } = target;
    const isInsideText =
      end - start < value.length &&
      ((key === "ArrowLeft" && end > 0) || (key === "ArrowRight" && start < value.length));
    if (!STEPS[key] || isInsideText) return;
    event.preventDefault();
    enter(neighbour(row, column, STEPS[key], inputsOf(current).indexOf(target)));
  }
  grid.forEach((editors, row) =>
    editors.forEach((editor, column) => {
      const cell = editor.parentElement;
      cell.addEventListener("keydown", (event) => onKey(event, row, column));
      cell.addEventListener("click", ({ target }) => {
        table.classList.remove("closed");
        if (!target.closest("label")) enter(inputsOf(editor)[0]);
      });
      cell.addEventListener("focusin", () => {
        current = editor;
        table.classList.remove("closed");
        setStops();
        cell.scrollIntoView({ block: "nearest", inline: "nearest" });
      });
    }),
  );
  function refit() {
    const columns = table.tBodies[0].rows[0].cells.length - 1;
    const room = table.parentElement.clientWidth;
    table.classList.toggle("folded", room < NAMES_WIDTH + columns * OPEN_CELL_WIDTH);
    setStops();
  }
  new ResizeObserver(refit).observe(document.querySelector("main"));
  return refit;
}
