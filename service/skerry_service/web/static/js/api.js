// Calls to the public API. All go through fetch, since nothing else can carry the key.

const KEY = "skerry-key";

export const key = {
  get: () => sessionStorage.getItem(KEY),
  set: (value) => sessionStorage.setItem(KEY, value),
};

/** An error with the fields of the API's problem details. */
export class Problem extends Error {
  constructor(details) {
    super(details.plain ?? details.detail);
    Object.assign(this, details);
  }
}

export const address = (path) => new URL(`v1/${path}`, document.baseURI).href;

export async function request(path, { headers = {}, ...options } = {}) {
  if (key.get()) headers.Authorization = `Bearer ${key.get()}`;
  const response = await fetch(address(path), { headers, ...options }).catch((error) => {
    if (error.name === "AbortError") throw error;
    const detail = "Check that the server is running, then try again.";
    throw new Problem({ code: "unreachable", title: "Skerry does not answer", detail });
  });
  if (response.ok) return response;
  if (response.status === 401) dispatchEvent(new Event("keywanted"));
  // A proxy in between answers with a page of its own.
  const detail = `The server answered ${response.status} ${response.statusText}.`;
  throw new Problem(await response.json().catch(() => ({ title: "Failed", detail })));
}

// A class can be an integer too long for a JavaScript number. The API takes it back as text.
const keepLongIntegers = (_, value, { source } = {}) =>
  typeof value === "number" && /^-?\d{16,}$/.test(source) ? source : value;

export async function get(path, signal) {
  return JSON.parse(await (await request(path, { signal })).text(), keepLongIntegers);
}

const sending = (method) => async (path, body, signal) => {
  const headers = { "Content-Type": "application/json" };
  const options = { method, headers, body: JSON.stringify(body), signal };
  return JSON.parse(await (await request(path, options)).text(), keepLongIntegers);
};

export const post = sending("POST");
export const patch = sending("PATCH");

export const remove = (path) => request(path, { method: "DELETE" });

/** A browser reads a file only as it was when it was chosen, and a folder not at all. */
export const isReadable = (file) =>
  file
    .stream()
    .getReader()
    .read()
    .then(
      () => true,
      () => false,
    );

export async function upload(file, options) {
  if (!(await isReadable(file))) {
    const detail = `“${file.name}” is a folder, or a file that has moved. Choose one file.`;
    throw new Problem({ code: "no_file", title: "That is not a file", detail });
  }
  const query = new URLSearchParams({ name: file.name, ...options });
  const headers = { "Content-Type": "application/octet-stream" };
  return (await request(`datasets?${query}`, { method: "POST", headers, body: file })).json();
}

export async function download(path, name) {
  const href = URL.createObjectURL(await (await request(path)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

const answers = new Map();

/** As `get`, for the parts of an answer that never change. A failure is not kept. */
export function getOnce(path) {
  if (!answers.has(path)) {
    answers.set(path, get(path));
    answers.get(path).catch(() => answers.delete(path));
  }
  return answers.get(path);
}
