// The form that reads a file into a table, or reads it again in another way.

import { isReadable, upload } from "./api.js";
import { fill, h } from "./dom.js";
import { clearProblem, namedField, numberInput, select, showProblem } from "./fields.js";
import { go } from "./router.js";
import { copyDrafts } from "./setup/draft.js";
import { loading } from "./states.js";

const DECIMALS = [
  ["", "automatic"],
  [".", "point: 1.5"],
  [",", "comma: 1,5"],
];

// The last file that was read, with its options and its table's id.
let last = {};

export function readOptions(values = {}) {
  const text = (name) => h("input", { name, placeholder: "automatic" });
  const controls = [
    [text("delimiter"), "As , or ;"],
    [select(DECIMALS, { name: "decimal" })],
    [numberInput({ name: "header", min: 0, placeholder: "automatic" }), "0 if there is none"],
    [text("encoding"), "As utf-8 or cp1252"],
    [text("sheet"), "Of a workbook"],
  ];
  for (const [control] of controls) control.value = values[control.name] ?? "";
  const read = () =>
    Object.fromEntries(
      controls.map(([{ name, value }]) => [name, value]).filter(([, value]) => value),
    );
  let sent = {};
  return {
    element: h(
      "div.fields",
      controls.map(([control, hint]) => namedField(control.name, control, hint)),
    ),
    /** What went with another file was meant for that one. What was typed since is for this. */
    readFor(file) {
      if (sent.name && sent.name !== file.name)
        for (const [control] of controls)
          if (control.value === sent.values[control.name]) control.value = "";
      sent = { name: file.name, values: read() };
      return sent.values;
    },
  };
}

/** `query()` gives what goes into the new table's address. It takes on the drafts of `replaces`. */
function reader({ signal, query, file, values, replaces }) {
  const input = h("input.unseen", { type: "file", onchange: () => send(input.files[0]) });
  const options = readOptions(values);
  const status = h("div");
  const form = h("form.stack", { onsubmit: (event) => event.preventDefault() });

  async function sendAgain() {
    if (file && (await isReadable(file))) return send(file);
    clearProblem(form);
    const why = file ? `${file.name} has changed since you chose it. ` : "";
    fill(status, h("p.note.warning", { role: "status" }, why, "Choose the file again."), again);
    input.click();
  }
  const again = h("button", { type: "button", onclick: sendAgain }, "Read it again");

  async function send(chosen) {
    if (!chosen) return;
    const values = options.readFor(chosen);
    file = chosen;
    clearProblem(form);
    fill(status, loading(`Reading ${file.name}`));
    try {
      const { id } = await upload(file, values);
      last = { file, values, id };
      if (replaces) copyDrafts(replaces, id);
      if (!signal.aborted) go(`/tables/${id}${query()}`);
    } catch (problem) {
      input.value = "";
      fill(status);
      showProblem(form, problem, status);
      if (problem.code !== "no_file") status.append(again);
    }
  }
  return { form, input, options: options.element, status, again, send };
}

export function uploadForm(signal, query) {
  const { form, input, options, status, send } = reader({ signal, query });
  const zone = h(
    "label.drop",
    input,
    h("b", "Drop a file here, or ", h("u", "choose one")),
    h("small", "CSV, TSV, Excel, Parquet or JSON"),
  );
  // The whole window takes the file: a near miss would make the browser leave the page.
  for (const type of ["dragover", "dragleave", "drop"]) {
    const handle = (event) => {
      event.preventDefault();
      zone.classList.toggle("over", type === "dragover");
      if (type === "drop") send(event.dataTransfer.files[0]);
    };
    addEventListener(type, handle, { signal });
  }
  fill(form, zone, status, h("details", h("summary", "How to read the file"), options));
  return form;
}

/** For the table `id`, whose warnings may name these options. It makes a new table. */
export function rereadForm(id, signal, query) {
  const { form, input, options, status, again } = reader({
    ...(last.id === id && last),
    signal,
    query,
    replaces: id,
  });
  input.hidden = true;
  fill(status, again);
  fill(form, options, input, status);
  return h("details.card", h("summary", "How to read the file"), form);
}
