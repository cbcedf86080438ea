// Limits in the chooser's words, and how a choice stands to them.

import { h } from "../dom.js";
import { interval, percent } from "../format.js";
import { formatOf, titleOf } from "../metrics.js";
import { table } from "../widgets.js";
import { VERDICTS } from "../words.js";

const NAMES = {
  precision: (label) => `“${label}” right when predicted`,
  predicted_share: (label) => `Predicted as “${label}”`,
  recall: (label) => `“${label}” found`,
};
const SIDES = { min: "at least", max: "at most", max_gap: "a gap between groups of at most" };

const ABOUT_VERDICTS = `${VERDICTS.confirmed}: these rows alone show that the limit holds. ${VERDICTS.broken}: they show that it does not. ${VERDICTS.unsure}: they show neither, as is usual near a limit.`;

/** What a limit bounds, as `{name, format}`. */
export function subjectOf({ true: truth, predicted, objective, class: label }) {
  if (predicted != null) return { name: `“${truth}” taken for “${predicted}”`, format: percent };
  if (truth != null) return { name: `The error on “${truth}”`, format: percent };
  const name = label != null && NAMES[objective]?.(label);
  return { name: name || titleOf(objective, label ?? undefined), format: formatOf(objective) };
}

function describe(limit) {
  const { name, format } = subjectOf(limit);
  const bounds = Object.entries(SIDES)
    .filter(([side]) => limit[side] != null)
    .map(([side, words]) => `${words} ${format(limit[side])}`);
  return {
    text: `${name}: ${bounds.join(", ")}${limit.each_group ? " in each group" : ""}`,
    format,
  };
}

const inGroup = (group) => group != null && ` in “${group}”`;

/** `more(position)` adds to a limit's item. */
export function limitList(reports, more) {
  const items = reports.map(({ limit, value, bound, met, group }, position) => {
    const { text, format } = describe(limit);
    const margin = bound !== value && `, or ${format(bound)} with the margin`;
    const reached = h(
      "small",
      `${met ? "Reaches" : "The nearest is"} ${format(value)}`,
      inGroup(group),
      margin,
    );
    return h(
      met ? "li.met" : "li.unmet",
      h("span.sign", { role: "img", "aria-label": met ? "Met" : "Not met" }, met ? "✓" : "✕"),
      h("span", text, reached, more?.(position)),
    );
  });
  return items.length > 0 && h("ul.limits", items);
}

/** Each limit on rows that had no part in the choice, which `rowsName` names. */
export function verdictTable(reports, rowsName) {
  const rows = reports.map(({ limit, test, test_group: group, verdict }) => {
    const { text, format } = describe(limit);
    return [
      text,
      test && [format(test.value), inGroup(group), " ", h("small", interval(test, format))],
      verdict && h(`span.badge.${verdict}`, VERDICTS[verdict]),
    ];
  });
  return (
    rows.length > 0 && [table(["Limit", rowsName, "Verdict"], rows), h("p.hint", ABOUT_VERDICTS)]
  );
}
