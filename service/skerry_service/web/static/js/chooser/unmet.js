// Why nothing qualifies, in the page's own terms, and the nearest that can be had.

import { h } from "../dom.js";
import { count } from "../format.js";
import { problemNote } from "../states.js";
import { limitList } from "./summary.js";

function shortage({ class: label, rows, needed }) {
  if (needed == null) return "No number of rows can show that something never happens.";
  const subject = label == null ? "The search" : `“${label}”`;
  return `${subject} has ${count(rows)} rows, and being that sure of its limit takes ${count(needed)}, even with no mistakes.`;
}

/** A missed limit moved to what was reached, rounded outwards to four digits. */
function loosened({ limit, bound, met }) {
  if (met || bound == null) return limit;
  const step = 10 ** (Math.floor(Math.log10(Math.abs(bound) || 1)) - 3);
  if (limit.max != null) return { ...limit, max: Math.ceil(bound / step) * step };
  return { ...limit, min: Math.floor(bound / step) * step };
}

/** `context` is that of a `limits_unmet` error. `retry` takes a selection. */
export function unmetLimits({ limits, too_few_rows: shortages }, selection, retry) {
  const hasMargin = limits.some(({ value, bound }) => value !== bound);
  const cure = hasMargin ? "Loosen a limit, or ask to be less sure." : "Loosen a limit.";
  const title =
    selection.method === "member" ? "This point misses a limit" : "Nothing meets these limits";
  const onclick = () => retry({ ...selection, limits: limits.map(loosened) });
  return [
    problemNote({ title, detail: [...new Set(shortages.map(shortage)), cure].join(" ") }),
    limitList(limits),
    h("button", { onclick }, "Use the nearest limits"),
  ];
}
