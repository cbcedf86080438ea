// A choice in a few lines: its headline figures.

import { h } from "../dom.js";
import { capital, interval, number, percent } from "../format.js";
import { formatOf, titleOf } from "../metrics.js";
import { tile } from "../widgets.js";

const MIXES_CLASSES = /^(precision|predicted_share|selective_error|f[\d.]+:|macro_f1|mcc)/;

const total = (numbers) => numbers.reduce((sum, each) => sum + each, 0);

/** The share of the rows themselves that are wrong, whatever their weights or the classes' shares. */
function wrongAsCounted(confusion) {
  const wrong = confusion.map((counts, k) => total(counts.slice(0, confusion.length)) - counts[k]);
  return { value: total(wrong) / total(confusion.flat()) };
}

/** `[name, estimate, format]` for what sums up a split. A matrix shows the rates themselves. */
export function headlines(report, { selection: { aim }, actions }) {
  const basis = [report.weighted && "weighted", report.reweighted && "at your class shares"]
    .filter(Boolean)
    .map((words) => `, ${words}`)
    .join("");
  const aimed = [aim?.objective, aim?.class].filter((part) => part != null).join(":");
  const shares = actions.map((action) => `predicted_share:${action}`);
  const named = Object.entries({
    ...report.objectives,
    ...Object.fromEntries(
      ["under_share", "over_share"].map((name) => [
        name,
        report.figures[name] ?? report.objectives[name],
      ]),
    ),
    [aimed]: report.figures[aimed] ?? report.objectives[aimed],
  }).filter(([name]) => !/^(rate:|auc:|error_rate$)/.test(name) && !shares.includes(name));
  const title = (name) => titleOf(name) + (MIXES_CLASSES.test(name) ? basis : "");
  return [
    [`Cases wrong${basis}`, report.error_rate ?? report.objectives.error_rate, percent],
    basis &&
      report.confusion && ["Wrong among these rows", wrongAsCounted(report.confusion), percent],
    ...actions.map((action, k) => [
      `Sent to “${action}”${basis}`,
      report.figures[shares[k]],
      percent,
    ]),
    [`Cost of a case${basis}`, report.cost, number],
    ...named.map(([name, estimate]) => [title(name), estimate, formatOf(name)]),
  ].filter((line) => line?.[1]);
}

export const reportTiles = (report, choice) =>
  h(
    "dl.tiles.plain",
    headlines(report, choice).map(([name, estimate, format]) =>
      tile(name, format(estimate.value), interval(estimate, format)),
    ),
  );

export function headlineTiles(choice) {
  const splits = Object.entries(choice.estimates);
  return splits.map(([split, report]) => [
    splits.length > 1 && h("h3", `${capital(split)} rows`),
    reportTiles(report, choice),
  ]);
}
