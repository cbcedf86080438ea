// Why nothing qualifies, in the page's own terms, and the nearest that can be had.

import { h } from "../dom.js";
import { count } from "../format.js";
import { LABELS } from "../words.js";
import { problemNote } from "../states.js";
import { limitList } from "./limits.js";
import { asWritten } from "./selection.js";

function shortage({ class: label, group, rows, needed }) {
  if (needed == null) return "No number of rows can show that something never happens.";
  const names = [label, group].filter((name) => name != null).map((name) => `“${name}”`);
  const subject = names.join(" in ") || "The search";
  return `${subject} has ${count(rows)} rows, and being that sure of its limit takes ${count(needed)}, even with no mistakes.`;
}

/** What the chooser's own boxes can do about it. */
function looser({ limits, met_with_rule_by_group: isMetByGroup }) {
  const hasMargin = limits.some(({ value, bound }) => value !== bound);
  const cure = hasMargin ? "Loosen a limit, or ask to be less sure." : "Loosen a limit.";
  return isMetByGroup
    ? `${cure} “${LABELS.rule_by_group}” would meet them, where that is lawful.`
    : cure;
}

/**
 * `context` is that of a `limits_unmet` error, and `more` is `limitList`'s.
 * `offer(selection)` gives a button for the nearest selection that can be met.
 */
export function unmetLimits(context, selection, { offer, more, cure = looser(context) }) {
  const { limits, too_few_rows: shortages, never_predicts: never } = context;
  const nothing = context.is_certain
    ? "Nothing meets these limits"
    : "Nothing was found that meets these limits";
  const title = selection.method === "member" ? "This point misses a limit" : nothing;
  return [
    problemNote({ title, detail: [...new Set(shortages.map(shortage)), cure].join(" ") }),
    limitList(limits, more),
    never.length > 0 &&
      h("p.note.warning", `The nearest point never predicts “${never.join("”, “")}”.`),
    context.nearest_limits && offer(asWritten({ ...selection, limits: context.nearest_limits })),
  ];
}
