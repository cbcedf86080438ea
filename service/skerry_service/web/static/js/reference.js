// The API reference: Swagger UI, on the server's own OpenAPI document and with the page's key.

import { get, key } from "./api.js";
import { fill } from "./dom.js";
import { failure } from "./states.js";
import { keyView } from "./views/key.js";

const main = document.querySelector("main");
const retry = () => location.reload();

async function show() {
  const spec = await get("../openapi.json");
  // The page's own styles are for the key's form, and would upset Swagger UI's.
  for (const sheet of document.querySelectorAll("link.own")) sheet.remove();
  const ui = SwaggerUIBundle({
    domNode: main,
    spec: { ...spec, servers: [{ url: new URL(".", document.baseURI).href }] },
    validatorUrl: null,
    onComplete: () => key.get() && ui.preauthorizeApiKey("key", key.get()),
  });
}

show().catch((error) => fill(main, error.status === 401 ? keyView(retry) : failure(error, retry)));
