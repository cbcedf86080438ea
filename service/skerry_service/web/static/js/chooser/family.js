// Which family a comparison's choice comes from, beside how the result ranks it.

import { h } from "../dom.js";
import { STANDINGS } from "../words.js";
import { asWritten } from "./selection.js";

/** `ranked` is the comparison's first table for these rows, if it has one. */
export function familyNote(choice, { labels }, ranked) {
  const own = labels[choice.job];
  const selection = new URLSearchParams({ selection: JSON.stringify(asWritten(choice.selection)) });
  const link = (job, label) => h("a", { href: `#/jobs/${job}/choose?${selection}` }, label);
  const others = (ranked?.ranking ?? [])
    .filter((label) => label !== own)
    .map((label) => link(ranked.entries.find((entry) => entry.label === label).jobs[0], label));
  const place = ranked && Object.hasOwn(ranked.standings, own) && ranked.standings[own];
  return h(
    "div.family",
    h(
      "p",
      `On the ${choice.selection.method === "best_validation" ? "validation" : "search"} rows, this choice is best met by `,
      link(choice.job, own),
      ".",
    ),
    place &&
      h(
        place === "clearly_behind" ? "p.note.warning" : "p.hint",
        `The result judges whole fronts, by ${ranked.measure} on the ${ranked.split} rows. Its standing there: `,
        h("b", STANDINGS[place]),
        ".",
      ),
    others.length > 0 &&
      h(
        "p.hint",
        "Make this choice with ",
        others.map((each, k) => [k > 0 && ", ", each]),
        " instead.",
      ),
  );
}
