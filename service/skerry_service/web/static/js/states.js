// What shows while there is nothing else to show: loading, empty and failed.

import { Problem } from "./api.js";
import { fill, h } from "./dom.js";
import { withLinks } from "./records.js";

export const loading = (text) =>
  h("p.state.loading", { role: "status" }, h("span.spinner"), `${text}…`);

export const empty = (title, text, action) =>
  h("div.state.card", h("h2", title), h("p", text), action);

export const problemNote = (problem) =>
  h(
    "div.note.bad",
    { role: "alert" },
    h("strong", problem.title ?? "Failed"),
    h("p", withLinks(problem.plain ?? problem.detail ?? problem.message)),
  );

export function failure(error, retry) {
  const isFault = !(error instanceof Problem) && error.name !== "AbortError";
  if (isFault) console.error(error);
  const action =
    error.status === 404
      ? h("a.button", { href: "#/" }, "Back to the start")
      : h("button", { onclick: retry }, "Try again");
  const title = error.title ?? "Something went wrong";
  return h(
    "div.state.card",
    { role: "alert" },
    h("h2", title),
    h("p", withLinks(error.message)),
    action,
  );
}

/** A part of a view that loads, and can fail, by itself. */
export function later(text, build) {
  const slot = h("div.stack");
  async function load() {
    fill(slot, loading(text));
    fill(slot, await build().catch((error) => failure(error, load)));
  }
  load();
  return slot;
}
