// How sure a limit must be.

import { h } from "../dom.js";
import { namedField, select } from "../fields.js";

const USUAL = 0.95;
const CHOICES = [
  ["0.99", "99% sure"],
  ["0.95", "95% sure"],
  ["0.8", "80% sure"],
  ["", "As estimated, with no margin"],
];

export function confidencePart() {
  const choice = select(CHOICES);
  return {
    element: namedField("confidence", choice),
    read: () => ({ confidence: Number(choice.value) || null }),
    restore({ confidence = USUAL }) {
      const value = String(confidence ?? "");
      if (![...choice.options].some((option) => option.value === value))
        choice.prepend(
          h("option", { value }, `${Number((confidence * 100).toPrecision(12))}% sure`),
        );
      choice.value = value;
    },
  };
}
