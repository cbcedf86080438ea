// Limits on each class's precision and share, and the mix of classes in use.

import { h } from "../dom.js";
import { LABELS } from "../words.js";
import { table } from "../widgets.js";
import { amount, limitBox, withUnit } from "./amount.js";
import { areMany } from "./class-table.js";

/** For many classes the precisions are in the main table, and `eachClass` is above it. */
export function byClassPart(classes, eachClass) {
  const isWhole = !areMany(classes);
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
    ...(isWhole ? ["Right when predicted, at least"] : []),
    "Predicted for at most",
    LABELS.priors,
  ];
  const cells = rows.map(({ label, precision, share, prior }) => [
    String(label),
    ...[isWhole && precision, share, prior].filter(Boolean).map((box) => withUnit(box, "%")),
  ]);
  const boxes = [
    ...eachClass.boxes,
    ...rows.flatMap(({ precision, share }) => (isWhole ? [precision, share] : [share])),
  ];
  const hint = "Fill in the last column if the classes will be mixed otherwise than in your table.";
  return {
    title: `${isWhole ? "Precision, workload" : "Workload"} and the mix of classes`,
    body: [isWhole && eachClass.element, h("p.hint", hint), table(names, cells)],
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
      const inFold = isWhole ? boxes : boxes.slice(eachClass.boxes.length);
      return shares.size > 0 || inFold.some(({ input }) => input.value);
    },
  };
}
