// Asks for the API key of a server that wants one.

import { key } from "../api.js";
import { h } from "../dom.js";
import { field } from "../fields.js";
import { problemNote } from "../states.js";

export function keyView(retry) {
  // A header can hold nothing but visible ASCII.
  const input = h("input", {
    type: "password",
    required: true,
    autofocus: true,
    pattern: "\\s*[!-~]+\\s*",
  });
  const refused =
    key.get() &&
    problemNote({ title: "That key was not accepted", detail: "Check it and enter it again." });
  function onsubmit(event) {
    event.preventDefault();
    key.set(input.value.trim());
    retry();
  }
  return h(
    "form.card.stack.narrow",
    { onsubmit },
    h("h1", "This server needs a key"),
    field(
      "key",
      "API key",
      input,
      "Whoever runs the server has one for you. It is kept until you close this tab.",
    ),
    refused,
    h("button.primary", "Continue"),
  );
}
