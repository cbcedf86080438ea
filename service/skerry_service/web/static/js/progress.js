// The progress of a job, or of the jobs of a comparison: live, or replayed once it is over.

import { fill, h } from "./dom.js";
import { follow, isFinal } from "./events.js";
import { loadPlotly } from "./figures.js";
import { count, duration, FRONT, measure } from "./format.js";
import { historyCharts } from "./history.js";
import { reload } from "./router.js";
import { later, problemNote } from "./states.js";
import { badge, card, table, tile } from "./widgets.js";
import { MEANING } from "./words.js";

const REDRAW_MILLISECONDS = 300;
const RUNNING_G =
  "The running G is a quick estimate. The final G is computed afresh and more exactly, so the two differ a little.";

export function progressBar({ status, progress }) {
  const share = progress.share ?? progress.generations / (progress.total_generations || 1);
  const value = status === "succeeded" ? 1 : share;
  return h("progress", { value, "aria-label": "Progress" });
}

/** An extension's counts run on from those of the job that it extends. */
export const withEarlier = (job) => (job.extends ? ", with the earlier job's" : "");

function timeLeft({ seconds_left: left }) {
  if (left == null) return null;
  return left ? `about ${duration(Math.max(left, 1))} left` : "scoring the front";
}

function oneJob(job) {
  const { progress } = job;
  const isOver = isFinal(job.status);
  return [
    !isOver && progressBar(job),
    !isOver && progress.stage === "all_rows" && h("p.hint", "Fitting the best models on all rows."),
    job.status === "queued" && h("p.hint", job.waiting_for ?? "Waiting to start."),
    h(
      "dl.tiles",
      tile(
        `Generations${withEarlier(job)}`,
        count(progress.generations),
        progress.total_generations > 0 && `of ${count(progress.total_generations)}`,
      ),
      tile(
        `Candidates${withEarlier(job)}`,
        count(progress.candidates),
        `${count(progress.candidates_per_second)} a second`,
      ),
      tile("Points on the front", count(progress.front_size)),
      progress.measure &&
        tile(
          `Running ${progress.measure}`,
          measure(progress),
          "a quick estimate, on the search rows",
        ),
      tile("Time", duration(progress.seconds), !isOver && timeLeft(progress)),
    ),
  ];
}

/** The table stays and its cells change, so that a link keeps the focus. */
function manyJobs(jobs) {
  const cells = jobs.map(() => Array.from({ length: 4 }, () => h("span")));
  const name = jobs.find((job) => job.progress.measure)?.progress.measure ?? "measure";
  const rows = jobs.map((job, k) => [h("a", { href: `#/jobs/${job.id}` }, job.label), ...cells[k]]);
  function refresh() {
    jobs.forEach((job, k) => {
      const state = job.error ? h("small", job.error.plain) : progressBar(job);
      [badge(job.status), state, count(job.progress.front_size), measure(job.progress)].forEach(
        (part, column) => fill(cells[k][column], part),
      );
    });
  }
  return {
    element: table(["Job", "Status", "Progress", "Points", `Running ${name}`], rows),
    refresh,
  };
}

function summaryOf(jobs, isComparison) {
  if (isComparison) return manyJobs(jobs);
  const element = h("div.stack");
  return { element, refresh: () => fill(element, oneJob(jobs[0])) };
}

/** `owner` is the job or comparison at `path`. The view is drawn again when it ends.
 * A comparison's jobs each have a `label`. */
export function progressView(path, owner, jobs, { signal, onStatus }) {
  const isComparison = "jobs" in owner;
  const subject = isComparison ? null : owner.id;
  const wasOver = isFinal(owner.status);
  const series = new Map(jobs.map((job) => [job.id, { job, name: job.label ?? "", steps: [] }]));
  const summary = summaryOf(jobs, isComparison);
  const [connection, meaning] = [h("div"), h("p.hint")];
  let charts, timer;

  function refresh() {
    timer = null;
    summary.refresh();
    const name = jobs.find((job) => job.progress.measure)?.progress.measure;
    fill(meaning, MEANING[name], name === "G" && ` ${RUNNING_G}`);
    charts?.update([...series.values()]);
  }
  function onEvent({ job: id, status, progress, error }) {
    if (!wasOver && id === subject) onStatus(status);
    const { job, steps } = series.get(id) ?? {};
    if (!job) return;
    if (progress?.generations) steps.push(progress);
    if (!isFinal(job.status))
      Object.assign(job, { status, error, progress: progress ?? job.progress });
    timer ??= setTimeout(refresh, REDRAW_MILLISECONDS);
  }
  function onConnection(isUp) {
    fill(
      connection,
      !isUp && h("p.note.warning", { role: "status" }, "The connection was lost. Trying again…"),
    );
  }

  follow(path, subject, { signal, onEvent, onConnection }).then(
    () => signal.aborted || wasOver || reload(),
    (error) => fill(connection, problemNote(error)),
  );
  const history = later("Loading the charts", async () => {
    await loadPlotly();
    charts = historyCharts([...series.values()]);
    return charts.element;
  });
  refresh();
  return [
    connection,
    card("The search", FRONT, summary.element),
    card("Over time", null, meaning, history),
  ];
}
