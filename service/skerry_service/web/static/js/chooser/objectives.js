// The wishes that can be made of a trade-off: a rule or a clicked point, and limits.

import { h } from "../dom.js";
import { field, select } from "../fields.js";
import { fetchFigures, figureCard } from "../figures.js";
import { later } from "../states.js";
import { card } from "../widgets.js";
import { amount, limitBox } from "./amount.js";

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

function frontCharts(path, signal, onPick) {
  let cards = [];
  let chosen;
  const ring = () => cards.forEach(({ update, figure }) => update(ringed(figure, chosen)));
  const element = later("Drawing the front", async () => {
    cards = (await fetchFigures(path, signal)).map((figure) => ({
      ...figureCard(figure, onPick),
      figure: figure.figure,
    }));
    ring();
    return cards.map((each) => each.element);
  });
  function show(member) {
    chosen = member;
    ring();
  }
  return { element, show };
}

/** A comparison has a front for each family, so it has no points to click. */
export function objectivesForm({ result }, path, signal) {
  const isJob = path.startsWith("jobs/");
  const rules = [
    result.scores.validation && ["best_validation", "Best on validation rows"],
    ["knee", "The knee of the curve"],
    isJob && ["member", "A point of my own"],
  ].filter(Boolean);
  const method = select(rules);
  const member = amount("whole", "Point number");
  member.input.addEventListener("input", () => (method.value = "member"));
  const boxes = result.objectives.map((objective, k) => {
    const side = result.directions[k] === "min" ? "max" : "min";
    const name = `${objective} ${side === "max" ? "at most" : "at least"}`;
    return { ...limitBox({ objective }, side, amount("any", name)), name };
  });
  const fields = [
    field("method", "Choose", method),
    isJob && field("member", "Point number", member.input),
    boxes.map(({ name, input }) => field(null, name, input)),
  ];
  function pick(number) {
    member.set(number);
    member.input.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const charts = isJob && frontCharts(path, signal, pick);

  return {
    element: h(
      "div.stack",
      card("Which point?", null, h("div.fields.tight", fields)),
      charts?.element,
    ),
    boxes,
    show(choice) {
      if (!isJob) return;
      member.input.placeholder = choice.member ?? "";
      if (method.value !== "member") member.set(null);
      charts.show(choice.member);
    },
    read: () => ({
      method: method.value,
      member:
        method.value === "member" ? (member.get() ?? Number(member.input.placeholder)) : undefined,
    }),
    restore(selection) {
      method.value = selection.member == null ? (selection.method ?? rules[0][0]) : "member";
      member.set(selection.member);
      boxes.forEach((box) => box.restore(selection));
    },
  };
}
