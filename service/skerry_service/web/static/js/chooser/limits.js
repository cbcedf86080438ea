// Limits in the chooser's words, and how a choice stands to them.

import { h } from "../dom.js";
import { interval, percent } from "../format.js";
import { formatOf, titleOf } from "../metrics.js";
import { table } from "../widgets.js";
import { LIMITED, LIMITED_IN_EACH_CLASS, NO_VERDICT, SIDES, VERDICTS } from "../words.js";

const ABOUT_VERDICTS = `${VERDICTS.confirmed}: these rows alone show that the limit holds. ${VERDICTS.broken}: they show that it does not. ${VERDICTS.unsure}: they show neither, as is usual near a limit.`;

const named = (kind, ...labels) => LIMITED[kind]?.replace(/{}/g, () => labels.shift());

/** What a limit bounds, as `{name, format}`. */
export function subjectOf({ true: truth, predicted, objective, class: label, each_class: isEach }) {
  if (isEach)
    return {
      name: LIMITED_IN_EACH_CLASS[objective] ?? `${titleOf(objective)} of each class`,
      format: formatOf(objective),
    };
  if (predicted != null) return { name: named("rate", truth, predicted), format: percent };
  if (truth != null) return { name: named("error", truth), format: percent };
  const name = label != null && named(objective, label);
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

/** Of a limit on each class or in each group, the one that is nearest to it. */
const where = (label, group) => [
  label != null && ` for “${label}”`,
  group != null && ` in “${group}”`,
];

/** `more(position)` adds to a limit's item. */
export function limitList(reports, more) {
  const items = reports.map(({ limit, value, bound, met, group, class: label }, position) => {
    const { text, format } = describe(limit);
    const margin = bound !== value && `, or ${format(bound)} with the margin`;
    const reached =
      value != null &&
      h(
        "small",
        `${met ? "Reaches" : "The nearest is"} ${format(value)}`,
        where(label, group),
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
  const rows = reports.map(
    ({ limit, test, test_group: group, test_class: label, verdict, is_fact: isFact }) => {
      const { text, format } = describe(limit);
      return [
        text,
        test && [format(test.value), where(label, group), " ", h("small", interval(test, format))],
        verdict
          ? h(`span.badge.${verdict}`, VERDICTS[verdict])
          : h("small", NO_VERDICT[isFact ? "fact" : "unchecked"]),
      ];
    },
  );
  return (
    rows.length > 0 && [table(["Limit", rowsName, "Verdict"], rows), h("p.hint", ABOUT_VERDICTS)]
  );
}
