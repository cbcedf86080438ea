// Keeps what was typed into a form until the tab is closed, so that Back and a reload lose nothing.

import { unfold } from "../fields.js";

// `control.labels` is empty until the form is on the page.
const nameOf = (control) =>
  control.ariaLabel ?? (control.closest("label") ?? control.previousElementSibling).textContent;
const propertyOf = ({ type }) => (["checkbox", "radio"].includes(type) ? "checked" : "value");

/** Edits are made again in their order, since one control can change what others offer. */
export function keepDraft(form, key) {
  const edits = JSON.parse(sessionStorage.getItem(key) ?? "[]");
  for (const [name, value] of edits) {
    const control = [...form.querySelectorAll("input, select")].find(
      (each) => nameOf(each) === name,
    );
    if (!control) continue;
    control[propertyOf(control)] = value;
    control.dispatchEvent(new Event("change", { bubbles: true }));
    unfold(control);
  }
  form.addEventListener("input", ({ target }) => {
    if (edits.at(-1)?.[0] === nameOf(target)) edits.pop();
    edits.push([nameOf(target), target[propertyOf(target)]]);
    sessionStorage.setItem(key, JSON.stringify(edits));
  });
}
