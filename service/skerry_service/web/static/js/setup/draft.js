// Keeps what was typed into a form until the tab is closed, so that Back and a reload lose nothing.

import { insist, unfold } from "../fields.js";

// `control.labels` is empty until the form is on the page.
const nameOf = (control) =>
  control.ariaLabel ?? (control.closest("label") ?? control.previousElementSibling).textContent;
const propertyOf = ({ type }) => (["checkbox", "radio"].includes(type) ? "checked" : "value");

/**
 * Edits are made again in their order, since one control can change what others offer.
 * A table has a draft for each `origin` that the form can be filled in from.
 */
export function keepDraft(form, table, origin) {
  const key = `setup ${table} ${origin}`;
  const edits = JSON.parse(sessionStorage.getItem(key) ?? "[]");
  for (const [name, value, text] of edits) {
    const control = [...form.querySelectorAll("input, select")].find(
      (each) => nameOf(each) === name,
    );
    if (!control) continue;
    if (control.options) insist(control, value, text);
    else control[propertyOf(control)] = value;
    control.dispatchEvent(new Event("change", { bubbles: true }));
    unfold(control);
  }
  form.addEventListener("input", ({ target }) => {
    if (edits.at(-1)?.[0] === nameOf(target)) edits.pop();
    edits.push([nameOf(target), target[propertyOf(target)], target.selectedOptions?.[0].text]);
    sessionStorage.setItem(key, JSON.stringify(edits));
  });
}

/** For a file that is read again, which makes a new table. */
export function copyDrafts(from, to) {
  for (const [key, edits] of Object.entries(sessionStorage))
    if (key.startsWith(`setup ${from} `)) sessionStorage.setItem(key.replace(from, to), edits);
}
