// The wishes that can be made of a classifier: costs, limits and the mix of classes.

import { h } from "../dom.js";
import { field, pick, select } from "../fields.js";
import { LABELS } from "../labels.js";
import { card, table } from "../widgets.js";
import { amount, limitBox, withUnit } from "./amount.js";
import { matrixForm } from "./cells.js";
import { confidencePart } from "./confidence.js";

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
  const names = ["Class", "Right when predicted, at least", "Predicted for at most", LABELS.priors];
  const cells = rows.map(({ label, precision, share, prior }) => [
    String(label),
    ...[precision, share, prior].map((box) => withUnit(box, "%")),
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
    ["min_cost", "Lower the total cost"],
    ["farthest", "Treat the classes alike"],
  ]);
  const confidence = confidencePart();
  const boxes = [...matrix.boxes, ...perClass.boxes];
  let member;

  // A fixed point cannot bend to a limit.
  function oninput() {
    if (aim.value === "member") aim.value = "min_cost";
  }
  const more = h(
    "details.settings",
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
    "div.fields.settings",
    field("method", "Aim, within the limits", aim),
    confidence.element,
  );
  matrix.element.addEventListener("input", oninput);

  return {
    element: card("Which mistakes matter?", hint, matrix.element, settings, more),
    boxes,
    show: (choice) => matrix.show(choice.estimates.search),
    read() {
      const hasCosts = aim.value === "min_cost";
      matrix.mark(hasCosts);
      return {
        method: aim.value,
        member: aim.value === "member" ? member : undefined,
        costs: hasCosts ? matrix.costs() : undefined,
        priors: perClass.priors(),
        ...confidence.read(),
      };
    },
    restore(selection) {
      ({ member } = selection);
      picked.textContent = `Point ${member}, from the chart`;
      if (member == null) picked.remove();
      else aim.append(picked);
      pick(aim, member == null ? selection.method : "member");
      [matrix, perClass, confidence, ...boxes].forEach((part) => part.restore(selection));
      more.open ||= Boolean(selection.priors) || perClass.boxes.some(({ input }) => input.value);
    },
  };
}
