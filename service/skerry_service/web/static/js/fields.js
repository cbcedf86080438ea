// Form fields, and errors beside the field that they concern.

import { h, newId } from "./dom.js";
import { LABELS } from "./words.js";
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

/** A field that messages can name. */
export const namedField = (path, control, hint) => field(path, LABELS[path], control, hint);

export const options = (pairs) => pairs.map(([value, label]) => h("option", { value }, label));

export const select = (pairs, attributes = {}) => h("select", attributes, options(pairs));

/** Picks `value`, or the first option if there is no such one. */
export function pick(control, value) {
  control.value = value;
  if (control.selectedIndex < 0) control.selectedIndex = 0;
}

function markIfGone(control) {
  const isGone = control.selectedOptions[0].matches(".gone");
  control.setCustomValidity(isGone ? "That is no longer there. Choose again." : "");
}

/** Picks `value`. If that is gone, it says so and holds the form up until another is picked. */
export function insist(control, value, text = value) {
  if (![...control.options].some((each) => each.value === value)) {
    control.append(h("option.gone", { value }, `${text} (no longer there)`));
    control.addEventListener("change", () => markIfGone(control));
  }
  control.value = value;
  markIfGone(control);
}

export const columnSelect = (columns, none) =>
  select([["", none], ...columns.map(({ name }) => [name, name])]);

export const numberInput = (attributes) => h("input", { type: "number", ...attributes });

export const numberIn = (input, scale = 1) =>
  input.value === "" ? undefined : input.valueAsNumber / scale;

export const option = (input, title, text) =>
  h("label.option", input, h("span", h("b", title), h("small", text)));

/** Opens whatever hides `element`. */
export function unfold(element) {
  for (let fold = element; (fold = fold.parentElement?.closest("details"));) fold.open = true;
}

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

export function leadTo(control) {
  unfold(control);
  control.focus({ preventScroll: true });
  control.scrollIntoView({ block: "center" });
  control.classList.add("meant");
}

export function showProblem(form, problem, fallback) {
  const holder = holderOf(form, problem.field ?? "");
  const note = problemNote(problem);
  (holder ?? fallback).append(note);
  unfold(note);
  const control = holder?.querySelector("input, select");
  if (control) {
    control.ariaInvalid = "true";
    control.focus({ preventScroll: true });
  }
  note.scrollIntoView({ block: "center" });
}
