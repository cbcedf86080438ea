// A decision beside the classes: sending a case to a person.

import { h } from "../dom.js";
import { field, option } from "../fields.js";
import { LABELS } from "../words.js";
import { amount, limitBox } from "./amount.js";

const USUAL_COST = 0.2;

export function reviewPart(classes) {
  const usualName = classes.some((label) => /^review$/i.test(label)) ? "to a person" : "review";
  const subject = { objective: "predicted_share", class: usualName };
  const switched = h("input", { type: "checkbox" });
  const cost = amount("cost", "The cost of a review", { placeholder: USUAL_COST });
  const cap = limitBox(subject, "max", amount("percent", "Reviewed, at most"));
  const fields = h(
    "div.fields",
    field("actions", "The cost of a review", cost.input, "In the units of the matrix's costs."),
    field(null, "Reviewed, at most (%)", cap.input, "Of all cases."),
  );
  const about = "The matrix gains a column. A reviewed case is neither right nor a mistake.";
  const isOn = () => switched.checked;

  return {
    title: "A review queue",
    body: [option(switched, LABELS.actions, about), fields],
    boxes: [cap],
    isOn,
    name: () => subject.class,
    limits: () => (isOn() ? cap.limits() : []),
    read() {
      fields.hidden = !isOn();
      return isOn() ? { actions: { [subject.class]: cost.get() ?? USUAL_COST } } : {};
    },
    restore(selection) {
      const [name, price] = Object.entries(selection.actions ?? {})[0] ?? [];
      switched.checked = name !== undefined;
      subject.class = name ?? usualName;
      cost.set(typeof price === "number" ? price : null);
      cap.restore(selection);
      return isOn();
    },
  };
}
