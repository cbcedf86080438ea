// The API's messages in the page's terms: its controls for fields, and links for ids and routes.

import { h } from "./dom.js";
import { GOALS } from "./format.js";
import { LABELS } from "./labels.js";
import { ID, recordLink } from "./records.js";

const TERMS = new Map(Object.entries({ ...LABELS, ...GOALS }));

function term(name) {
  if (TERMS.has(name)) return `“${TERMS.get(name)}”`;
  return name.includes(".") ? [h("code", name), " (not on this page)"] : name;
}

function listLink(text) {
  const section = text.match(/v1\/(\w+)/)[1].replace("datasets", "tables");
  return h("a", { href: `#/${section}` }, `See all ${section}.`);
}

// The first that matches wins. Quoted text is the user's own, and stays as it is.
const RULES = [
  [`'?\\b${ID}\\b'?`, (text) => recordLink(text.replaceAll("'", ""))],
  [", as \\{.*?: 'its column'\\}", () => ""],
  [`\\B'[^']*'|"[^"]*"`, (text) => text],
  ["GET /v1/\\w+ lists them\\.", listLink],
  ["`[\\w.]+`", (text) => term(text.slice(1, -1))],
  ["\\b(?:data|family|problem|search)\\.[a-z_]+", term],
];
const ANY_RULE = new RegExp(RULES.map(([pattern]) => `(${pattern})`).join("|"));

/** Strings and elements, for `h`. */
export function inPageTerms(message) {
  // `split` gives the text before a match, and then one item for each rule.
  return message.split(ANY_RULE).map((part, k) => {
    const rule = RULES[(k % (RULES.length + 1)) - 1];
    return part && rule ? rule[1](part) : part;
  });
}
