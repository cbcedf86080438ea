// The first view: bring a table, or take an example.

import { action } from "../actions.js";
import { get, post, upload } from "../api.js";
import { fill, h } from "../dom.js";
import { clearProblem, field, numberInput, select, showProblem } from "../fields.js";
import { go } from "../router.js";
import { loading } from "../states.js";

const STEPS = [
  ["Bring a table", "One row for each case, and a column to predict."],
  ["See the trade-offs", "Skerry finds the best ways to trade one mistake for another."],
  ["Pick a point", "Say which mistakes matter most, and download that model."],
];

function readOptions() {
  const text = (name) => h("input", { name, placeholder: "automatic" });
  const decimals = [
    ["", "automatic"],
    [".", "point: 1.5"],
    [",", "comma: 1,5"],
  ];
  return h(
    "details",
    h("summary", "How to read the file"),
    h(
      "div.fields",
      field("delimiter", "Separator", text("delimiter"), "As , or ;"),
      field("decimal", "Decimal mark", select(decimals, { name: "decimal" })),
      field(
        "header",
        "Line of column names",
        numberInput({ name: "header", min: 0, placeholder: "automatic" }),
        "0 if there is none",
      ),
      field("encoding", "Encoding", text("encoding"), "As utf-8 or cp1252"),
      field("sheet", "Sheet", text("sheet"), "Of a workbook"),
    ),
  );
}

function uploadForm(signal) {
  const input = h("input.unseen", { type: "file", onchange: () => send(input.files[0]) });
  const zone = h(
    "label.drop",
    input,
    h("b", "Drop a file here, or ", h("u", "choose one")),
    h("small", "CSV, TSV, Excel, Parquet or JSON"),
  );
  const status = h("div");
  const form = h(
    "form.card.stack",
    { onsubmit: (event) => event.preventDefault() },
    zone,
    status,
    readOptions(),
  );

  async function send(file) {
    if (!file) return;
    clearProblem(form);
    fill(status, loading(`Reading ${file.name}`));
    try {
      const table = await upload(
        file,
        Object.fromEntries([...new FormData(form)].filter(([, value]) => value)),
      );
      if (!signal.aborted) go(`/tables/${table.id}`);
    } catch (problem) {
      input.value = "";
      fill(status);
      showProblem(form, problem, status);
      status.append(
        h("button", { type: "button", onclick: () => send(file) }, `Read ${file.name} again`),
      );
    }
  }
  // The whole window takes the file: a near miss would make the browser leave the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    const handle = (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") send(event.dataTransfer.files[0]);
    };
    addEventListener(type, handle, { signal });
  }
  return form;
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
    uploadForm(signal),
    h("section.stack", h("h2", "Or try an example"), h("div.choices", examples.map(exampleButton))),
  ];
}
