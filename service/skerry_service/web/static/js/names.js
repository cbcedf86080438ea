// Short forms of long names that still differ. The server's `figures/names.py` has the same rule.

import { h } from "./dom.js";
import { table } from "./widgets.js";

/** Names that share a long start usually differ at the end, so the middle goes. */
export function shortened(text, most) {
  const signs = [...text];
  const tail = Math.floor(most / 3);
  return signs.length <= most
    ? text
    : [...signs.slice(0, most - tail - 1), "…", ...signs.slice(-tail)].join("");
}

function among(name, alike, most) {
  const [signs, others] = [[...name], alike.map((other) => [...other])];
  if (alike.length === 1 || signs.length <= most) return shortened(name, most);
  const head = Math.floor(most / 4);
  const differs = signs.findIndex((sign, k) => others.some((other) => other[k] !== sign));
  const shared = differs < 0 ? signs : signs.slice(0, differs);
  // From the start of the word that differs, if that is near.
  const rest = signs.slice(Math.max(shared.lastIndexOf(" ") + 1, shared.length - head));
  const room = most - head - 1;
  const end =
    rest.length <= room
      ? rest.join("")
      : `${rest
          .slice(0, room - 1)
          .join("")
          .trimEnd()}…`;
  return `${signs.slice(0, head).join("")}…${end}`;
}

/** Those that would be cut alike show where they differ, or failing that get a number. */
export function shortForms(names, most) {
  const alike = Map.groupBy(names, (name) => shortened(name, most));
  const forms = names.map((name) => among(name, alike.get(shortened(name, most)), most));
  const isUnique = (form) => forms.indexOf(form) === forms.lastIndexOf(form);
  return forms.map((form, k) => (isUnique(form) ? form : `${k + 1}. ${form}`));
}

/** `pairs` are `[short, full]`. A tooltip would be out of reach of a keyboard or a finger. */
export function namesInFull(pairs) {
  const cut = pairs.filter(([short, full]) => short !== full);
  return (
    cut.length > 0 &&
    h("details.names", h("summary", "Names in full"), table(["Short form", "Full name"], cut))
  );
}
