// The lists of tables, jobs, comparisons and models.

import { action } from "../actions.js";
import { get, post } from "../api.js";
import { fill, h } from "../dom.js";
import { isFinal, pause } from "../events.js";
import { capital, count, counted, measure, moment } from "../format.js";
import { progressBar } from "../progress.js";
import {
  comparisonName,
  dataOf,
  hasNoFront,
  jobName,
  modelName,
  specOf,
  tableName,
} from "../records.js";
import { go, reload } from "../router.js";
import { empty } from "../states.js";
import { badge, heading, table } from "../widgets.js";

const PAGE = 25;
const POLL_MILLISECONDS = 2000;

const link = (section, { id }, text) => h("a", { href: `#/${section}/${id}` }, text);

function pager(section, { offset, total, items }) {
  const step = (to, text) => h("a.button", { href: `#/${section}?offset=${to}` }, text);
  return (
    total > items.length &&
    h(
      "nav.actions",
      { "aria-label": "Pages" },
      h("small", `${count(offset + 1)} to ${count(offset + items.length)} of ${count(total)}`),
      offset > 0 && step(Math.max(0, offset - PAGE), "Newer"),
      offset + PAGE < total && step(offset + PAGE, "Older"),
    )
  );
}

/** Keeps the `live` cells of unfinished items up to date, and leaves the rest of the rows alone. */
async function poll(path, items, show, signal) {
  while (items.some((item) => item.status && !isFinal(item.status))) {
    await pause(POLL_MILLISECONDS);
    if (signal.aborted) return;
    // A failed poll keeps what is shown; the next one may work.
    items = (await get(path, signal).catch(() => ({ items }))).items;
    items.forEach(show);
  }
}

function list({ section, route = section, names, row, live = () => [], none, actions }) {
  return async ({ query, signal }) => {
    const path = `${route}?offset=${Number(query.get("offset")) || 0}&limit=${PAGE}`;
    const page = await get(path, signal);
    const start = h("a.button.primary", { href: "#/" }, "New search");
    if (!page.total)
      return [heading(capital(section), []), empty(`No ${section} yet`, none, start)];
    if (!page.items.length) {
      const newest = h("a.button", { href: `#/${section}` }, "Show the newest");
      const text = `The list ends at ${count(page.total)}.`;
      return [heading(capital(section), []), empty("Nothing this far back", text, newest)];
    }
    const cells = new Map(
      page.items.map((item) => [item.id, live(item).map((part) => h("span", part))]),
    );
    const rows = page.items.map(async (item) => [
      ...(await row(item)),
      ...cells.get(item.id),
      h("small", moment(item.created_at)),
    ]);
    poll(
      path,
      page.items,
      (item) => cells.get(item.id)?.forEach((cell, k) => fill(cell, live(item)[k])),
      signal,
    );
    const body = h("div.card.listing", table([...names, "Created"], await Promise.all(rows)));
    return [
      heading(capital(section), [], [await actions?.(body), start]),
      body,
      pager(section, page),
    ];
  };
}

function outcome(job) {
  if (!job.result) return !isFinal(job.status) && progressBar(job);
  if (hasNoFront(job)) return counted(job.result.classes.length, "class", "classes");
  const { scores, measure: name } = job.result;
  const split = scores.test ? "test" : "search";
  return (
    scores[split]?.[name] && [
      `${name} ${measure(scores[split][name])} `,
      h("small", `on ${split} rows`),
    ]
  );
}

// The jobs to compare, on any page of the list.
const ticked = new Set();

/** A job can be deleted here, in another tab or by a program. */
const untickDeleted = () =>
  Promise.all(
    [...ticked].map((id) =>
      get(`jobs/${id}`).catch(({ status }) => status === 404 && ticked.delete(id)),
    ),
  );

async function compareButtons(body) {
  await untickDeleted();
  const button = action("Compare ticked jobs", async () => {
    const { id } = await post("comparisons", { jobs: [...ticked] });
    ticked.clear();
    go(`/comparisons/${id}`);
  });
  const untick = h("button.link", { onclick: () => (ticked.clear(), reload()) });
  function refresh() {
    button.disabled = ticked.size < 2;
    untick.hidden = !ticked.size;
    untick.textContent = `Untick ${counted(ticked.size, "job")}`;
  }
  body.addEventListener("change", ({ target }) => {
    ticked[target.checked ? "add" : "delete"](target.value);
    refresh();
  });
  refresh();
  return [untick, button];
}

/** The tables and the targets of these data specs, as two cells. */
async function tablesAndTargets(data) {
  const tables = await Promise.all(data.map(({ dataset }) => tableName(dataset)));
  return [tables, data.map(({ target }) => target)].map((names) => [...new Set(names)].join(", "));
}

export const tableList = list({
  section: "tables",
  route: "datasets",
  names: ["Table", "Size"],
  row: (item) => [
    link("tables", item, item.name),
    `${counted(item.rows, "row")}, ${counted(item.columns.length, "column")}`,
  ],
  none: "Bring a file or take an example, and it is kept here.",
});

export const jobList = list({
  section: "jobs",
  names: ["Job", "Table", "Predicts", "Status", "Result"],
  row: async (job) => [
    h(
      "span.ticked",
      h("input", {
        type: "checkbox",
        value: job.id,
        checked: ticked.has(job.id),
        "aria-label": `Compare job ${job.id}`,
      }),
      link("jobs", job, jobName(job)),
    ),
    ...(await tablesAndTargets([job.spec.data])),
  ],
  live: (job) => [badge(job.status), outcome(job)],
  actions: compareButtons,
  none: "A job searches one family of models for its best trade-offs.",
});

export const comparisonList = list({
  section: "comparisons",
  names: ["Comparison", "Table", "Predicts", "Status", "Result"],
  row: async (item) => [
    link("comparisons", item, comparisonName(item)),
    ...(await tablesAndTargets(await dataOf(item))),
  ],
  live: ({ status, verdict, jobs, jobs_done }) => [
    badge(status),
    verdict ?? `${jobs_done} of ${counted(jobs.length, "job")} done`,
  ],
  none: "Tick two or more families when you start a search, and they are compared here.",
});

export const modelList = list({
  section: "models",
  names: ["Model", "Table", "Predicts", "How it was chosen"],
  row: async (item) => [
    link("models", item, modelName(item)),
    ...(await tablesAndTargets([(await specOf(item.job)).data])),
    item.plain_explanation,
  ],
  none: "Keep a choice from a finished job, and its model is here to download.",
});
