// The wishes that can be made of a trade-off: a rule or a clicked point, and limits.

import { h } from "../dom.js";
import { field, pick, select } from "../fields.js";
import { isShare, metric, titleOf } from "../metrics.js";
import { card } from "../widgets.js";
import { amount, limitBox } from "./amount.js";
import { frontCharts } from "./charts.js";
import { confidencePart } from "./confidence.js";

function limitOn(objective, direction) {
  const side = direction === "min" ? "max" : "min";
  const name = `${titleOf(objective)}, ${side === "max" ? "at most" : "at least"}`;
  const box = limitBox({ objective }, side, amount(isShare(objective) ? "percent" : "any", name));
  return { ...box, element: field(null, isShare(objective) ? `${name} (%)` : name, box.input) };
}

/** A comparison has a front for each family, so it has no points to click. */
export function objectivesForm({ id, result }, path, signal) {
  const isJob = path.startsWith("jobs/");
  const error = result.objectives.find((name) => metric(name)?.task) ?? result.objectives[0];
  const rules = [
    result.scores.validation && ["best_validation", "Best on validation rows"],
    ["knee", "The knee of the curve"],
    ["lexicographic", "Most accurate within my limits"],
    isJob && ["member", "A point of my own"],
  ].filter(Boolean);
  const method = select(rules);
  const member = amount("whole", "Point number");
  member.input.addEventListener("input", () => (method.value = "member"));
  const boxes = result.objectives.map((name, k) => limitOn(name, result.directions[k]));
  const confidence = confidencePart();
  confidence.element.hidden = !result.objectives.some(isShare); // other limits have no margin
  const fields = [
    field("method", "Choose", method),
    isJob && field("member", "Point number", member.input),
    [...boxes, confidence].map((part) => part.element),
  ];
  function onPick(number) {
    member.set(number);
    member.input.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const charts = frontCharts(signal, isJob ? onPick : null);
  if (isJob) charts.show({ job: id });
  const moved = h(
    "p.hint",
    { hidden: true },
    "This choice is not a point of the curve: its rule has been moved. The ring shows where it lands.",
  );
  const settings = h("div.settings", card("Which point?", null, h("div.fields", fields), moved));

  return {
    element: h("div.stack", settings, charts.element),
    boxes,
    show(choice) {
      member.input.placeholder = choice.member ?? "";
      if (method.value !== "member") member.set(null);
      moved.hidden = choice.member != null || choice.ensemble != null;
      charts.show(choice);
    },
    read: () => ({
      method: method.value,
      member:
        method.value === "member" ? (member.get() ?? Number(member.input.placeholder)) : undefined,
      priorities: method.value === "lexicographic" ? [{ objective: error }] : undefined,
      limits: boxes.flatMap((box) => box.limits()),
      ...confidence.read(),
    }),
    restore(selection) {
      pick(method, selection.member == null ? selection.method : "member");
      member.set(selection.member);
      [...boxes, confidence].forEach((part) => part.restore(selection));
    },
  };
}
