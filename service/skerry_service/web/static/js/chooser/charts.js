// The figures of a front, with a ring round the chosen point.

import { fill, h } from "../dom.js";
import { fetchFigures, figureCard } from "../figures.js";
import { later } from "../states.js";

export const RING = {
  marker: { symbol: "circle-open", size: 20, color: "#17242e", line: { width: 2 } },
  mode: "markers",
  hoverinfo: "skip",
  showlegend: false,
};

/** Picking a point by eye on the test rows would use them up. */
const withoutTestRows = ({ data, layout }) => ({
  data: data.filter((trace) => trace.legendgroup !== "test"),
  layout,
});

/** A choice whose rule has been moved is on no curve, and is ringed at its own figures. */
function placeOf({ x, y, customdata, meta, legendgroup }, { member, estimates }) {
  if (meta && estimates) {
    const [across, up] = meta.map((name) => [estimates[legendgroup]?.objectives[name]?.value]);
    return { x: across, y: up };
  }
  const isChosen = (_, k) => customdata[k] === member;
  return { x: x.filter(isChosen), y: y.filter(isChosen) };
}

/** The figure with a ring round the choice on each curve. */
function ringed({ data, layout }, choice) {
  const rings = data
    .filter((trace) => trace.customdata)
    .map((trace) => ({
      ...placeOf(trace, choice),
      ...RING,
      xaxis: trace.xaxis,
      yaxis: trace.yaxis,
    }));
  return { data: [...data, ...rings], layout: { ...layout, uirevision: "kept" } };
}

/** Without `onPick` it is a comparison's, and draws the front that the choice comes from. */
export function frontCharts(signal, onPick) {
  const element = h("div.stack");
  let cards = [];
  let shown = {};
  const ring = () => cards.forEach(({ update, figure }) => update(ringed(figure, shown)));

  async function load({ job, family }) {
    const figures = await fetchFigures(`jobs/${job}`, signal);
    for (const each of figures) each.figure = withoutTestRows(each.figure);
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
