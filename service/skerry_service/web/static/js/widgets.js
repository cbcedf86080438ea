// Small pieces that several views share.

import { fill, h } from "./dom.js";
import { capital, FRONT, interval, measure, number, percent } from "./format.js";
import { search } from "./router.js";
import { BEST_MODEL_TITLES, MEANING } from "./words.js";

export const badge = (status) => h(`span.badge.${status}`, capital(status));

export function liveBadge(status) {
  const element = h("span", badge(status));
  return { element, show: (next) => fill(element, badge(next)) };
}

export function heading(title, facts, actions) {
  const line = h(
    "p.facts",
    facts.filter(Boolean).map((fact) => h("span", fact)),
  );
  return h("header.heading", h("div", h("h1", title), line), h("div.actions", actions));
}

export const card = (title, hint, ...body) =>
  h("section.card", h("h2", title), hint && h("p.hint", hint), body);

export const tile = (name, value, detail) =>
  h("div.tile", h("dt", name), h("dd", h("b", value), h("small", detail)));

/** On the rows that had least part in finding it. */
function bestModelTiles({ figures, positive }) {
  const split = ["test", "validation", "search"].find((each) => figures[each]);
  return Object.entries(figures[split]).map(([name, value]) =>
    tile(
      `${BEST_MODEL_TITLES[name]} on ${split} rows`,
      (name === "accuracy" ? percent : number)(value),
      name === "average_precision" ? `of the best model, for “${positive}”` : "of the best model",
    ),
  );
}

export function scoreTiles({ measure: name, scores, best_model: best }, ...more) {
  const tiles = Object.entries(scores)
    .filter(([, estimates]) => estimates[name])
    .map(([split, { [name]: estimate }]) =>
      tile(`${capital(name)} on ${split} rows`, measure(estimate), interval(estimate)),
    );
  const isSampled = scores.search?.[name]?.covers === "monte_carlo";
  const caveat = isSampled && " Its range covers the computation only, not the luck of the rows.";
  return h(
    "div.scores",
    h("dl.tiles", best && bestModelTiles(best), tiles, more),
    h("p.hint", FRONT, " ", MEANING[name], caveat),
  );
}

export function table(names, rows) {
  const head = h(
    "tr",
    names.map((name) => h("th", { scope: "col" }, name)),
  );
  const body = rows.map((cells) =>
    h(
      "tr",
      cells.map((cell) => h("td", cell)),
    ),
  );
  return h("div.scroll", h("table.list", h("thead", head), h("tbody", body)));
}

export const estimateText = (estimate, format) => [
  format(estimate.value),
  " ",
  h("small", interval(estimate, format)),
];

export const properties = (pairs) =>
  h(
    "dl.properties",
    pairs
      .filter(([, value]) => value != null)
      .map(([name, value]) => [h("dt", name), h("dd", String(value))]),
  );

/** Links to the parts of a view, and the part that is open. `parts` is `{name: [title, build]}`. */
export function tabs(path, parts, wanted) {
  const open = Object.hasOwn(parts, wanted) ? wanted : Object.keys(parts)[0];
  // What was typed into a chooser is in the address, and goes along to the other parts.
  const onclick = ({ target }) => (target.hash = `${target.hash.split("?")[0]}${search()}`);
  const links = Object.entries(parts).map(([name, [title]]) =>
    h("a", { href: `#/${path}/${name}`, onclick, "aria-current": name === open && "page" }, title),
  );
  return [h("nav.tabs", { "aria-label": "Parts of this result" }, links), parts[open][1]()];
}
