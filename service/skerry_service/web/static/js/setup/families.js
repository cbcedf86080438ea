// Which families of model to search.

import { h } from "../dom.js";
import { option } from "../fields.js";
import { scoresPart } from "./scores.js";

/** `wanted` names the family to start with, if any. */
export function familiesPart(families, columns, wanted) {
  const boxes = new Map(
    families.map((family) => [
      family,
      h("input", { type: "checkbox", value: family.name, checked: family.name === wanted }),
    ]),
  );
  const labels = families.map((family) =>
    option(boxes.get(family), family.name, family.description),
  );
  const scores = scoresPart(columns);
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
