// Which families of model to search.

import { h } from "../dom.js";
import { field, option } from "../fields.js";

function scoreColumns(columns) {
  const inputs = columns
    .filter(({ kind }) => kind === "number")
    .slice(0, 100)
    .map(({ name }) => [name, h("input", { placeholder: "not a score" })]);
  const hint =
    "Type the class whose probability each column holds. Columns that are named after their classes need nothing.";
  const fields = h(
    "div.fields",
    inputs.map(([name, input]) => field(null, name, input)),
  );
  const element = h(
    "fieldset.stack",
    { "data-field": "family.columns" },
    h("legend", "Your model's probabilities"),
    h("p.hint", hint),
    fields,
  );
  function read() {
    const bound = inputs
      .filter(([, input]) => input.value)
      .map(([name, input]) => [input.value, name]);
    return bound.length ? Object.fromEntries(bound) : undefined;
  }
  return { element, read };
}

export function familiesPart(families, columns) {
  const boxes = new Map(
    families.map((family) => [family, h("input", { type: "checkbox", value: family.name })]),
  );
  const labels = families.map((family) =>
    option(boxes.get(family), family.name, family.description),
  );
  const scores = scoreColumns(columns);
  const ticked = () => [...boxes.values()].filter((box) => box.checked).map((box) => box.value);
  const refresh = () => (scores.element.hidden = !ticked().includes("scores"));

  return {
    element: h(
      "div.stack",
      { onchange: refresh },
      h("div.stack", { "data-field": "family" }, h("div.choices", labels)),
      scores.element,
    ),
    offer({ allows: isAllowed, suggests }) {
      families.forEach((family, k) => {
        labels[k].hidden = !isAllowed(family);
        boxes.get(family).checked &&= isAllowed(family);
      });
      const fallback = families.find(
        (family) => suggests().includes(family.name) && isAllowed(family),
      );
      if (!ticked().length && fallback) boxes.get(fallback).checked = true;
      refresh();
    },
    read: () =>
      ticked().map((name) => (name === "scores" ? { name, columns: scores.read() } : { name })),
  };
}
