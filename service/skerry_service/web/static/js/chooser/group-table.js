// A split's figures for each group.

import { h } from "../dom.js";
import { count, percent } from "../format.js";
import { estimateText, table } from "../widgets.js";
import { subjectOf } from "./limits.js";

const MOST_CLASSES_LISTED = 3;

function estimateOf(figure, report, { classes, actions }) {
  const position = (label) =>
    [...classes, ...actions].findIndex((each) => String(each) === String(label));
  if (figure.predicted != null)
    return report.rates[position(figure.true)]?.[position(figure.predicted)];
  if (figure.objective === "recall")
    return report.rates[position(figure.class)]?.[position(figure.class)];
  return report.figures[[figure.objective, figure.class].filter((part) => part != null).join(":")];
}

/** Beside the error, the share found of a few classes, each action, and whatever is limited. */
export function groupTable({ groups }, choice) {
  const { classes, actions, selection } = choice;
  if (!groups || !classes) return null;
  const figures = [
    ...(classes.length > MOST_CLASSES_LISTED ? [] : classes).map((label) => ({
      objective: "recall",
      class: label,
    })),
    ...actions.map((action) => ({ objective: "predicted_share", class: action })),
    ...selection.limits,
  ].filter((figure) => estimateOf(figure, groups[0], choice));
  const columns = new Map(figures.map((figure) => [subjectOf(figure).name, figure]));
  const rows = groups.map((group) => [
    h("b", group.group),
    count(group.rows),
    estimateText(group.error_rate, percent),
    ...[...columns.values()].map((figure) =>
      estimateText(estimateOf(figure, group, choice), subjectOf(figure).format),
    ),
  ]);
  return h(
    "div.by-group",
    table(
      [
        [selection.by]
          .flat()
          .map((each) => each.column ?? each)
          .join(", "),
        "Rows",
        "Cases wrong",
        ...columns.keys(),
      ],
      rows,
    ),
  );
}
