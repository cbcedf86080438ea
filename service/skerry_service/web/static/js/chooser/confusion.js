// A confusion matrix in the user's class names: true classes in rows, predictions in columns.

import { fill, h } from "../dom.js";
import { count, counted, interval, percent } from "../format.js";

const MOST_ROOMY_CLASSES = 8;

/** `extra(row, column)` adds to a cell. `show` takes a split's report. */
export function confusionMatrix(classes, extra = () => null) {
  const names = classes.map(String);
  const sizes = names.map(() => h("small"));
  const cells = names.map((_, row) =>
    names.map((_, column) => {
      const figures = h("div.figures", h("b", "–"), h("small"));
      return { figures, element: h(row === column ? "td.right" : "td.wrong", figures, extra(row, column)) };
    }),
  );
  const header = (scope, name, ...more) => h("th", { scope, title: name }, h("span", name), more);
  const head = h(
    "thead",
    h("tr", h("td"), h("th.axis", { colspan: names.length, scope: "colgroup" }, h("span", "Predicted as"))),
    h("tr", h("th.axis", { scope: "col" }, "True class"), names.map((name) => header("col", name))),
  );
  const body = h("tbody", names.map((name, row) => h("tr", header("row", name, sizes[row]), cells[row].map((cell) => cell.element))));
  const table = h(names.length > MOST_ROOMY_CLASSES ? "table.matrix.dense" : "table.matrix", head, body);
  table.style.setProperty("--classes", names.length);
  table.classList.toggle("long-names", names.some((name) => name.length > 4));

  function showCell({ element, figures }, rate, rows) {
    fill(figures, h("b", percent(rate.value)), h("small", interval(rate, percent)));
    figures.title = `${counted(rows, "row")}; 95% interval ${interval(rate, percent)}`;
    element.classList.toggle("zero", !rate.value);
    // The square root lets a mistake of a few percent show.
    element.style.setProperty("--depth", Math.sqrt(rate.value ?? 0));
  }
  function show({ rates, confusion }) {
    confusion.forEach((counts, row) => {
      fill(sizes[row], `${count(counts.reduce((sum, rows) => sum + rows))} rows`);
      counts.forEach((rows, column) => showCell(cells[row][column], rates[row][column], rows));
    });
  }
  return { element: h("div.scroll.matrix-frame", table), table, show };
}
