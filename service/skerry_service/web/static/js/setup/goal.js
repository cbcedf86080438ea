// What to search for: the kind of problem and, for a trade-off, its two objectives.

import { h } from "../dom.js";
import { field, option, options } from "../fields.js";
import { GOALS } from "../format.js";
import { LABELS } from "../words.js";

const ABOUT = {
  roc: "For a target of classes, when some mistakes are worse than others.",
  tradeoff: "For classes or a number: how much does a simpler model, or fewer columns, lose?",
  separability: "For a target of classes: which pairs can be told apart, whatever the costs?",
};
const QUICK_FAMILIES = ["mlr", "linear"];
const FAMILIES_FOR = { model_size: ["tree"], leaves: ["tree"], weight_norm: ["mlp"] };
export const MOST_LIKELY_CLASSES = 30;

export const isQuantity = (column, mostClasses = MOST_LIKELY_CLASSES) =>
  column.kind === "number" &&
  (column.distinct > mostClasses || !column.examples.every(Number.isInteger));

export function goalPart(knownObjectives) {
  const named = (name) => knownObjectives.find((each) => each.name === name);
  const optionsFor = (task) =>
    options(
      knownObjectives
        .filter((each) => each.task === task && each.in_tradeoff && !each.argument)
        .map(({ name, title }) => [name, title]),
    );
  const kinds = Object.keys(GOALS).map((value) =>
    h("input", { type: "radio", name: "kind", value }),
  );
  const forNumbers = h("optgroup", { label: "For a number" }, optionsFor("regression"));
  const error = h(
    "select",
    h("optgroup", { label: "For classes" }, optionsFor("classification")),
    forNumbers,
  );
  const complexity = h("select", optionsFor(null));
  const objectives = h(
    "div.fields",
    field("problem.objectives", "Error", error),
    field("problem.select_features", "Against", complexity),
  );
  const choices = h(
    "div.choices",
    kinds.map((input) => option(input, GOALS[input.value], ABOUT[input.value])),
  );
  const kind = () => kinds.find((input) => input.checked).value;
  const refresh = () => (objectives.hidden = kind() !== "tradeoff");
  const chosen = new Set();
  function onchange({ target }) {
    chosen.add(kinds).add(target);
    refresh();
  }

  return {
    element: h(
      "fieldset.stack",
      { "data-field": "problem", onchange },
      h("legend", LABELS["problem.kind"]),
      choices,
      objectives,
    ),
    restore({ kind: value, objectives: names }) {
      kinds.find((input) => input.value === value).checked = true;
      chosen.add(kinds);
      for (const control of [error, complexity]) {
        const own = [...control.options].find((each) => names.includes(each.value));
        if (!own) continue;
        own.selected = true;
        chosen.add(control);
      }
    },
    /** Sets whatever the user has not chosen. Scores are of classes, and so is a category. */
    suit(target, nColumns, hasScores) {
      const isNumber = isQuantity(target) && !hasScores;
      forNumbers.disabled = target.kind === "category";
      if (forNumbers.disabled && named(error.value).task === "regression") chosen.delete(error);
      if (!chosen.has(kinds)) kinds[isNumber ? 1 : 0].checked = true;
      if (!chosen.has(error)) error.value = isNumber ? "rmse" : "error_rate";
      if (!chosen.has(complexity)) complexity.value = nColumns > 3 ? "n_features" : "weight_norm";
      refresh();
    },
    /** Whether a family can be searched for this goal. */
    allows(family) {
      if (kind() !== "tradeoff") return family.tasks.includes("classification");
      const hasComplexity = named(complexity.value).needs_fit
        ? family.complexities.includes(complexity.value)
        : family.name !== "scores";
      return family.tasks.includes(named(error.value).task) && hasComplexity;
    },
    suggests: () => (kind() === "tradeoff" && FAMILIES_FOR[complexity.value]) || QUICK_FAMILIES,
    read() {
      if (kind() !== "tradeoff") return { kind: kind() };
      return {
        kind: kind(),
        objectives: [error.value, complexity.value],
        select_features: !named(complexity.value).needs_fit,
      };
    },
  };
}
