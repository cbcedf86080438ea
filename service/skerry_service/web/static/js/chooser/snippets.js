// The SDK and curl calls that make the same choice, or use its model.

import { action } from "../actions.js";
import { address, key } from "../api.js";
import { h } from "../dom.js";

function python(value) {
  if (value === null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(python).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  return `{${Object.entries(value)
    .map(([name, item]) => `${python(name)}: ${python(item)}`)
    .join(", ")}}`;
}

const shell = (text) => `'${text.replaceAll("'", "'\\''")}'`;

function curl(path, body) {
  const headers = [
    key.get() && '-H "Authorization: Bearer $SKERRY_API_KEY"',
    "-H 'Content-Type: application/json'",
  ];
  return [`curl ${shell(address(path))}`, ...headers, `-d ${shell(JSON.stringify(body))}`]
    .filter(Boolean)
    .join(" \\\n  ");
}

function snippet(language, code) {
  const block = h("pre", { tabindex: 0, "aria-label": language }, code);
  async function copy() {
    getSelection().selectAllChildren(block);
    // The clipboard's newer interface is missing on plain HTTP, which is how a LAN is served.
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  const button = action("Copy", copy, "button.small");
  return h("div.snippet", h("div", h("b", language), button), block);
}

/** `path` is that of a job or a comparison, as `jobs/ID`. */
export function choiceSnippets(path, selection, dataset) {
  const [section, id] = path.split("/");
  const options = Object.entries(selection).map(([name, value]) => `${name}=${python(value)}`);
  if (dataset) options.push(`dataset=client.dataset(${python(dataset)})`);
  const lines = [
    "from skerry import Client",
    "",
    `client = Client(${python(new URL(".", document.baseURI).href.slice(0, -1))})${key.get() ? "  # reads SKERRY_API_KEY" : ""}`,
    `model = client.${section.slice(0, -1)}(${python(id)}).select(`,
    ...options.map((option) => `    ${option},`),
    ")",
  ];
  return [
    snippet("Python", lines.join("\n")),
    snippet("curl", curl(`${path}/selections${dataset ? `?dataset=${dataset}` : ""}`, selection)),
  ];
}

export function useSnippets(model, file) {
  const lines = [
    "import skerry",
    "",
    `model = skerry.load(${python(file)})`,
    "predictions = model.predict(frame)",
  ];
  const rows = [Object.fromEntries(model.features.map((name) => [name, null]))];
  return [
    snippet("Python, with no server", lines.join("\n")),
    snippet("curl, with your values for null", curl(`models/${model.id}/predict`, { rows })),
  ];
}
