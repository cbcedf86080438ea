// Which families of model to search.

import { h } from "../dom.js";
import { option } from "../fields.js";
import { scoresPart } from "./scores.js";

/** `wanted` are the specs of the families to start with, if any. */
export function familiesPart(families, columns, wanted) {
  const boxes = new Map(
    families.map((family) => [
      family,
      h("input", {
        type: "checkbox",
        value: family.name,
        checked: wanted.some(({ name }) => name === family.name),
      }),
    ]),
  );
  const labels = families.map((family) =>
    option(boxes.get(family), family.name, family.description),
  );
  const scores = scoresPart(
    columns,
    wanted.find(({ name }) => name === "scores"),
  );
  // A family that the goal hides keeps its tick for when the goal changes back.
  const ticked = () =>
    families
      .filter((family, k) => boxes.get(family).checked && !labels[k].hidden)
      .map(({ name }) => name);
  let suggested;
  const refresh = () => (scores.element.hidden = !ticked().includes("scores"));
  function onchange() {
    suggested = null; // from here on, the ticks are the user's own
    refresh();
  }

  return {
    element: h(
      "div.stack",
      { onchange },
      h("div.stack", { "data-field": "family" }, h("div.choices", labels)),
      scores.element,
    ),
    hasScores: () => [...boxes].some(([{ name }, box]) => name === "scores" && box.checked),
    offer({ allows: isAllowed, suggests }) {
      families.forEach((family, k) => (labels[k].hidden = !isAllowed(family)));
      if (suggested) suggested.checked = false;
      const fallback = families.find(
        (family) => suggests().includes(family.name) && isAllowed(family),
      );
      suggested = ticked().length ? null : boxes.get(fallback);
      if (suggested) suggested.checked = true;
      refresh();
    },
    read: () => ticked().map((name) => ({ name, ...(name === "scores" && scores.read()) })),
  };
}
