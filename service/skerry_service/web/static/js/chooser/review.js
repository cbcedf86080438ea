// A decision beside the classes: sending a case to a person, or to another model.

import { h } from "../dom.js";
import { columnSelect, field, option, pick } from "../fields.js";
import { LABELS } from "../words.js";
import { amount, limitBox } from "./amount.js";

const USUAL_COST = 0.2;

export function reviewPart(classes, columns) {
  const usualName = classes.some((label) => /^review$/i.test(label)) ? "to a person" : "review";
  const subject = { objective: "predicted_share", class: usualName };
  const switched = h("input", { type: "checkbox" });
  const answer = columnSelect(
    columns.filter(({ kind, examples }) => kind !== "number" || examples.every(Number.isInteger)),
    "No column: it is not scored",
  );
  const cost = amount("cost", "The cost of a review", { placeholder: USUAL_COST });
  const limits = [
    [subject, "Reviewed, at most", "Of all cases."],
    [{ objective: "error_rate" }, "Cases wrong, at most", "Of all cases, by their final answer."],
    [{ objective: "selective_error" }, "Wrong among those answered, at most"],
  ].map(([figure, name, hint]) => {
    const box = limitBox(figure, "max", amount("percent", name));
    return { ...box, element: field(null, `${name} (%)`, box.input, hint) };
  });
  const fields = h(
    "div.fields.halves",
    field(
      "actions",
      "The second opinion is in",
      answer,
      "The reviewer's or a larger model's class for each row.",
    ),
    field(null, "The cost of a review", cost.input, "Beside 1 for a mistake."),
    limits.map((box) => box.element),
  );
  const about =
    "Or to a larger model. Without its answers, such a case is neither right nor a mistake.";
  const isOn = () => switched.checked;

  return {
    title: "A review queue, or a second opinion",
    body: [option(switched, LABELS.actions, about), fields],
    boxes: limits,
    isOn,
    name: () => subject.class,
    limits: () => (isOn() ? limits.flatMap((box) => box.limits()) : []),
    read() {
      fields.hidden = !isOn();
      if (!isOn()) return {};
      const price = cost.get() ?? USUAL_COST;
      return {
        actions: { [subject.class]: answer.value ? { answer: answer.value, cost: price } : price },
      };
    },
    restore(selection) {
      const [name, action] = Object.entries(selection.actions ?? {})[0] ?? [];
      const price = action?.answer ? (action.cost ?? 0) : action;
      switched.checked = name !== undefined;
      subject.class = name ?? usualName;
      pick(answer, action?.answer);
      cost.set(typeof price === "number" ? price : null);
      limits.forEach((box) => box.restore(selection));
      return isOn();
    },
  };
}
