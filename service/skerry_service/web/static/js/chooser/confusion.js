// A confusion matrix in the user's class names: true classes in rows, predictions in columns.

import { fill, h } from "../dom.js";
import { counted, interval, percent } from "../format.js";
import { namesInFull, shortForms } from "../names.js";

const MOST_ROOMY_CLASSES = 8;

function wholePercent(share) {
  if (!share) return share === 0 ? "·" : "–";
  return share < 0.01 ? "<1" : String(Math.min(share < 1 ? 99 : 100, Math.round(share * 100)));
}

function cellOf(kind, extra) {
  const [figures, detail] = [h("div.figures", h("b", "–"), h("small")), h("small")];
  return { element: h(`td.${kind}`, figures, extra?.(detail)), figures, detail };
}

/** `extra(row, column, detail)` adds to a cell, and may place its rate in full, `detail`. */
export function confusionMatrix(classes, extra = () => null) {
  const names = classes.map(String);
  const isDense = names.length > MOST_ROOMY_CLASSES;
  const sizes = names.map(() => h("small"));
  const cells = names.map((_, row) =>
    names.map((_, column) =>
      cellOf(row === column ? "right" : "wrong", (detail) => extra(row, column, detail)),
    ),
  );
  const short = shortForms(names, isDense ? 32 : 36);
  const header = (scope, k, ...more) =>
    h("th", { scope, title: names[k] }, h("span", short[k]), more);
  const across = h(
    "th.axis",
    { scope: "colgroup" },
    isDense ? "Predicted as, % of the row" : "Predicted as",
  );
  const top = h(
    "tr",
    h("th.axis", { scope: "col" }, "True"),
    names.map((_, column) => header("col", column)),
  );
  const rows = names.map((_, row) =>
    h(
      "tr",
      header("row", row, sizes[row]),
      cells[row].map((cell) => cell.element),
    ),
  );
  const table = h(
    isDense ? "table.matrix.dense" : "table.matrix",
    h("thead", h("tr", h("td"), across), top),
    h("tbody", rows),
  );
  table.classList.toggle(
    "long-names",
    names.some((name) => name.length > 3),
  );
  const weighting = h("p.hint");

  /** Each action has a column after those of the classes. */
  function showActions(actions) {
    table.querySelectorAll(".action").forEach((element) => element.remove());
    top.append(...actions.map((name) => h("th.action", { scope: "col" }, h("span", name))));
    cells.forEach((inRow, row) => {
      inRow.splice(names.length, Infinity, ...actions.map(() => cellOf("action")));
      rows[row].append(...inRow.slice(names.length).map((cell) => cell.element));
    });
    across.colSpan = names.length + actions.length;
    table.style.setProperty("--classes", across.colSpan);
  }
  function showCell({ element, figures, detail }, rate, rows) {
    const range = interval(rate, percent);
    fill(figures, h("b", (isDense ? wholePercent : percent)(rate.value)), h("small", range));
    figures.title =
      detail.textContent = `${percent(rate.value)} (${range}), ${counted(rows, "row")}`;
    element.classList.toggle("zero", !rate.value);
    // The square root lets a mistake of a few percent show.
    element.style.setProperty("--depth", Math.sqrt(rate.value ?? 0));
  }
  function show({ rates, confusion, weighted, effective_rows: worth }, { actions, selection }) {
    showActions(actions);
    confusion.forEach((counts, row) => {
      fill(
        sizes[row],
        counted(
          counts.reduce((sum, rows) => sum + rows),
          "row",
        ),
      );
      counts.forEach((rows, column) => showCell(cells[row][column], rates[row][column], rows));
    });
    fill(
      weighting,
      Object.values(selection.actions).some((action) => action.answer) &&
        "A case that is passed on also counts under the class of its final answer. ",
      worth != null &&
        (weighted
          ? `Rates count the rows' weights, with which they are worth ${counted(worth, "row")}.`
          : `Some rows belong together, so they are worth ${counted(worth, "row")}.`),
    );
  }
  showActions([]);
  const inFull = namesInFull(names.map((name, k) => [short[k], name]));
  return {
    element: h("div.stack", h("div.scroll.matrix-frame", table), weighting, inFull),
    table,
    show,
  };
}
