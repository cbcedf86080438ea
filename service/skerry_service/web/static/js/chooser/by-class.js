// Limits on each class's precision and share, and the mix of classes in use.

import { h } from "../dom.js";
import { LABELS } from "../words.js";
import { table } from "../widgets.js";
import { amount, limitBox, withUnit } from "./amount.js";

export function byClassPart(classes) {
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
  const boxes = rows.flatMap(({ precision, share }) => [precision, share]);
  const hint = "Fill in the last column if the classes will be mixed otherwise than in your table.";
  return {
    title: "Precision, workload and the mix of classes",
    body: [h("p.hint", hint), table(names, cells)],
    boxes,
    limits: () => boxes.flatMap((box) => box.limits()),
    read() {
      const shares = rows.map(({ label, prior }) => [label, prior.get()]);
      return { priors: Object.fromEntries(shares.filter(([, share]) => share !== undefined)) };
    },
    restore(selection) {
      const shares = new Map(Object.entries(selection.priors ?? {}));
      rows.forEach(({ label, prior }) => prior.set(shares.get(String(label))));
      boxes.forEach((box) => box.restore(selection));
      return shares.size > 0 || boxes.some(({ input }) => input.value);
    },
  };
}
