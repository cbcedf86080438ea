// Limits that every class must meet.

import { h } from "../dom.js";
import { field } from "../fields.js";
import { amount, limitBox } from "./amount.js";

const WISHES = [
  [
    "precision",
    "Each class right when given, at least",
    "A class is never given unless the rows show that.",
  ],
  ["recall", "Each class found, at least"],
];

export function eachClassPart() {
  const boxes = WISHES.map(([objective, name]) =>
    limitBox({ objective, each_class: true }, "min", amount("percent", name)),
  );
  const fields = WISHES.map(([, name, hint], k) =>
    field(null, `${name} (%)`, boxes[k].input, hint),
  );
  return { element: h("div.fields.halves.settings", fields), boxes };
}
