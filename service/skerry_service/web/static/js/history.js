// The running measure and the size of the front over time, a line for each job.

import { h } from "./dom.js";
import { draw } from "./draw.js";
import { capital } from "./format.js";

const COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#17242e"];
const DASHES = ["solid", "dash", "dot", "dashdot"];
const MOST_POINTS = 300;

const asText = (name) => name.replace(/[&<>%$]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export function axis(text, options) {
  const font = { size: 12, color: "#566673" };
  return {
    title: { text, font, standoff: 6 },
    tickfont: font,
    gridcolor: "#e8edf0",
    zeroline: false,
    automargin: true,
    ...options,
  };
}

function chart(series, title, read, yOptions) {
  const data = series.map(({ name, steps }, index) => {
    const stride = Math.ceil(steps.length / MOST_POINTS);
    const shown = steps.filter((_, k) => k % stride === 0 || k === steps.length - 1);
    return {
      x: shown.map((step) => step.seconds),
      y: shown.map(read),
      mode: shown.length < 20 ? "lines+markers" : "lines",
      name: asText(name),
      showlegend: series.length > 1,
      line: { color: COLOURS[index % COLOURS.length], dash: DASHES[index % DASHES.length] },
    };
  });
  const layout = {
    font: { family: getComputedStyle(document.body).fontFamily },
    xaxis: axis("Seconds", { rangemode: "tozero" }),
    yaxis: axis(title, yOptions),
    legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    margin: { l: 8, r: 12, t: 28, b: 40 },
    height: 280,
    uirevision: "kept",
  };
  return { data, layout };
}

function charts(series) {
  const steps = series.flatMap((line) => line.steps);
  const name = capital(steps.findLast((step) => step.measure)?.measure ?? "measure");
  const inLogs =
    steps.some((step) => step.log10 != null) && steps.every((step) => !(step.log10 > -3));
  return [
    chart(series, inLogs ? `log₁₀ ${name}` : name, (step) => (inLogs ? step.log10 : step.value)),
    chart(series, "Points on the front", (step) => step.front_size, { rangemode: "tozero" }),
  ];
}

/** `update` takes `[{name, steps}]`, each step being a job's progress. Plotly must be loaded. */
export function historyCharts(series) {
  const plots = ["The measure over time", "The size of the front over time"].map((label) =>
    h("div.plot", { role: "img", "aria-label": label }),
  );
  const updates = charts(series).map((figure, k) => draw(plots[k], figure));
  return {
    element: h("div.pair", plots),
    update: (next) => charts(next).forEach((figure, k) => updates[k](figure)),
  };
}
