// What the limits cost: in a sentence, and as a curve over one of them.

import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { figureCard, loadPlotly } from "../figures.js";
import { percent } from "../format.js";
import { formatOf, titleOf } from "../metrics.js";
import { empty, later } from "../states.js";
import { subjectOf } from "./limits.js";

export function priceLine(price) {
  if (price?.with_limits == null || price.without_limits == null) return null;
  const [within, free] = [price.with_limits, price.without_limits].map(formatOf(price.aim));
  const isFree =
    (price.with_limits - price.without_limits) * (price.direction === "min" ? 1 : -1) <= 0;
  return h(
    "p.price",
    `${titleOf(price.aim)}: `,
    h("b", within),
    ` with the limits, ${free} without.`,
    isFree && " So they cost nothing on these rows.",
  );
}

/** `route` is where to ask for a curve. A curve is of one selection, so `clear` it on a change. */
export function priceCurve(route, signal) {
  const element = h("div.stack.curve");
  async function load(selection, limit) {
    const [{ chart, aim, points }] = await Promise.all([
      post(route, { selection, limit }, signal),
      loadPlotly(),
    ]);
    if (points.every(({ value }) => value == null))
      return empty(
        "No price to draw",
        "No value that was tried for this limit can be met. Loosen another limit too.",
      );
    const { xaxis, yaxis } = chart.figure.layout;
    // Shares are typed as percentages here.
    if (subjectOf(selection.limits[limit]).format === percent) xaxis.tickformat = ".2~%";
    if (formatOf(aim) === percent) yaxis.tickformat = ".2~%";
    return figureCard(chart).element;
  }
  function show(selection, limit) {
    fill(
      element,
      later("Moving the limit", () => load(selection, limit)),
    );
    element.scrollIntoView({ block: "center" });
  }
  return {
    element,
    clear: () => fill(element),
    buttonsFor: (selection) => (limit) =>
      h("button.link", { onclick: () => show(selection, limit) }, "See its price"),
  };
}
