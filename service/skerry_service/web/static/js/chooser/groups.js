// Groups of rows: which column makes them, and the limits that concern them.

import { h } from "../dom.js";
import { columnSelect, field, namedField, option, pick } from "../fields.js";
import { LABELS } from "../words.js";
import { amount } from "./amount.js";
import { figureSelect } from "./figure-select.js";

function cutsBox() {
  const input = h("input", {
    placeholder: "as 25, 60",
    "data-fault":
      "Cuts are rising numbers with a comma and a space between them, as 2.5, 60, 1500.",
  });
  return {
    input,
    get() {
      // A comma between digits could part two cuts, thousands or decimals, so it is no number.
      const cuts = input.value
        .trim()
        .split(/,(?:\s+|$)|;/)
        .filter(Boolean)
        .map(Number);
      const rises = cuts.every((cut, k) => Number.isFinite(cut) && !(cut <= cuts[k - 1]));
      input.ariaInvalid = rises ? null : "true";
      return cuts;
    },
  };
}

/** The shares of a classifier that groups can be kept alike in, for `figureSelect`. */
export function classGaps(classes, review) {
  const forClasses = (objective, text) =>
    classes.map((label) => [text(label), () => ({ objective, class: label })]);
  return [
    ...forClasses("recall", (label) => `“${label}” found`),
    ...forClasses("predicted_share", (label) => `Predicted as “${label}”`),
    ...forClasses("precision", (label) => `“${label}” right when predicted`),
    ["Cases wrong", () => ({ objective: "error_rate" })],
    ["Reviewed", () => ({ objective: "predicted_share", class: review.name() }), review.isOn],
  ];
}

function gapPart(gaps) {
  const figure = figureSelect(gaps);
  const box = amount("percent", "The largest gap");
  const isMine = (limit) => limit.max_gap != null;
  return {
    fields: [
      field(null, "Keep groups alike in", figure.element),
      field(null, "The largest gap (points of %)", box.input, "Between any two groups."),
    ],
    box: { ...box, isMine },
    limits() {
      const limit = { ...figure.get(), max_gap: box.get() };
      return limit.max_gap === undefined ? [] : [limit];
    },
    restore({ limits = [] }) {
      const { max_gap: gap, ...subject } = limits.find(isMine) ?? {};
      figure.set(subject);
      box.set(gap);
    },
  };
}

export function groupsPart(columns, gaps) {
  const column = columnSelect(
    columns.filter(({ kind }) => ["category", "number"].includes(kind)),
    "No column",
  );
  const cuts = cutsBox();
  const cutsField = field("by.cuts", "Cut into bands at", cuts.input, "Or each value is a group.");
  const gap = gapPart(gaps);
  const [inEach, byGroup] = [0, 1].map(() => h("input", { type: "checkbox" }));
  const further = h(
    "div.stack",
    h("div.fields", gap.fields),
    h(
      "div.choices",
      option(inEach, LABELS.each_group, "Otherwise they hold for all rows together."),
      option(byGroup, LABELS.rule_by_group, "Deciding by sex or age is unlawful in some uses."),
    ),
  );

  return {
    title: "Groups and fairness",
    body: [h("div.fields", namedField("by", column), cutsField), further],
    boxes: [gap.box],
    limits: () => (column.value ? gap.limits() : []),
    scoped: (limit) => ({ ...limit, each_group: Boolean(column.value) && inEach.checked }),
    read() {
      further.hidden = !column.value;
      cutsField.hidden = columns.find(({ name }) => name === column.value)?.kind !== "number";
      if (!column.value) return {};
      const at = cutsField.hidden ? [] : cuts.get();
      const by = at.length ? { column: column.value, cuts: at } : column.value;
      return { by, rule_by_group: byGroup.checked };
    },
    restore(selection) {
      const { by, limits = [] } = selection;
      pick(column, by?.column ?? by);
      cuts.input.value = by?.cuts?.join(", ") ?? "";
      inEach.checked = limits.some((limit) => limit.each_group);
      byGroup.checked = Boolean(selection.rule_by_group);
      gap.restore(selection);
      return Boolean(column.value);
    },
  };
}
