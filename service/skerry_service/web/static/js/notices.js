// The server's warnings, and apart from them what it decided by default.

import { h } from "./dom.js";
import { withLinks } from "./records.js";

const MOST_WARNINGS_SHOWN = 6;

// For each code of a default, the field of the set-up that overrides it.
const DEFAULTS = {
  latest_held_out: "data.split",
  dates_as_cycles: "data.kinds",
  ids_kept_together: "data.group",
  ids_return: "data.group",
  copies_kept_together: "data.independent_rows",
  target_copies: "data.kinds",
  spellings_merged: "data.spellings",
};

export const isDefault = ({ code }) => Object.hasOwn(DEFAULTS, code);

/** The warnings of these answers, each once. One that an early release stored has no code. */
export function noticesOf(...answers) {
  const all = answers
    .filter(Boolean)
    .flatMap(({ warnings, notices }) =>
      warnings.map((text) => notices.find(({ detail }) => detail === text) ?? { plain: text }),
    );
  return [...new Map(all.map((notice) => [notice.plain, notice])).values()];
}

/** Only past the first few do warnings fold away, so that they leave room for the view. */
export function warnings(notices) {
  const items = notices.map(({ plain }) => h("li", withLinks(plain)));
  const rest = items.splice(MOST_WARNINGS_SHOWN);
  const folded =
    rest.length > 0 && h("details", h("summary", `${rest.length} more`), h("ul", rest));
  return items.length > 0 && h("div.note.warning", h("ul", items), folded);
}

/** The address of the set-up, filled in as it was for these jobs on one table. */
export function setupOf(jobs) {
  const oneEach = new Map(jobs.map((job) => [job.spec.family.name, job.id]));
  const query = new URLSearchParams([...oneEach.values()].map((id) => ["job", id]));
  return `#/tables/${jobs[0].spec.data.dataset}?${query}`;
}

function changeLink({ code, figures }, setup) {
  const [path, given] = setup.split("?");
  const query = new URLSearchParams(given);
  query.set("field", DEFAULTS[code]);
  query.set("column", figures.column ?? figures.columns?.[0] ?? "");
  return h("a", { href: `${path}?${query}` }, "Change it");
}

/** The warnings, then the defaults. `setupFor(notice)` is the address of the set-up to change. */
export function remarks(notices, setupFor) {
  const defaults = notices
    .filter(isDefault)
    .map((notice) => h("li", notice.plain, " ", changeLink(notice, setupFor(notice))));
  return [
    warnings(notices.filter((notice) => !isDefault(notice))),
    defaults.length > 0 &&
      h("div.note.defaults", h("strong", "Decided by default"), h("ul", defaults)),
  ];
}
