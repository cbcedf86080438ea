// The wishes that can be made of a regression: what too low and too high cost, and limits on each.

import { fill, h } from "../dom.js";
import { draw } from "../draw.js";
import { columnSelect, namedField, pick } from "../fields.js";
import { loadPlotly } from "../figures.js";
import { percent } from "../format.js";
import { axis } from "../history.js";
import { titleOf } from "../metrics.js";
import { later } from "../states.js";
import { card } from "../widgets.js";
import { LABELS } from "../words.js";
import { amount, limitField } from "./amount.js";
import { RING } from "./charts.js";
import { folded } from "./folds.js";
import { groupTable } from "./group-table.js";
import { groupsPart } from "./groups.js";
import { termsOf } from "./selection.js";

const SHARES = ["under_share", "over_share"];
export const SIGNED = [...SHARES, "mean_under", "mean_over"];

/** A flat cost, or that multiple of a column. */
function costField(path, columns) {
  const box = amount("cost", LABELS[path], { placeholder: "1" });
  const column = columnSelect(
    columns.filter(({ kind }) => kind === "number"),
    "for every row",
  );
  for (const each of [...column.options].slice(1)) each.text = `× the row's ${each.value}`;
  column.ariaLabel = `A column for the cost of being ${path === "under_cost" ? "low" : "high"}`;
  const element = namedField(path, box.input);
  element.append(column);
  return {
    element,
    read: () => ({
      [path]: column.value ? { column: column.value, times: box.get() ?? 1 } : box.get(),
    }),
    restore(selection) {
      const terms = termsOf(selection[path]);
      pick(column, terms.column);
      box.set(terms.column ? terms.times : terms.plus);
    },
  };
}

function sidesFigure(sides) {
  const at = (points) => ({
    x: points.map((each) => each.mean_under),
    y: points.map((each) => each.mean_over),
  });
  const curve = {
    ...at(sides),
    mode: "lines",
    line: { color: "#0072b2" },
    text: sides.map((each) => percent(each.under_share)),
    hovertemplate: "%{text} too low<extra></extra>",
  };
  const layout = {
    font: { family: getComputedStyle(document.body).fontFamily },
    xaxis: axis(titleOf("mean_under"), { rangemode: "tozero" }),
    yaxis: axis(titleOf("mean_over"), { rangemode: "tozero" }),
    showlegend: false,
    margin: { l: 8, r: 12, t: 12, b: 40 },
    height: 260,
  };
  return { data: [curve, { ...at(sides.filter((each) => each.chosen)), ...RING }], layout };
}

/** One side against the other on the search rows, as the predictions are moved. */
export const sidesChart = ({ sides }) =>
  sides &&
  later("Drawing the two sides", async () => {
    await loadPlotly();
    const name = "Too low against too high";
    const plot = h("div.plot", { role: "img", "aria-label": name, "data-figure": "sides" });
    draw(plot, sidesFigure(sides));
    return [
      h(
        "p.hint",
        "Moving every prediction trades one side for the other. The ring is this choice, on the search rows.",
      ),
      plot,
    ];
  });

export function sidesPart(columns) {
  const costs = ["under_cost", "over_cost"].map((path) => costField(path, columns));
  const boxes = SIGNED.map((objective) => limitField(objective, "min"));
  const groups = groupsPart(
    columns,
    SHARES.map((objective) => [titleOf(objective), () => ({ objective })]),
  );
  const folds = folded([groups]);
  const costFields = h(
    "div.fields.halves.settings",
    costs.map((each) => each.element),
  );
  const unused = h(
    "p.hint.settings",
    "Costs don't count under the way of choosing that is set below.",
  );
  const results = h("div.stack.figures-by-group");
  const hint =
    "Say what each side costs, or limit one. The predictions are then moved, with no new search.";

  return {
    element: card(
      "Too low, or too high?",
      hint,
      costFields,
      unused,
      h(
        "div.fields.halves.settings",
        boxes.map((box) => box.element),
      ),
      folds.elements,
      results,
    ),
    boxes: [...boxes, ...groups.boxes],
    show: (choice) =>
      fill(results, groupTable(choice.estimates.search, choice), sidesChart(choice)),
    limits: () => [...boxes.flatMap((box) => box.limits()).map(groups.scoped), ...groups.limits()],
    read(hasCosts) {
      [costFields.hidden, unused.hidden] = [!hasCosts, hasCosts];
      return Object.assign(groups.read(), ...(hasCosts ? costs.map((each) => each.read()) : []));
    },
    restore: (selection) => [folds, ...costs, ...boxes].forEach((part) => part.restore(selection)),
  };
}
