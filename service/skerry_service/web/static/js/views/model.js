// A kept choice: its figures on the search and the test rows, and how to use it.

import { deleteButton, downloadButton, renameButton } from "../actions.js";
import { get } from "../api.js";
import { confusionMatrix } from "../chooser/confusion.js";
import { groupTable } from "../chooser/group-table.js";
import { limitList, verdictTable } from "../chooser/limits.js";
import { priceLine } from "../chooser/price.js";
import { asWritten } from "../chooser/selection.js";
import { choiceSnippets, useSnippets } from "../chooser/snippets.js";
import { headlines } from "../chooser/summary.js";
import { h } from "../dom.js";
import { capital, count, counted, moment } from "../format.js";
import { loadMetrics } from "../metrics.js";
import { modelName, tableLink, tableOf } from "../records.js";
import { warnings } from "../states.js";
import { card, estimateText, heading, properties, table } from "../widgets.js";

const MOST_CLASSES_SIDE_BY_SIDE = 5;
const ABOUT = {
  search: "The rows that the choice was made on, so these figures flatter it a little.",
  validation: "Rows held out of the search, for choosing.",
  test: "Rows held out of the search and the choice.",
};

function summary(model) {
  const splits = Object.keys(model.estimates);
  const lines = Object.values(model.estimates).map((report) => headlines(report, model));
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
    limits &&
      model.estimates.test && [
        h("h3", "Limits, on the test rows"),
        verdictTable(model.limits, "Test rows"),
      ],
    limits && [h("h3", "Limits, on the search rows"), limits, priceLine(model.price)],
  );
}

function matrices(model, hasWarnings) {
  const { classes, actions, estimates } = model;
  const about = {
    ...ABOUT,
    test: `${ABOUT.test} ${hasWarnings ? "Read the warnings above before you rely on them." : "Expect these rates on new rows like them."}`,
  };
  const cards = ["test", "validation", "search"]
    .filter((split) => estimates[split]?.rates)
    .map((split) => {
      const matrix = confusionMatrix(classes);
      matrix.show(estimates[split], actions);
      return card(
        `${capital(split)} rows`,
        about[split],
        matrix.element,
        groupTable(estimates[split], model),
      );
    });
  return (
    cards.length > 0 &&
    h(classes.length + actions.length > MOST_CLASSES_SIDE_BY_SIDE ? "div.stack" : "div.pair", cards)
  );
}

function inside(model) {
  return properties([
    ["Needs the columns", model.features.join(", ")],
    ["Threshold", model.threshold],
    ["Point of the front", model.ensemble?.join(", ") ?? model.member],
    ["Parameters", JSON.stringify(model.parameters)],
    ["Cost matrix", model.cost_matrix && JSON.stringify(model.cost_matrix)],
    ["Rules", model.rules && JSON.stringify(model.rules)],
  ]);
}

/** Where the model was chosen: a job or a comparison, and which table if that has several. */
async function originOf(model, job) {
  if (!model.comparison) return { path: `jobs/${model.job}` };
  const path = `comparisons/${model.comparison}`;
  const { spec } = await get(path);
  return { path, dataset: spec.data.length > 1 ? job.spec.data.dataset : undefined };
}

export async function modelView({ id, signal }) {
  const path = `models/${id}`;
  const [model] = await Promise.all([get(path, signal), loadMetrics()]);
  const job = await get(`jobs/${model.job}`, signal);
  const { data } = job.spec;
  const [source, { path: origin, dataset }] = await Promise.all([
    tableOf(data.dataset),
    originOf(model, job),
  ]);
  const said = [...model.warnings, ...source.warnings, ...job.warnings];
  const file = `${id}.skerry`;
  const selection = asWritten(model.selection);
  const query = new URLSearchParams({
    selection: JSON.stringify(selection),
    ...(dataset && { dataset }),
  });
  const facts = [
    h("a", { href: `#/${origin}/choose?${query}` }, "Back to the chooser"),
    await tableLink(data.dataset),
    `Predicts “${data.target}” with ${model.family}, from ${counted(model.features.length, "column")}`,
    moment(model.created_at),
  ];
  const actions = [
    downloadButton("Download the model", `${path}/file`, file, "button.primary"),
    downloadButton("Download as ONNX", `${path}/file?format=onnx`, `${id}.onnx`),
    renameButton(path, model.name),
    deleteButton(
      "model",
      path,
      "Programs that predict with it on this server will stop working.",
      "/models",
    ),
  ];
  return [
    heading(modelName(model), facts, actions),
    warnings(said),
    summary(model),
    matrices(model, said.length > 0),
    card("Use it", null, useSnippets(model, file)),
    h(
      "details.card",
      h("summary", "Make the same choice in code"),
      h("div.stack", choiceSnippets(origin, selection, dataset)),
    ),
    h("details.card", h("summary", "What is inside"), inside(model)),
  ];
}
