// From a table to a search: the target, the goal and the families.

import { deleteButton } from "../actions.js";
import { get, post, Problem } from "../api.js";
import { h } from "../dom.js";
import {
  clearProblem,
  insist,
  leadTo,
  namedField,
  select,
  showProblem,
  unfold,
} from "../fields.js";
import { counted, moment } from "../format.js";
import { noticesOf, remarks } from "../notices.js";
import { hasNoFront } from "../records.js";
import { go, search } from "../router.js";
import { columnsPart } from "../setup/columns.js";
import { keepDraft } from "../setup/draft.js";
import { familiesPart } from "../setup/families.js";
import { goalPart, isQuantity, MOST_LIKELY_CLASSES } from "../setup/goal.js";
import { optionsPart } from "../setup/options.js";
import { rereadForm } from "../upload.js";
import { card, heading } from "../widgets.js";

/** Beside a model's scores, the target is a column of classes. */
function likelyTarget(columns, wanted, hasScores) {
  const usable = columns.filter(({ kind }) => ["category", "number"].includes(kind));
  // Numbered classes may be many, but then each has a column of scores.
  const isOfClasses = (column) =>
    !isQuantity(column, Math.max(columns.length, MOST_LIKELY_CLASSES));
  const classes = hasScores ? usable.filter(isOfClasses) : [];
  return (
    columns.find(({ name }) => name === wanted) ??
    columns.find(({ name }) => /^(class|label|target|outcome)$/i.test(name)) ??
    classes.at(-1) ??
    usable.at(-1) ??
    columns.at(-1)
  ).name;
}

/** One family is a job and several are a comparison. Resolves to the address of either. */
async function start({ data, families, ...rest }) {
  if (!families.length)
    throw new Problem({ title: "No family", detail: "Tick at least one.", field: "family" });
  if (families.length === 1)
    return `/jobs/${(await post("jobs", { data, family: families[0], ...rest })).id}`;
  return `/comparisons/${(await post("comparisons", { data: [data], families, ...rest })).id}`;
}

/** The form starts as it was for `jobs`, if there are any. */
function searchForm(table, { knownFamilies, knownObjectives, otherTables, jobs }, query) {
  const hasScores = query.get("family") === "scores";
  const wanted = hasScores ? [{ name: "scores" }] : jobs.map(({ spec }) => spec.family);
  const names = table.columns.map(({ name }) => [name, name]);
  const target = select(names, {
    value: likelyTarget(table.columns, query.get("target"), hasScores),
    onchange: suitTarget,
  });
  const columns = columnsPart(table.columns);
  const goal = goalPart(knownObjectives);
  const families = familiesPart(knownFamilies, table.columns, wanted);
  const more = optionsPart(table, otherTables);
  const button = h("button.primary.large", "Start the search");
  const trouble = h("div");

  function suitGoal() {
    families.offer(goal);
    more.suit(goal.read());
  }
  function suitTarget() {
    columns.markTarget(target.value);
    const column = columns.current(target.value);
    if (column) goal.suit(column, table.columns.length, families.hasScores());
    suitGoal();
  }
  async function submit() {
    const data = {
      dataset: table.id,
      target: target.value,
      ...columns.read(target.value),
      ...more.data(),
    };
    return start({ data, families: families.read(), problem: goal.read(), search: more.search() });
  }
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaBusy) return;
    button.ariaBusy = "true";
    clearProblem(form);
    await submit().then(go, (problem) => showProblem(form, problem, trouble));
    button.ariaBusy = null;
  }
  function restore(job) {
    const { data, problem, family } = job.spec;
    insist(target, data.target);
    columns.restore(job);
    if (!hasNoFront(job)) goal.restore(problem);
    more.restore(job, knownFamilies.find(({ name }) => name === family.name)?.generations);
  }
  goal.element.addEventListener("change", suitGoal);
  columns.element.addEventListener("change", suitTarget);
  if (jobs.length) restore(jobs[0]);
  suitTarget();

  const form = h(
    "form.stack.numbered",
    { onsubmit },
    card(
      "Check the columns",
      "Untick any that would not be known when you predict. Ids and free text are left out.",
      columns.element,
    ),
    card(
      "Say what to predict",
      null,
      h("div.fields.wide", namedField("data.target", target)),
      goal.element,
    ),
    card(
      "Choose families of model",
      "Tick two or more to compare them.",
      families.element,
      more.element,
    ),
    trouble,
    button,
  );
  // A browser says nothing of an invalid field that is folded away.
  form.addEventListener("invalid", (event) => unfold(event.target), { capture: true });
  keepDraft(form, table.id, jobs.map(({ id }) => id).join());
  const field = query.get("field");
  const meant = ["data.kinds", "data.spellings"].includes(field)
    ? columns.kindControl(query.get("column"))
    : field && form.querySelector(`[data-field="${CSS.escape(field)}"] select`);
  if (meant) requestAnimationFrame(() => leadTo(meant)); // by then the form is on the page
  return form;
}

export async function setupView({ id, query, signal }) {
  const path = `datasets/${id}`;
  const routes = [path, "families", "objectives", "datasets?limit=100"];
  routes.push(...query.getAll("job").map((job) => `jobs/${encodeURIComponent(job)}`));
  const [table, knownFamilies, knownObjectives, tables, ...jobs] = await Promise.all(
    routes.map((route) => get(route, signal)),
  );
  const otherTables = tables.items.filter((other) => other.id !== id);
  const facts = [
    counted(table.rows, "row"),
    counted(table.columns.length, "column"),
    table.encoding,
    moment(table.created_at),
  ];
  return [
    heading(table.name, facts, deleteButton("table", path, "This cannot be undone.", "/tables")),
    remarks(noticesOf(table), () => location.hash),
    rereadForm(id, signal, search),
    searchForm(table, { knownFamilies, knownObjectives, otherTables, jobs }, query),
  ];
}
