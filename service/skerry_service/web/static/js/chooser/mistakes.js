// The wishes that can be made of a classifier: costs, limits and the mix of classes.

import { h } from "../dom.js";
import { field, select } from "../fields.js";
import { card, table } from "../widgets.js";
import { amount, limitBox } from "./amount.js";
import { matrixForm } from "./cells.js";

const CONFIDENCES = [
  ["0.99", "99% sure"],
  ["0.95", "95% sure"],
  ["0.8", "80% sure"],
  ["", "As estimated, with no margin"],
];

function byClass(classes) {
  const rows = classes.map((label) => ({
    label,
    precision: limitBox(
      { objective: "precision", class: label },
      "min",
      amount("percent", `The precision of “${label}”`),
    ),
    share: limitBox(
      { objective: "predicted_share", class: label },
      "max",
      amount("percent", `The share predicted as “${label}”`),
    ),
    prior: amount("percent", `The share of “${label}” in use`),
  }));
  const names = [
    "Class",
    "Right when predicted, at least",
    "Predicted for at most",
    "Share of cases in use",
  ];
  const cells = rows.map(({ label, precision, share, prior }) => [
    String(label),
    ...[precision, share, prior].map(({ input }) => h("span.unit", input, "%")),
  ]);
  return {
    element: table(names, cells),
    boxes: rows.flatMap(({ precision, share }) => [precision, share]),
    priors() {
      const given = rows
        .filter(({ prior }) => prior.get() !== undefined)
        .map(({ label, prior }) => [label, prior.get()]);
      return given.length ? Object.fromEntries(given) : undefined;
    },
    restore: ({ priors = {} }) =>
      rows.forEach(({ label, prior }) =>
        prior.set(new Map(Object.entries(priors)).get(String(label))),
      ),
  };
}

export function mistakesForm(classes) {
  const matrix = matrixForm(classes);
  const perClass = byClass(classes);
  const picked = h("option", { value: "member" });
  const aim = select([
    ["farthest", "Treat the classes alike"],
    ["min_cost", "Lower the total cost"],
  ]);
  const confidence = select(CONFIDENCES);
  const boxes = [...matrix.boxes, ...perClass.boxes];
  let member;

  // A cost means nothing to the other aims, and a fixed point cannot bend to a limit.
  function oninput({ target }) {
    if (matrix.isCost(target)) aim.value = "min_cost";
    else if (aim.value === "member") aim.value = "farthest";
  }
  const more = h(
    "details",
    h("summary", "Precision, workload and the mix of classes"),
    h(
      "p.hint",
      "Fill in the last column if the classes will be mixed otherwise than in your table.",
    ),
    perClass.element,
  );
  const hint =
    "Each row shows where the cases of one class end up, with 95% intervals. Click any cell and type the most that you can accept, or what one such mistake costs.";
  const settings = h(
    "div.fields",
    field("method", "Aim, within the limits", aim),
    field("confidence", "How sure a limit must be", confidence),
  );
  matrix.element.addEventListener("input", oninput);

  return {
    element: card("Which mistakes matter?", hint, matrix.element, settings, more),
    boxes,
    show: (choice) => matrix.show(choice.estimates.search),
    read() {
      matrix.mark();
      const costs = matrix.costs();
      matrix.element.classList.toggle("costs-unused", aim.value !== "min_cost");
      return {
        method: aim.value,
        member: aim.value === "member" ? member : undefined,
        costs: aim.value === "min_cost" && Object.keys(costs).length ? costs : undefined,
        priors: perClass.priors(),
        confidence: confidence.value === "0.95" ? undefined : Number(confidence.value) || null,
      };
    },
    restore(selection) {
      ({ member } = selection);
      picked.textContent = `Point ${member}, from the chart`;
      if (member == null) picked.remove();
      else aim.append(picked);
      aim.value = member == null ? (selection.method ?? "farthest") : "member";
      confidence.value = selection.confidence === undefined ? "0.95" : (selection.confidence ?? "");
      [matrix, perClass, ...boxes].forEach((part) => part.restore(selection));
      more.open ||= Boolean(selection.priors) || perClass.boxes.some(({ input }) => input.value);
    },
  };
}
