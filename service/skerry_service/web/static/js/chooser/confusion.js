// A confusion matrix in the user's class names: true classes in rows, predictions in columns.

import { fill, h } from "../dom.js";
import { counted, interval, percent } from "../format.js";
import { namesInFull, shortForms } from "../names.js";

const MOST_ROOMY_CLASSES = 8;

function wholePercent(share) {
  if (!share) return share === 0 ? "·" : "–";
  return share < 0.01 ? "<1" : String(Math.min(share < 1 ? 99 : 100, Math.round(share * 100)));
}

/** `extra(row, column, detail)` adds to a cell, and may place its rate in full, `detail`. */
export function confusionMatrix(classes, extra = () => null) {
  const names = classes.map(String);
  const isDense = names.length > MOST_ROOMY_CLASSES;
  const sizes = names.map(() => h("small"));
  const cells = names.map((_, row) =>
    names.map((_, column) => {
      const [figures, detail] = [h("div.figures", h("b", "–"), h("small")), h("small")];
      const element = h(
        row === column ? "td.right" : "td.wrong",
        figures,
        extra(row, column, detail),
      );
      return { element, figures, detail };
    }),
  );
  const short = shortForms(names, isDense ? 18 : 28);
  const header = (scope, k, ...more) =>
    h("th", { scope, title: names[k] }, h("span", short[k]), more);
  const across = isDense ? "Predicted as, % of the row" : "Predicted as";
  const head = h(
    "thead",
    h("tr", h("td"), h("th.axis", { colspan: names.length, scope: "colgroup" }, across)),
    h(
      "tr",
      h("th.axis", { scope: "col" }, "True"),
      names.map((_, column) => header("col", column)),
    ),
  );
  const body = h(
    "tbody",
    names.map((_, row) =>
      h(
        "tr",
        header("row", row, sizes[row]),
        cells[row].map((cell) => cell.element),
      ),
    ),
  );
  const table = h(isDense ? "table.matrix.dense" : "table.matrix", head, body);
  table.style.setProperty("--classes", names.length);
  table.classList.toggle(
    "long-names",
    names.some((name) => name.length > 3),
  );

  function showCell({ element, figures, detail }, rate, rows) {
    const range = interval(rate, percent);
    fill(figures, h("b", (isDense ? wholePercent : percent)(rate.value)), h("small", range));
    figures.title =
      detail.textContent = `${percent(rate.value)} (${range}), ${counted(rows, "row")}`;
    element.classList.toggle("zero", !rate.value);
    // The square root lets a mistake of a few percent show.
    element.style.setProperty("--depth", Math.sqrt(rate.value ?? 0));
  }
  function show({ rates, confusion }) {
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
  }
  const inFull = namesInFull(names.map((name, k) => [short[k], name]));
  return { element: h("div.stack", h("div.scroll.matrix-frame", table), inFull), table, show };
}
