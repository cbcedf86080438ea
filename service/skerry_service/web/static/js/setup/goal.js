// What to search for: the kind of problem and, for a trade-off, its two objectives.

import { h } from "../dom.js";
import { field, option, options } from "../fields.js";
import { GOALS } from "../format.js";

const ABOUT = {
  roc: "For a target of classes, when some mistakes are worse than others.",
  tradeoff: "For classes or a number: how much does a simpler model, or fewer columns, lose?",
  separability: "For a target of classes: which pairs can be told apart, whatever the costs?",
};
const CLASS_ERRORS = [
  ["error_rate", "Share of rows wrong"],
  ["balanced_error", "Mean error of the classes"],
  ["log_loss", "Log loss"],
];
const NUMBER_ERRORS = [
  ["rmse", "Root mean squared error"],
  ["mae", "Mean absolute error"],
  ["max_error", "Largest error"],
];
const COMPLEXITIES = [
  ["n_features", "Number of columns used"],
  ["model_size", "Size of the model"],
  ["weight_norm", "Size of the weights"],
];
const QUICK_FAMILIES = ["mlr", "linear"];
const FAMILIES_FOR = { model_size: ["tree"], weight_norm: ["mlp"] };
const MOST_LIKELY_CLASSES = 30;

const isQuantity = (column) =>
  column.kind === "number" &&
  (column.distinct > MOST_LIKELY_CLASSES || !column.examples.every(Number.isInteger));

export function goalPart() {
  const kinds = Object.keys(GOALS).map((value) =>
    h("input", { type: "radio", name: "kind", value }),
  );
  const error = h(
    "select",
    h("optgroup", { label: "For classes" }, options(CLASS_ERRORS)),
    h("optgroup", { label: "For a number" }, options(NUMBER_ERRORS)),
  );
  const complexity = h("select", options(COMPLEXITIES));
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

  return {
    element: h(
      "fieldset.stack",
      { "data-field": "problem", onchange: refresh },
      h("legend", "Goal"),
      choices,
      objectives,
    ),
    suit(target, nColumns) {
      kinds[isQuantity(target) ? 1 : 0].checked = true;
      error.value = isQuantity(target) ? "rmse" : "error_rate";
      complexity.value = nColumns > 3 ? "n_features" : "weight_norm";
      refresh();
    },
    /** Whether a family can be searched for this goal. */
    allows(family) {
      if (kind() !== "tradeoff") return family.tasks.includes("classification");
      const task = NUMBER_ERRORS.some(([name]) => name === error.value)
        ? "regression"
        : "classification";
      const hasComplexity =
        complexity.value === "n_features"
          ? family.name !== "scores"
          : family.complexities.includes(complexity.value);
      return family.tasks.includes(task) && hasComplexity;
    },
    suggests: () => (kind() === "tradeoff" && FAMILIES_FOR[complexity.value]) || QUICK_FAMILIES,
    read() {
      if (kind() !== "tradeoff") return { kind: kind() };
      return {
        kind: kind(),
        objectives: [error.value, complexity.value],
        select_features: complexity.value === "n_features",
      };
    },
  };
}
