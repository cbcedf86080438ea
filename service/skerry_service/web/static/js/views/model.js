// A kept choice: its figures on the search and the test rows, and how to use it.

import { deleteButton, downloadButton, renameButton } from "../actions.js";
import { get } from "../api.js";
import { auditCard } from "../audit.js";
import { decisions } from "../chooser/decisions.js";
import { limitList, verdictTable } from "../chooser/limits.js";
import { priceLine } from "../chooser/price.js";
import { asWritten } from "../chooser/selection.js";
import { sidesChart } from "../chooser/sides.js";
import { choiceSnippets, useSnippets } from "../chooser/snippets.js";
import { headlines } from "../chooser/summary.js";
import { fill, h } from "../dom.js";
import { capital, count, counted, moment } from "../format.js";
import { loadMetrics } from "../metrics.js";
import { isDefault, noticesOf, remarks, setupOf } from "../notices.js";
import { outlineView } from "../outline.js";
import { modelName, recordLink, tableLink, tableOf } from "../records.js";
import { later } from "../states.js";
import { card, estimateText, heading, properties, table } from "../widgets.js";

const MOST_CLASSES_SIDE_BY_SIDE = 5;
const SQL_FAMILIES = ["tree", "mlr", "linear", "scores"];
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
    model.plain_explanation,
    table(["", ...names], rows),
    limits &&
      model.estimates.test && [
        h("h3", "Limits, on the test rows"),
        verdictTable(model.limits, "Test rows"),
      ],
    limits && [h("h3", "Limits, on the search rows"), limits, priceLine(model.price)],
    sidesChart(model),
  );
}

function matrices(model, hasWarnings) {
  const { classes, actions, estimates } = model;
  const about = {
    ...ABOUT,
    test: `${ABOUT.test} ${hasWarnings ? "Read the warnings above before you rely on them." : "Expect these rates on new rows like them."}`,
  };
  const cards = ["test", "validation", "search"]
    .filter((split) => estimates[split] && (classes || estimates[split].groups))
    .map((split) =>
      card(`${capital(split)} rows`, about[split], decisions(estimates[split], model)),
    );
  if (!cards.length) return null;
  const isWide =
    model.selection.by != null || classes.length + actions.length > MOST_CLASSES_SIDE_BY_SIDE;
  return h(isWide ? "div.stack" : "div.pair", cards);
}

/** Its answer has a long model cut short, and one from an early release has none. */
function itself({ id, family, classes, outline }, path) {
  const whole = () =>
    later("Loading the model", async () =>
      outlineView(await get(`${path}/file?format=json`), classes),
    );
  const shown = h("div.stack", outline ? outlineView(outline, classes) : whole());
  const more = h(
    "button",
    { onclick: () => (fill(shown, whole()), more.remove()) },
    "Show all of it",
  );
  const buttons = [
    outline?.is_cut && more,
    downloadButton("Download as text", `${path}/file?format=text`, `${id}.txt`),
    SQL_FAMILIES.includes(family) &&
      downloadButton("Download as SQL", `${path}/file?format=sql`, `${id}.sql`),
  ];
  return card("The model itself", null, shown, h("div.actions", buttons));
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

/** A model from a job or a comparison: the way back there, its code, and what to doubt. */
async function chosen(model, job) {
  const path = model.comparison ? `comparisons/${model.comparison}` : `jobs/${model.job}`;
  const hasSeveral = model.comparison && (await get(path)).spec.data.length > 1;
  const dataset = hasSeveral ? job.spec.data.dataset : undefined;
  const selection = asWritten(model.selection);
  const query = new URLSearchParams({
    selection: JSON.stringify(selection),
    ...(dataset && { dataset }),
  });
  return {
    link: h("a", { href: `#/${path}/choose?${query}` }, "Back to the chooser"),
    code: h(
      "details.card",
      h("summary", "Make the same choice in code"),
      h("div.stack", choiceSnippets(path, selection, dataset)),
    ),
    doubts: [await tableOf(job.spec.data.dataset), job],
  };
}

/** The chooser works on the job's rows, so it could not give this rule again. */
const retuned = (model) => ({
  link: [
    "Retuned from ",
    recordLink(model.retuned_from, "an earlier model"),
    " on ",
    recordLink(model.retuned_on, "fresh rows"),
  ],
  doubts: [
    {
      warnings: [
        "Its figures are from the rows that set its rule. Check it on further rows below.",
      ],
      notices: [],
    },
  ],
});

export async function modelView({ id, signal }) {
  const path = `models/${id}`;
  const [model, tables] = await Promise.all([
    get(path, signal),
    get("datasets?limit=100", signal),
    loadMetrics(),
  ]);
  const job = await get(`jobs/${model.job}`, signal);
  const { data } = job.spec;
  const origin = model.retuned_from ? retuned(model) : await chosen(model, job);
  const said = noticesOf(model, ...origin.doubts).filter(({ code }) => code !== "no_surface");
  const file = `${id}.skerry`;
  const facts = [
    origin.link,
    await tableLink(data.dataset),
    `Predicts “${data.target}” with ${model.family}, from ${counted(model.features.length, "column")}`,
    moment(model.created_at),
  ];
  const actions = [
    downloadButton("Download the model", `${path}/file`, file, "button.primary"),
    downloadButton("Download as ONNX", `${path}/file?format=onnx`, `${id}.onnx`),
    downloadButton("Download report", `${path}/report`, `${id}.html`),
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
    remarks(said, () => setupOf([job])),
    summary(model),
    itself(model, path),
    matrices(model, !said.every(isDefault)),
    auditCard(model, tables.items, data.target),
    card("Use it", null, useSnippets(model, file)),
    origin.code,
    h("details.card", h("summary", "What is inside"), inside(model)),
  ];
}
