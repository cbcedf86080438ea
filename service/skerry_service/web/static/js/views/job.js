// A job: its progress while it runs, then its chooser and its figures.

import {
  action,
  ask,
  cancelButton,
  deleteButton,
  downloadButton,
  renameButton,
} from "../actions.js";
import { get, post } from "../api.js";
import { chooser } from "../chooser/chooser.js";
import { h } from "../dom.js";
import { isFinal } from "../events.js";
import { field, numberInput } from "../fields.js";
import { fetchFigures, figureCard, loadPlotly } from "../figures.js";
import {
  count,
  counted,
  duration,
  familyName,
  GOALS,
  moment,
  number,
  parameterText,
} from "../format.js";
import { loadMetrics } from "../metrics.js";
import { shortened } from "../names.js";
import { noticesOf, remarks, setupOf } from "../notices.js";
import { progressView, withEarlier } from "../progress.js";
import { hasNoFront, recordLink, tableLink, tableOf } from "../records.js";
import { go } from "../router.js";
import { empty, later, problemNote } from "../states.js";
import { card, heading, liveBadge, properties, scoreTiles, table, tabs, tile } from "../widgets.js";

const STOPS = {
  generations: "It ran all of its generations.",
  max_seconds: "It reached its time limit.",
  plateau: "It had stopped improving.",
  cancel: "It was cancelled.",
};

function extendButton(job) {
  return action("Extend", async () => {
    const input = numberInput({
      min: 1,
      required: true,
      autofocus: true,
      value: Math.max(1, job.result.generations),
    });
    const hint = "A new job carries on from this one, which stays as it is.";
    if (
      !(await ask(
        "Search for longer",
        field("generations", "More generations", input, hint),
        "Extend",
      ))
    )
      return;
    go(`/jobs/${(await post(`jobs/${job.id}/extend`, { generations: input.valueAsNumber })).id}`);
  });
}

function actions(job, path) {
  const rename = renameButton(path, job.name);
  if (!isFinal(job.status)) return [rename, cancelButton(path)];
  return [
    job.result && [
      downloadButton("Download report", `${path}/report`, `${job.id}.html`),
      extendButton(job),
    ],
    rename,
    deleteButton("job", path, "Its front goes with it. This cannot be undone.", "/jobs"),
  ];
}

function figures(path, signal) {
  const selection = (member) => new URLSearchParams({ selection: JSON.stringify({ member }) });
  const choose = (member) => go(`/${path}/choose?${selection(member)}`);
  const hasPoints = ({ figure }) => figure.data.some((trace) => trace.customdata);
  return later("Drawing the front", async () => {
    const found = await fetchFigures(path, signal);
    if (!found.length)
      return empty(
        "Nothing to draw",
        "The job was cancelled before its curves were scored. Extend it to get them.",
      );
    return found.map((figure) => figureCard(figure, hasPoints(figure) ? choose : null).element);
  });
}

function modelsCard(models) {
  const splits = Object.keys(models[0].auc);
  const rows = models
    .slice(0, 10)
    .map(({ parameters, auc }) => [
      shortened(parameterText(parameters), 120),
      ...splits.map((split) => number(auc[split])),
    ]);
  const hint = "AUC is the area under one model's own ROC curve: 0.5 is guessing and 1 is perfect.";
  return card(
    "The best models behind the front",
    hint,
    table(["Parameters", ...splits.map((split) => `AUC, ${split} rows`)], rows),
  );
}

function details({ id, spec, result }, path) {
  const facts = properties([
    ["Job", id],
    ["Why it stopped", STOPS[result.stopped_by]],
    [
      "Rows",
      Object.entries(result.rows)
        .map(([split, rows]) => `${count(rows)} ${split}`)
        .join(", "),
    ],
    ["Models tried", count(result.models_evaluated)],
    ["Features", result.features.join(", ")],
  ]);
  const fronts = Object.keys(result.scores).map((split) =>
    downloadButton(
      `Front on ${split} rows (CSV)`,
      `${path}/front?split=${split}&format=csv`,
      `${id}-${split}.csv`,
    ),
  );
  return [
    card("This job", null, facts, h("div.actions", fronts)),
    result.models?.length > 0 && modelsCard(result.models),
    card(
      "Its specification",
      "The same search, as the API takes it.",
      h("pre", JSON.stringify(spec, null, 2)),
    ),
  ];
}

function finished(job, path, { tab, query, signal, source }) {
  const { result, spec } = job;
  const parts = {
    choose: ["Choose a point", () => chooser({ path, job, table: source, query, signal })],
    front: ["Trade-offs", () => figures(path, signal)],
    progress: ["Progress", () => progressView(path, job, [job], { signal })],
    details: ["Details", () => details(job, path)],
  };
  if (hasNoFront(job)) return tabs(path, { choose: parts.choose, details: parts.details }, tab);
  const size = tile(
    "Points on the front",
    count(result.front_size),
    `${counted(result.candidates, "candidate")}${withEarlier(job) || ` in ${duration(job.progress.seconds)}`}`,
  );
  const first = spec.problem.kind === "separability" ? "front" : "choose";
  return [scoreTiles(result, size), tabs(path, parts, tab ?? first)];
}

function body(job, path, place) {
  if (job.result?.front_size) return finished(job, path, place);
  if (job.status === "cancelled")
    return empty("Nothing was found", "This job was cancelled before it had a front.");
  return [
    job.error && problemNote(job.error),
    (!job.error || job.progress.generations > 0) && progressView(path, job, [job], place),
  ];
}

export async function jobView(place) {
  const path = `jobs/${place.id}`;
  if (place.tab === "front") loadPlotly().catch(() => {}); // the tab reports a failure
  const [job] = await Promise.all([get(path, place.signal), loadMetrics()]);
  const { data, family, problem, search } = job.spec;
  const status = liveBadge(job.status);
  const about = `Predicting “${data.target}” with ${familyName(family)}`;
  const setup = setupOf([job]);
  const facts = [
    status.element,
    job.name && about,
    !hasNoFront(job) && GOALS[problem.kind],
    await tableLink(data.dataset),
    job.comparison && h("a", { href: `#/comparisons/${job.comparison}` }, "Part of a comparison"),
    job.extends && ["Extends ", recordLink(job.extends, "an earlier job")],
    search.seed !== 0 && `Seed ${search.seed}`,
    h("a", { href: setup }, "Back to the set-up"),
    moment(job.created_at),
  ];
  const source = await tableOf(data.dataset);
  return [
    heading(job.name ?? about, facts, actions(job, path)),
    remarks(noticesOf(source, job, job.result), () => setup),
    body(job, path, { ...place, source, onStatus: status.show }),
  ];
}
