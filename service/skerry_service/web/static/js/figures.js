// The server's figures as cards. Plotly is large, so it is fetched only when a view needs it.

import { get, Problem } from "./api.js";
import { h } from "./dom.js";
import { draw } from "./draw.js";
import { namesInFull } from "./names.js";

let plotly;

export function loadPlotly() {
  plotly ??= new Promise((onload, reject) => {
    function onerror() {
      plotly = null;
      reject(
        new Problem({
          title: "The charts did not load",
          detail: "Check that the server is running.",
        }),
      );
    }
    document.head.append(h("script", { src: "static/plotly.min.js", onload, onerror }));
  });
  return plotly;
}

export async function fetchFigures(path, signal) {
  const [figures] = await Promise.all([get(`${path}/figures`, signal), loadPlotly()]);
  return figures;
}

export function figureCard({ name, title, caption, figure, names }, onPick) {
  const plot = h("div.plot", { role: "img", "aria-label": title, "data-figure": name });
  const update = draw(plot, figure, { onPick, isLazy: true });
  const hint = h("p.hint", caption, onPick && " Click a point to choose it.");
  const above = h("figcaption", h("h2", title), hint);
  return { element: h("figure.card", above, plot, namesInFull(Object.entries(names))), update };
}
