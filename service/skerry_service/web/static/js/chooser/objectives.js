// The wishes that can be made of a trade-off: a rule or a clicked point, and limits.

import { h } from "../dom.js";
import { field } from "../fields.js";
import { metric } from "../metrics.js";
import { card } from "../widgets.js";
import { amount, limitField } from "./amount.js";
import { frontCharts } from "./charts.js";
import { confidencePart } from "./confidence.js";
import { figureSelect } from "./figure-select.js";
import { sidesPart, SIGNED } from "./sides.js";

const MOVED = "This choice is not a point of the curve. The ring shows where it lands.";

/** The ways to choose, for `figureSelect`. Those of a regression that take costs come first. */
function rulesFor({ classes, objectives, scores }, member) {
  const error = objectives.find((name) => metric(name)?.task) ?? objectives[0];
  const least = (objective) => () => ({ method: "aim", aim: { objective } });
  return [
    !classes && ["As my costs and limits imply", () => ({})],
    !classes && ["The lowest cost", () => ({ method: "min_cost" })],
    !classes && ["The least excess", least("mean_over")],
    !classes && ["The least shortfall", least("mean_under")],
    scores.validation && ["Best on validation rows", () => ({ method: "best_validation" })],
    ["The knee of the curve", () => ({ method: "knee" })],
    [
      "Most accurate within my limits",
      () => ({ method: "lexicographic", priorities: [{ objective: error }] }),
    ],
    member && [
      "A point of my own",
      () => ({ method: "member", member: member.get() ?? Number(member.input.placeholder) }),
    ],
  ].filter(Boolean);
}

/** A comparison has a front for each family, so it has no points to click. */
export function objectivesForm({ id, result }, columns, { isJob, itself, signal }) {
  const member = amount("whole", "Point number");
  const rule = figureSelect(rulesFor(result, isJob && member));
  member.input.addEventListener(
    "input",
    () => (rule.element.selectedIndex = rule.element.length - 1),
  );
  const sides = result.classes ? null : sidesPart(columns);
  const boxes = result.objectives.flatMap((name, k) =>
    SIGNED.includes(name) ? [] : limitField(name, result.directions[k]),
  );
  const confidence = confidencePart();
  const fields = [
    field("method", "Choose", rule.element),
    isJob && field("member", "Point number", member.input),
    [...boxes, confidence].map((part) => part.element),
  ];
  function onPick(number) {
    member.set(number);
    member.input.dispatchEvent(new Event("input", { bubbles: true }));
  }
  const charts = frontCharts(signal, isJob ? onPick : null);
  if (isJob) charts.show({ job: id });
  const moved = h("p.hint", { hidden: true }, MOVED);

  return {
    element: h(
      "div.stack",
      sides?.element,
      h("div.settings", card("Which point?", null, h("div.fields.halves", fields), moved)),
      h("div.beside", charts.element, card("The model itself", null, itself)),
    ),
    boxes: [...boxes, ...(sides?.boxes ?? [])],
    show(choice) {
      member.input.placeholder = choice.member ?? "";
      if (rule.get().method !== "member") member.set(null);
      moved.hidden = choice.member != null || choice.ensemble != null;
      charts.show(choice);
      sides?.show(choice);
    },
    read() {
      const wanted = rule.get();
      return {
        ...wanted,
        ...sides?.read([undefined, "min_cost", "aim"].includes(wanted.method)),
        limits: [...(sides?.limits() ?? []), ...boxes.flatMap((box) => box.limits())],
        ...confidence.read(),
      };
    },
    restore(selection) {
      const { method, aim, priorities } = selection;
      member.set(selection.member);
      rule.set({ method, aim, priorities, member: selection.member });
      [...boxes, confidence, sides].forEach((part) => part?.restore(selection));
    },
  };
}
