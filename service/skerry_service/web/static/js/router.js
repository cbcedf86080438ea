// Addresses after the `#`, so that every view has its own and the server needs no routes for them.

export function here() {
  const url = new URL(location.hash.slice(1) || "/", "http://page");
  return { parts: url.pathname.split("/").filter(Boolean), query: url.searchParams };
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
  if (value) query.set(name, value);
  else query.delete(name);
  history.replaceState(null, "", `#/${parts.join("/")}${query.size ? `?${query}` : ""}`);
}
