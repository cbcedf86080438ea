// Parts of a chooser that are folded away until they are wanted.

import { h } from "../dom.js";

/** Each part has a `title`, a `body`, and a `restore` that says whether the selection uses it. */
export function folded(parts) {
  const elements = parts.map(({ title, body }) =>
    h("details.settings", h("summary", title), h("div.stack", body)),
  );
  return {
    elements,
    restore: (selection) =>
      parts.forEach((part, k) => (elements[k].open = part.restore(selection) || elements[k].open)),
  };
}
