// The first view: bring a table, or take an example.

import { action } from "../actions.js";
import { get, post } from "../api.js";
import { h } from "../dom.js";
import { option } from "../fields.js";
import { go } from "../router.js";
import { uploadForm } from "../upload.js";

const STEPS = [
  ["Bring a table", "One row for each case, and a column to predict."],
  ["See the trade-offs", "Skerry finds the best ways to trade one mistake for another."],
  ["Pick a point", "Say which mistakes matter most, and download that model."],
];

function bringing(signal) {
  const own = h("input", { type: "checkbox" });
  const about =
    "The file holds the true class and a score for each row. Nothing is trained: Skerry sets the decision rule.";
  return h(
    "div.card",
    option(own, "I have my own model's probabilities", about),
    uploadForm(signal, () => (own.checked ? "?family=scores" : "")),
  );
}

function exampleButton({ name, description, target }) {
  async function open() {
    const table = await post(`examples/${encodeURIComponent(name)}`);
    go(`/tables/${table.id}?${new URLSearchParams({ target })}`);
  }
  return action([h("b", name), h("small", description)], open, "button.example");
}

export async function startView({ signal }) {
  const examples = await get("examples", signal);
  return [
    h(
      "header.hero",
      h("h1", "Not all mistakes cost the same"),
      h("p", "Find the model that makes the ones you can live with."),
    ),
    h(
      "ol.steps",
      STEPS.map(([title, text]) => h("li", h("b", title), h("small", text))),
    ),
    bringing(signal),
    h("section.stack", h("h2", "Or try an example"), h("div.choices", examples.map(exampleButton))),
  ];
}
