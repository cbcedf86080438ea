// What to make best within the limits.

import { namedField } from "../fields.js";
import { figureSelect } from "./figure-select.js";

const BY_CLASS = [
  ["f1", (label) => `Raise the F1 of “${label}”`],
  ["recall", (label) => `Find the most of “${label}”`],
  ["precision", (label) => `Be right most often about “${label}”`],
];

export function aimPart(classes, review) {
  let member;
  const aim = (objective, label) => ({ method: "aim", aim: { objective, class: label } });
  const isPlain = () => !review.isOn();
  const choice = figureSelect([
    ["Lower the total cost", () => ({ method: "min_cost" })],
    ["Treat the classes alike", () => ({ method: "farthest" }), isPlain],
    [
      "The point from the chart",
      () => ({ method: "member", member }),
      () => member != null && isPlain(),
    ],
    ["Get the fewest cases wrong", () => aim("error_rate")],
    ["Send the fewest to review", () => aim("predicted_share", review.name()), review.isOn],
    ["Get the fewest wrong of those not reviewed", () => aim("selective_error"), review.isOn],
    ["Raise the mean F1 of the classes", () => aim("macro_f1")],
    ["Raise the Matthews correlation", () => aim("mcc")],
    ...BY_CLASS.flatMap(([name, text]) =>
      classes.map((label) => [text(label), () => aim(name, label)]),
    ),
  ]);
  return {
    element: namedField("aim", choice.element),
    read: choice.get,
    /** A fixed point cannot bend to a limit. */
    leavePoint: () => (member = undefined),
    restore(selection) {
      ({ member } = selection);
      choice.set({ method: selection.method, aim: selection.aim, member });
    },
  };
}
