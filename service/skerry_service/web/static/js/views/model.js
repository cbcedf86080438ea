// A kept choice: its figures on the search and the test rows, and how to use it.

import { deleteButton, downloadButton } from "../actions.js";
import { get } from "../api.js";
import { confusionMatrix } from "../chooser/confusion.js";
import { choiceSnippets, useSnippets } from "../chooser/snippets.js";
import { headlines, limitList } from "../chooser/summary.js";
import { h } from "../dom.js";
import { capital, count, counted, moment } from "../format.js";
import { warnings } from "../states.js";
import { card, estimateText, heading, properties, table } from "../widgets.js";

const MOST_CLASSES_SIDE_BY_SIDE = 5;
const ABOUT = {
  search: "The rows that the choice was made on, so these figures flatter it a little.",
  validation: "Rows held out of the search, for choosing.",
  test: "Rows that neither the search nor the choice saw: expect this in use.",
};

function summary(model) {
  const splits = Object.keys(model.estimates);
  const lines = Object.values(model.estimates).map(headlines);
  const rows = lines[0].map(([name, , format]) => [
    name,
    ...lines
      .map((split) => split.find(([other]) => other === name))
      .map((line) => line && estimateText(line[1], format)),
  ]);
  const names = splits.map(
    (split) => `${capital(split)} rows (${count(model.estimates[split].rows)})`,
  );
  const limits = limitList(model.limits);
  return card(
    "How it does",
    model.explanation,
    table(["", ...names], rows),
    limits && [h("h3", "Limits, on the search rows"), limits],
  );
}

function matrices({ classes, estimates }) {
  const cards = ["test", "validation", "search"]
    .filter((split) => estimates[split]?.rates)
    .map((split) => {
      const matrix = confusionMatrix(classes);
      matrix.show(estimates[split]);
      return card(`${capital(split)} rows`, ABOUT[split], matrix.element);
    });
  return (
    cards.length > 0 &&
    h(classes.length > MOST_CLASSES_SIDE_BY_SIDE ? "div.stack" : "div.pair", cards)
  );
}

function inside(model) {
  return properties([
    ["Needs the columns", model.features.join(", ")],
    ["Threshold", model.threshold],
    ["Point of the front", model.ensemble?.join(", ") ?? model.member],
    ["Parameters", JSON.stringify(model.parameters)],
    ["Cost matrix", model.cost_matrix && JSON.stringify(model.cost_matrix)],
  ]);
}

/** The selection as one would write it, without the fields that were left alone. */
function asWritten({ confidence, ensemble, ...rest }) {
  const isSet = (value) =>
    value != null && (typeof value !== "object" || Object.keys(value).length > 0);
  const given = (object) =>
    Object.fromEntries(Object.entries(object).filter(([, value]) => isSet(value)));
  return {
    ...given({ ...rest, limits: rest.limits.map(given) }),
    ...(confidence !== 0.95 && { confidence }),
    ...(ensemble > 1 && { ensemble }),
  };
}

export async function modelView({ id, signal }) {
  const path = `models/${id}`;
  const model = await get(path, signal);
  const file = `${id}.skerry`;
  const selection = asWritten(model.selection);
  const back = `#/jobs/${model.job}/choose?${new URLSearchParams({ selection: JSON.stringify(selection) })}`;
  const facts = [
    h("a", { href: back }, "Back to the chooser"),
    counted(model.features.length, "column"),
    moment(model.created_at),
  ];
  const actions = [
    downloadButton("Download the model", `${path}/file`, file, "button.primary"),
    deleteButton(
      "model",
      path,
      "Programs that predict with it on this server will stop working.",
      "/models",
    ),
  ];
  return [
    heading(`Your ${model.family} model`, facts, actions),
    warnings(model.warnings),
    summary(model),
    matrices(model),
    card("Use it", null, useSnippets(model, file)),
    h(
      "details.card",
      h("summary", "Make the same choice in code"),
      h("div.stack", choiceSnippets(`jobs/${model.job}`, selection)),
    ),
    h("details.card", h("summary", "What is inside"), inside(model)),
  ];
}
