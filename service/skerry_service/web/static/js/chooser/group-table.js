// A split's figures for each group.

import { h } from "../dom.js";
import { count } from "../format.js";
import { estimateText, table } from "../widgets.js";
import { subjectOf } from "./limits.js";

const MOST_CLASSES_LISTED = 3;

function estimateOf(figure, report, { classes, actions }) {
  const position = (label) =>
    [...(classes ?? []), ...actions].findIndex((each) => String(each) === String(label));
  if (figure.predicted != null)
    return report.rates?.[position(figure.true)]?.[position(figure.predicted)];
  if (figure.objective === "recall")
    return report.rates?.[position(figure.class)]?.[position(figure.class)];
  const name = [figure.objective, figure.class].filter((part) => part != null).join(":");
  const { error_rate, cost, objectives, figures } = report;
  return { error_rate, cost, ...objectives, ...figures }[name];
}

const usualFigures = (classes) =>
  classes
    ? [
        { objective: "error_rate" },
        ...(classes.length > MOST_CLASSES_LISTED ? [] : classes).map((label) => ({
          objective: "recall",
          class: label,
        })),
      ]
    : ["under_share", "mean_under", "mean_over"].map((objective) => ({ objective }));

/** The usual figures, the share of each action, and whatever is limited. */
export function groupTable({ groups }, choice) {
  const { classes, actions, selection } = choice;
  if (!groups) return null;
  const figures = [
    ...usualFigures(classes),
    ...actions.map((action) => ({ objective: "predicted_share", class: action })),
    ...selection.limits,
  ].filter((figure) => estimateOf(figure, groups[0], choice));
  const columns = new Map(figures.map((figure) => [subjectOf(figure).name, figure]));
  const rows = groups.map((group) => [
    h("b", group.group),
    count(group.rows),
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
        ...columns.keys(),
      ],
      rows,
    ),
  );
}
