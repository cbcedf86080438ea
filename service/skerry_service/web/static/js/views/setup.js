// From a table to a search: the target, the goal and the families.

import { deleteButton } from "../actions.js";
import { get, post, Problem } from "../api.js";
import { h } from "../dom.js";
import { clearProblem, namedField, select, showProblem, unfold } from "../fields.js";
import { counted, moment } from "../format.js";
import { go, search } from "../router.js";
import { columnsPart } from "../setup/columns.js";
import { keepDraft } from "../setup/draft.js";
import { familiesPart } from "../setup/families.js";
import { goalPart } from "../setup/goal.js";
import { optionsPart } from "../setup/options.js";
import { warnings } from "../states.js";
import { rereadForm } from "../upload.js";
import { card, heading } from "../widgets.js";

function likelyTarget(columns, wanted) {
  const named =
    columns.find(({ name }) => name === wanted) ??
    columns.find(({ name }) => /^(class|label|target|outcome)$/i.test(name));
  return (
    named ??
    columns.findLast(({ kind }) => ["category", "number"].includes(kind)) ??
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

function searchForm(table, knownFamilies, knownObjectives, otherTables, query) {
  const names = table.columns.map(({ name }) => [name, name]);
  const target = select(names, {
    value: likelyTarget(table.columns, query.get("target")),
    onchange: suitTarget,
  });
  const columns = columnsPart(table.columns);
  const goal = goalPart(knownObjectives);
  const families = familiesPart(knownFamilies, table.columns, query.get("family"));
  const more = optionsPart(table, otherTables);
  const button = h("button.primary.large", "Start the search");
  const trouble = h("div");

  function suitGoal() {
    families.offer(goal);
    more.suit(goal.read());
  }
  function suitTarget() {
    columns.markTarget(target.value);
    goal.suit(table.columns[target.selectedIndex], table.columns.length);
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
  goal.element.addEventListener("change", suitGoal);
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
  keepDraft(form, `setup-${table.id}`);
  return form;
}

export async function setupView({ id, query, signal }) {
  const path = `datasets/${id}`;
  const [table, families, objectives, tables] = await Promise.all(
    [path, "families", "objectives", "datasets?limit=100"].map((route) => get(route, signal)),
  );
  const facts = [
    counted(table.rows, "row"),
    counted(table.columns.length, "column"),
    table.encoding,
    moment(table.created_at),
  ];
  return [
    heading(table.name, facts, deleteButton("table", path, "This cannot be undone.", "/tables")),
    warnings(table.warnings),
    rereadForm(id, signal, search),
    searchForm(
      table,
      families,
      objectives,
      tables.items.filter((other) => other.id !== id),
      query,
    ),
  ];
}
