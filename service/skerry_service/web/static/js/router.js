// Addresses after the `#`, so that every view has its own and the server needs no routes for them.

export const search = () => location.hash.replace(/^[^?]*/, "");

export function here() {
  const parts = location.hash.slice(1).split("?")[0].split("/").filter(Boolean);
  return { parts, query: new URLSearchParams(search()) };
}

export function go(path) {
  location.hash = path;
}

export function reload() {
  dispatchEvent(new HashChangeEvent("hashchange"));
}

/** Keeps a value in the address without drawing the view again. */
export function remember(name, value) {
  const { parts, query } = here();
  query.set(name, value);
  history.replaceState(null, "", `#/${parts.join("/")}?${query}`);
}
