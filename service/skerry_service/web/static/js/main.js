// Shows the view that the address names.

import { key, Problem } from "./api.js";
import { fill } from "./dom.js";
import { here, reload } from "./router.js";
import { failure, loading } from "./states.js";
import { comparisonView } from "./views/comparison.js";
import { jobView } from "./views/job.js";
import { keyView } from "./views/key.js";
import { comparisonList, jobList, modelList, tableList } from "./views/lists.js";
import { modelView } from "./views/model.js";
import { setupView } from "./views/setup.js";
import { startView } from "./views/start.js";

const SECTIONS = new Map([
  [undefined, [startView]],
  ["tables", [tableList, setupView]],
  ["jobs", [jobList, jobView]],
  ["comparisons", [comparisonList, comparisonView]],
  ["models", [modelList, modelView]],
]);

const SLOW_MILLISECONDS = 200;

const main = document.querySelector("main");
const forgetKey = document.querySelector("#forget-key");
let leaving = new AbortController();

async function build(signal) {
  const {
    parts: [section, id, tab],
    query,
  } = here();
  const view = SECTIONS.get(section)?.[id ? 1 : 0];
  try {
    if (!view)
      throw new Problem({ title: "No such page", detail: "Check the address.", status: 404 });
    return await view({ id, tab, query, signal });
  } catch (error) {
    return failure(error, reload);
  }
}

function markSection() {
  for (const link of document.querySelectorAll(".top nav a")) {
    link.ariaCurrent = link.hash === `#/${here().parts[0]}` ? "page" : null;
  }
  forgetKey.hidden = !key.get();
}

async function show() {
  leaving.abort();
  leaving = new AbortController();
  const { signal } = leaving;
  markSection();
  const wasOnTabs = document.activeElement.closest(".tabs");
  // A quick view replaces the last with no blank between them.
  const slow = setTimeout(
    () => signal.aborted || fill(main, loading("Loading")),
    SLOW_MILLISECONDS,
  );
  main.inert = true;
  const view = await build(signal);
  clearTimeout(slow);
  if (signal.aborted) return;
  main.inert = false;
  fill(main, view);
  document.title = [main.querySelector("h1")?.textContent, "Skerry"].filter(Boolean).join(" · ");
  if (!wasOnTabs) scrollTo(0, 0);
  (main.querySelector(wasOnTabs ? ".tabs [aria-current]" : "[autofocus]") ?? main).focus({
    preventScroll: true,
  });
}

/** Any request can find that the key is missing or has been withdrawn. */
function askForKey() {
  leaving.abort();
  main.inert = false;
  fill(main, keyView(reload));
  main.querySelector("input").focus();
}

/** Drafts, ticks, files and answers all belong to the key, so the page starts afresh. */
function forgetEverything() {
  sessionStorage.clear();
  history.replaceState(null, "", "#/");
  location.reload();
}

forgetKey.addEventListener("click", forgetEverything);
addEventListener("keywanted", askForKey);
addEventListener("hashchange", show);
show();
