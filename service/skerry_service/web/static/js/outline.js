// The model itself: a tree drawn as branches, a linear model as a table, and any other in brief.

import { h } from "./dom.js";
import { counted, number, percent } from "./format.js";
import { table } from "./widgets.js";

const MOST_SHARES = 3;

/** The largest class shares among a leaf's rows, as a bar and in words. */
function shares(means, classes) {
  const largest = means
    .map((share, k) => ({ share, k }))
    .filter(({ share }) => share > 0)
    .sort((a, b) => b.share - a.share)
    .slice(0, MOST_SHARES);
  const bar = largest.map(({ share, k }) => {
    const part = h(`i.tone-${k % 7}`);
    part.style.width = `${100 * share}%`;
    return part;
  });
  const words = largest.map(({ share, k }) => `${classes[k]} ${percent(share)}`).join(", ");
  return [h("span.bar", bar), words];
}

function ending({ rows, means, leaves, outcome }, classes) {
  const tally = means && [
    `${counted(rows, "row")} `,
    classes ? shares(means, classes) : `with a mean of ${number(means[0])}`,
  ];
  return [
    outcome == null
      ? h("small", ` … ${counted(leaves, "leaf", "leaves")}`)
      : [" → ", h("b.leaf", outcome)],
    h("small.tally", tally),
  ];
}

function tree(nodes, classes) {
  const below = Map.groupBy(nodes.keys(), (place) => nodes[place].parent);
  const branch = (place) =>
    h(
      "li",
      nodes[place].condition ?? "Every row",
      below.has(place) ? h("ul", below.get(place).map(branch)) : ending(nodes[place], classes),
    );
  return h("div.scroll", h("ul.tree", branch(0)));
}

function coefficients({ scores, terms }, classes) {
  const signed = (value) => (value > 0 ? "+" : "") + Number(value.toPrecision(4));
  const rows = terms.map((each) => [
    [each.term, " ", h("small", each.note)],
    ...each.coefficients.map(signed),
  ]);
  const sum =
    classes?.length === 2
      ? `the log-odds of “${classes[1]}”`
      : classes
        ? "each class's score"
        : "the prediction";
  return [
    h("p.hint", `These terms add up to ${sum}.`),
    h("div.terms", table(["Term", ...scores], rows)),
  ];
}

/** `classes` is null for a regression. */
export function outlineView(outline, classes) {
  const { about, nodes, terms, rule } = outline;
  const legend = `Each leaf gives its ${outline.outcomes}. Rows and shares are of the rows that it was fitted on.`;
  return [
    about && h("pre.words", about),
    nodes && [tree(nodes, classes), h("p.hint", legend)],
    terms && coefficients(outline, classes),
    rule.length > 0 && h("pre.words", rule.join("\n")),
  ];
}
