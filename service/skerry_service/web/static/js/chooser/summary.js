// A choice in a few lines: its headline figures, and how it stands to its limits.

import { h } from "../dom.js";
import { capital, interval, number, percent } from "../format.js";
import { formatOf, titleOf } from "../metrics.js";
import { tile } from "../widgets.js";

const REWEIGHTED = /^(precision|predicted_share)/;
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
    name: share ? share(limit.class) : titleOf(limit.objective, limit.class ?? undefined),
    isMax,
    stated,
    format: formatOf(limit.objective),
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

const total = (numbers) => numbers.reduce((sum, each) => sum + each, 0);

/** The share of the rows themselves that are wrong, whatever the classes' shares in use. */
function wrongAsCounted(confusion) {
  const wrong = confusion.map((counts, k) => total(counts.slice(0, confusion.length)) - counts[k]);
  return { value: total(wrong) / total(confusion.flat()) };
}

/** `[name, estimate, format]` for what sums up a split. A matrix shows the rates themselves. */
export function headlines(report, { priors }) {
  const mix = priors && Object.keys(priors).length ? ", at your class shares" : "";
  const named = Object.entries(report.objectives).filter(
    ([name]) => !/^(rate:|auc:|error_rate$)/.test(name),
  );
  const title = (name) => titleOf(name) + (REWEIGHTED.test(name) ? mix : "");
  return [
    [`Cases wrong${mix}`, report.error_rate ?? report.objectives.error_rate, percent],
    mix && ["Wrong among these rows", wrongAsCounted(report.confusion), percent],
    [`Cost of a case${mix}`, report.cost, number],
    ...named.map(([name, estimate]) => [title(name), estimate, formatOf(name)]),
  ].filter((line) => line[1]);
}

export function headlineTiles({ estimates, selection }) {
  const splits = Object.entries(estimates);
  return splits.map(([split, report]) => [
    splits.length > 1 && h("h3", `${capital(split)} rows`),
    h(
      "dl.tiles.plain",
      headlines(report, selection).map(([name, estimate, format]) =>
        tile(name, format(estimate.value), interval(estimate, format)),
      ),
    ),
  ]);
}
