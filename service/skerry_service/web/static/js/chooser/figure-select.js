// A list of things that a selection can ask for, some of which need an action.

import { h } from "../dom.js";
import { isFaithful } from "./selection.js";

/** Each entry is `[label, value(), isOffered()]`, where `value` gives a part of a request. */
export function figureSelect(entries) {
  const element = h(
    "select",
    entries.map(([label]) => h("option", label)),
  );
  return {
    element,
    /** Falls back to the first entry if the chosen one is no longer offered. */
    get() {
      entries.forEach(([, , isOffered], k) => {
        const option = element.options[k];
        option.hidden = option.disabled = Boolean(isOffered) && !isOffered();
      });
      if (element.selectedOptions[0].disabled) element.selectedIndex = 0;
      return entries[element.selectedIndex][1]();
    },
    set(wanted) {
      element.selectedIndex = Math.max(
        0,
        entries.findIndex(([, value]) => isFaithful(value(), wanted)),
      );
    },
  };
}
