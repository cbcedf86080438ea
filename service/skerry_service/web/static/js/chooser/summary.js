// A choice in a few lines: its headline figures, and how it stands to its limits.

import { h } from "../dom.js";
import { capital, interval, number, percent } from "../format.js";
import { tile } from "../widgets.js";

const SHARES = {
  precision: (label) => `“${label}” right when predicted`,
  predicted_share: (label) => `Predicted as “${label}”`,
};

/** A limit as the chooser's boxes put it: a class's total error is shown as the share found. */
function describe(limit) {
  const isMax = limit.max != null;
  const stated = limit.max ?? limit.min;
  if (limit.true != null && limit.predicted == null) {
    return {
      name: `“${limit.true}” found`,
      isMax: !isMax,
      stated,
      format: (error) => percent(error == null ? null : 1 - error),
    };
  }
  if (limit.true != null)
    return {
      name: `“${limit.true}” taken for “${limit.predicted}”`,
      isMax,
      stated,
      format: percent,
    };
  const share = limit.class != null && SHARES[limit.objective];
  return {
    name: share ? share(limit.class) : limit.objective,
    isMax,
    stated,
    format: share ? percent : number,
  };
}

export function limitList(reports) {
  const items = reports.map(({ limit, value, bound, met }) => {
    const { name, isMax, stated, format } = describe(limit);
    const margin = bound !== value && `, or ${format(bound)} with the margin`;
    return h(
      met ? "li.met" : "li.unmet",
      h("span.sign", { role: "img", "aria-label": met ? "Met" : "Not met" }, met ? "✓" : "✕"),
      h(
        "span",
        `${name}: ${isMax ? "at most" : "at least"} ${format(stated)}`,
        h("small", `${met ? "Reaches" : "The nearest is"} ${format(value)}`, margin),
      ),
    );
  });
  return items.length > 0 && h("ul.limits", items);
}

/** `[name, estimate, format]` for what sums up a split. A matrix shows the rates themselves. */
export function headlines(report) {
  const named = Object.entries(report.objectives).filter(([name]) => !/^(rate|auc):/.test(name));
  return [
    !report.objectives.error_rate && ["Cases wrong", report.error_rate, percent],
    ["Cost of a case", report.cost, number],
    ...named.map(([name, estimate]) => [name, estimate, number]),
  ].filter((line) => line?.[1]);
}

export function headlineTiles(estimates) {
  const splits = Object.entries(estimates);
  return splits.map(([split, report]) => [
    splits.length > 1 && h("h3", `${capital(split)} rows`),
    h(
      "dl.tiles.plain",
      headlines(report).map(([name, estimate, format]) =>
        tile(name, format(estimate.value), interval(estimate, format)),
      ),
    ),
  ]);
}
