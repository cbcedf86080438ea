// The chooser: every change previews a point on the search rows, and one can then be kept.

import { action } from "../actions.js";
import { post } from "../api.js";
import { fill, h } from "../dom.js";
import { noticesOf, warnings } from "../notices.js";
import { outlineView } from "../outline.js";
import { hasNoFront } from "../records.js";
import { go, remember } from "../router.js";
import { loading, problemNote } from "../states.js";
import { limitList } from "./limits.js";
import { mistakesForm } from "./mistakes.js";
import { objectivesForm } from "./objectives.js";
import { priceCurve, priceLine } from "./price.js";
import { asWritten, inBoxTerms, isFaithful } from "./selection.js";
import { choiceSnippets } from "./snippets.js";
import { headlineTiles } from "./summary.js";
import { unmetLimits } from "./unmet.js";

const TYPING_MILLISECONDS = 150;

function selectionOf(query) {
  try {
    return asWritten(JSON.parse(query.get("selection") ?? "{}"));
  } catch {
    return {}; // an address that was cut short
  }
}

const selectionIn = (form) => asWritten(form.read());

function readOnlyNote(selection, onclick) {
  return h(
    "div.note.warning.stack",
    h("p", "This choice has settings that the page has no boxes for, so it is shown read-only."),
    h("pre", JSON.stringify(selection)),
    h("button", { onclick }, "Drop those settings and edit the rest"),
  );
}

function preview(choice, origin, more) {
  return [
    origin?.(choice),
    headlineTiles(choice),
    limitList(choice.limits, more),
    priceLine(choice.price),
    h("p.hint", choice.plain_explanation),
    warnings(noticesOf(choice)),
  ];
}

/** `path` is that of a job or of a comparison; `job` and its `table` give what can be named.
 * `origin(choice)` says where a comparison's choice comes from. */
export function chooser({ path, job, table, query, signal, dataset, origin }) {
  const itself = h("div.stack.itself");
  const columns = table.columns.filter(({ name }) => name !== job.spec.data.target);
  const isJob = path.startsWith("jobs/");
  const form =
    job.spec.problem.kind === "tradeoff" && !hasNoFront(job)
      ? objectivesForm(job, columns, { isJob, itself, signal })
      : mistakesForm(job.result.classes, columns, {
          isTree: isJob && job.spec.family.name === "tree",
          itself,
        });
  const route = (isPreview) =>
    `${path}/selections?${new URLSearchParams({ preview: isPreview, ...(dataset && { dataset }) })}`;
  const curve = priceCurve(`${path}/curve${dataset ? `?dataset=${dataset}` : ""}`, signal);
  const answer = h("div.stack", { "aria-live": "polite" }, loading("Choosing"));
  const code = h("div.stack");
  const keep = action(
    "Keep this choice",
    async () => go(`/models/${(await post(route(false), current())).id}`),
    "button.primary.large",
  );
  const clear = h("button.link", { onclick: () => change({}) }, "Clear the boxes");
  const aside = h(
    "aside.card",
    h("div.between", h("h2", "Preview"), clear),
    answer,
    keep,
    h(
      "small",
      "A choice is made without the test rows. Keep it to see how it does there, and to download the model.",
    ),
  );
  new ResizeObserver(() => aside.style.setProperty("--height", `${aside.offsetHeight}px`)).observe(
    aside,
  );
  // On a narrow screen the preview is out of sight, below the form.
  const brief = h("button.note.bad.brief", { onclick: () => aside.scrollIntoView() });
  const notice = h("div.notice");
  const element = h(
    "div.chooser",
    brief,
    notice,
    h("div.stack", form.element, curve.element),
    aside,
    h("details.card", h("summary", "Make the same choice in code"), code),
  );
  let asking = new AbortController();
  let timer;
  let fixed; // a selection that the form cannot hold
  const current = () => fixed ?? selectionIn(form);

  function settle(state, ...content) {
    element.dataset.state = state;
    keep.disabled = state !== "ready";
    if (content.length) fill(answer, content);
  }
  function markMissed(reports = []) {
    const missed = reports.filter(({ met }) => !met);
    for (const box of form.boxes)
      box.input.classList.toggle(
        "unmet",
        missed.some(({ limit }) => box.isMine(limit)),
      );
  }
  const offer = (loosened) =>
    h("button", { onclick: () => change(loosened) }, "Use the nearest limits");
  function refuse(problem, selection) {
    markMissed(problem.context?.limits);
    settle(
      "refused",
      problem.code === "limits_unmet"
        ? unmetLimits(problem.context, selection, { offer, more: curve.buttonsFor(selection) })
        : problemNote(problem),
      // Unless the request itself is at fault, the same one may work next time.
      selection && problem.status !== 422 && h("button", { onclick: askSoon }, "Try again"),
    );
    fill(brief, h("strong", answer.querySelector("strong").textContent), " ", h("u", "See why"));
  }
  async function ask() {
    const selection = current();
    const typo = !fixed && form.element.querySelector("[aria-invalid]:not([hidden] *)");
    if (typo) return refuse({ title: "Check that number", message: typo.dataset.fault });
    remember("selection", JSON.stringify(selection));
    fill(code, choiceSnippets(path, selection, dataset));
    const asked = AbortSignal.any([signal, asking.signal]);
    try {
      const choice = await post(route(true), selection, asked);
      markMissed();
      form.show(choice);
      fill(
        itself,
        outlineView(choice.outline, choice.classes),
        h(
          "p.hint",
          `Keep this choice to ${choice.outline.is_cut ? "see all of it, and " : ""}download it.`,
        ),
      );
      settle("ready", preview(choice, origin, curve.buttonsFor(selection)));
    } catch (problem) {
      if (!asked.aborted) refuse(problem, selection);
    }
  }
  function askSoon() {
    curve.clear();
    asking.abort();
    asking = new AbortController();
    settle("asking");
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || ask(), TYPING_MILLISECONDS);
  }
  function load(selection) {
    const boxed = inBoxTerms(selection);
    form.restore(boxed);
    fixed = isFaithful(selectionIn(form), boxed) ? null : selection;
    element.classList.toggle("read-only", Boolean(fixed));
    fill(notice, fixed && readOnlyNote(fixed, () => change(selectionIn(form))));
  }
  function change(selection) {
    load(selection);
    askSoon();
  }

  load(selectionOf(query));
  form.element.addEventListener("input", () => fixed || askSoon());
  settle("asking");
  ask();
  return element;
}
