// The figures of a front, with a ring round the chosen point.

import { fill, h } from "../dom.js";
import { fetchFigures, figureCard } from "../figures.js";
import { later } from "../states.js";

/** The figure with a ring round each point of `member`. */
function ringed({ data, layout }, member) {
  const rings = data
    .filter((trace) => trace.customdata && trace.visible !== "legendonly")
    .map(({ x, y, xaxis, yaxis, customdata }) => {
      const isChosen = (_, k) => customdata[k] === member;
      const marker = { symbol: "circle-open", size: 20, color: "#17242e", line: { width: 2 } };
      return {
        x: x.filter(isChosen),
        y: y.filter(isChosen),
        xaxis,
        yaxis,
        marker,
        mode: "markers",
        hoverinfo: "skip",
        showlegend: false,
      };
    });
  return { data: [...data, ...rings], layout: { ...layout, uirevision: "kept" } };
}

/** Without `onPick` it is a comparison's, and draws the front that the choice comes from. */
export function frontCharts(signal, onPick) {
  const element = h("div.stack");
  let cards = [];
  let shown = {};
  const ring = () => cards.forEach(({ update, figure }) => update(ringed(figure, shown.member)));

  async function load({ job, family }) {
    const figures = await fetchFigures(`jobs/${job}`, signal);
    if (job !== shown.job) return null;
    cards = figures.map((figure) => ({
      ...figureCard(onPick ? figure : { ...figure, title: `${figure.title}: ${family}` }, onPick),
      figure: figure.figure,
    }));
    ring();
    return cards.map((each) => each.element);
  }
  function show(choice) {
    const isNew = choice.job !== shown.job;
    shown = choice;
    if (isNew)
      fill(
        element,
        later("Drawing the front", () => load(choice)),
      );
    else ring();
  }
  return { element, show };
}
