// Buttons that call the API, and the dialogs that they open.

import { download, patch, post, remove } from "./api.js";
import { h } from "./dom.js";
import { field } from "./fields.js";
import { go, reload } from "./router.js";
import { problemNote } from "./states.js";

/** Resolves to whether the dialog was confirmed. With no `confirm` it only informs. */
export function ask(title, body, confirm) {
  const answer = (value) => (event) => {
    event.preventDefault();
    dialog.close(value);
  };
  const dismiss = h(
    "button",
    { type: "button", onclick: answer("") },
    confirm ? "Not now" : "Close",
  );
  const buttons = h("div.actions", dismiss, confirm && h("button.primary", confirm));
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("form.stack", { onsubmit: answer("yes") }, h("h2", title), body, buttons),
  );
  document.body.append(dialog);
  dialog.showModal();
  dialog.addEventListener("click", ({ target }) => target.closest("a") && dialog.close(""));
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}

/** A button that is busy while `work` runs and explains a failure. */
export function action(label, work, selector = "button") {
  const button = h(selector, { type: "button" }, label);
  button.addEventListener("click", async () => {
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    await work().catch(
      (error) => error.status === 401 || ask("That did not work", problemNote(error)),
    );
    button.ariaBusy = null;
  });
  return button;
}

export const downloadButton = (label, path, name, selector) =>
  action(label, () => download(path, name), selector);

export function deleteButton(what, path, consequence, back) {
  async function work() {
    if (!(await ask(`Delete this ${what}?`, h("p", consequence), "Delete"))) return;
    await remove(path);
    go(back);
  }
  return action("Delete", work, "button.danger");
}

/** With a `consequence`, it asks first. */
export function cancelButton(path, consequence) {
  return action("Cancel", async () => {
    if (consequence && !(await ask("Stop it?", h("p", consequence), "Stop"))) return;
    await post(`${path}/cancel`);
    reload();
  });
}

export function renameButton(path, name) {
  return action("Rename", async () => {
    const input = h("input", { value: name, maxlength: 200, autofocus: true });
    if (!(await ask("Give it a name", field("name", "Name", input), "Save"))) return;
    await patch(path, { name: input.value.trim() || null });
    reload();
  });
}
