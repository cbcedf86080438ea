// Form fields, and errors beside the field that they concern.

import { h, newId } from "./dom.js";
import { problemNote } from "./states.js";

/** `path` is the request's field, as the API names it in an error. */
export function field(path, label, control, hint) {
  control.id ||= newId();
  return h(
    "div.field",
    { "data-field": path },
    h("label", { for: control.id }, label),
    control,
    hint && h("small", hint),
  );
}

export const options = (pairs) => pairs.map(([value, label]) => h("option", { value }, label));

export const select = (pairs, attributes = {}) => h("select", attributes, options(pairs));

export const numberInput = (attributes) => h("input", { type: "number", ...attributes });

export const numberIn = (input, scale = 1) =>
  input.value === "" ? undefined : input.valueAsNumber / scale;

export const option = (input, title, text) =>
  h("label.option", input, h("span", h("b", title), h("small", text)));

export function clearProblem(form) {
  for (const note of form.querySelectorAll(".note.bad")) note.remove();
  for (const control of form.querySelectorAll("[aria-invalid]")) control.ariaInvalid = null;
}

/** The field nearest to `path`. A batch has `data.0.target` where a job has `data.target`. */
function holderOf(form, path) {
  const wanted = `${path.replace(/\.\d+|\[\d+\]/g, "").replace(/^families/, "family")}.`;
  return [...form.querySelectorAll("[data-field]")]
    .filter(
      (holder) => wanted.startsWith(`${holder.dataset.field}.`) && !holder.closest("[hidden]"),
    )
    .sort((a, b) => b.dataset.field.length - a.dataset.field.length)[0];
}

export function showProblem(form, problem, fallback) {
  const holder = holderOf(form, problem.field ?? "");
  const note = problemNote(problem);
  (holder ?? fallback).append(note);
  holder?.closest("details")?.setAttribute("open", "");
  const control = holder?.querySelector("input, select");
  if (control) {
    control.ariaInvalid = "true";
    control.focus({ preventScroll: true });
  }
  note.scrollIntoView({ block: "center" });
}
