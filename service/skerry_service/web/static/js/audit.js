// A kept model on fresh labelled rows: whether its limits still hold, and retuning it there.

import { action, downloadButton } from "./actions.js";
import { post, upload } from "./api.js";
import { confusionMatrix } from "./chooser/confusion.js";
import { groupTable } from "./chooser/group-table.js";
import { verdictTable } from "./chooser/limits.js";
import { reportTiles } from "./chooser/summary.js";
import { fill, h } from "./dom.js";
import { field, namedField, options, select } from "./fields.js";
import { percent } from "./format.js";
import { inPageTerms } from "./messages.js";
import { go } from "./router.js";
import { loading, problemNote, warnings } from "./states.js";
import { card, table } from "./widgets.js";

function mixTable(name, mix) {
  const rows = mix.shares.map((share) => [
    share.name,
    percent(share.before),
    [percent(share.now), " ", share.moved && h("span.badge.broken", "Moved")],
  ]);
  return table([name, "When it was kept", "Now"], rows);
}

function byClass(audit, model) {
  const matrix = confusionMatrix(audit.classes);
  matrix.show(audit, audit.actions);
  const mixes = h(
    "div.pair",
    audit.class_mix && mixTable("True class", audit.class_mix),
    mixTable("Decision", audit.decision_mix),
  );
  return [
    matrix.element,
    groupTable(audit, model),
    h(
      "details",
      { open: audit.class_mix?.moved || audit.decision_mix.moved },
      h("summary", "The mix of classes and of decisions"),
      mixes,
    ),
  ];
}

function findings(audit, model, source, request) {
  const path = `models/${model.id}`;
  const retune = async () => go(`/models/${(await post(`${path}/retune`, request)).id}`);
  const report = `${path}/report?${new URLSearchParams(request)}`;
  return [
    h("p.verdict", inPageTerms(audit.explanation)),
    warnings([...audit.warnings, ...source.warnings]),
    verdictTable(audit.limits, "These rows"),
    reportTiles(audit, model),
    audit.classes && byClass(audit, model),
    h(
      "div.actions",
      audit.classes && action("Retune on these rows", retune),
      downloadButton("Download report with this audit", report, `${model.id}-audit.html`),
    ),
    audit.classes &&
      h(
        "small",
        "Retuning makes a new model: the same fit, with its rule set afresh for the same wishes.",
      ),
  ];
}

/** `tables` are the stored ones, and `trainedFor` is the job's target. */
export function auditCard(model, tables, trainedFor) {
  const file = h("input", { type: "file" });
  const stored = select([["", "None"], ...tables.map(({ id, name }) => [id, name])]);
  const target = select([]);
  const targetField = namedField("target", target);
  const answer = h("div.stack.audit");
  let source;
  let turn = 0;

  /** Only the latest request's answer is shown. */
  async function show(text, work) {
    const mine = ++turn;
    fill(answer, loading(text));
    const content = await work().catch(problemNote);
    if (mine === turn) fill(answer, content);
  }
  async function audit() {
    if (!target.value)
      return h("p", `It has no column “${trainedFor}”. Choose the one with the true values.`);
    const request = { dataset: source.id, target: target.value };
    return findings(await post(`models/${model.id}/audit`, request), model, source, request);
  }
  async function take(chosen) {
    source = chosen;
    targetField.hidden = !source;
    if (!source) return null;
    fill(target, options(source.columns.map(({ name }) => [name, name])));
    target.value = trainedFor;
    return audit();
  }
  async function takeFile() {
    const [chosen] = file.files;
    file.value = ""; // so that a corrected file of the same name is taken again
    tables.push(await upload(chosen, {}));
    stored.append(h("option", { value: tables.at(-1).id, selected: true }, chosen.name));
    return take(tables.at(-1));
  }
  file.addEventListener("change", () => file.files[0] && show("Auditing", takeFile));
  stored.addEventListener("change", () =>
    show("Auditing", () => take(tables[stored.selectedIndex - 1])),
  );
  target.addEventListener("change", () => show("Auditing", audit));
  targetField.hidden = true;

  return card(
    "Check it on fresh rows",
    "Give it newer rows with their true values, to see whether its limits still hold. To say how a file is read, bring it on the start page first.",
    h(
      "div.fields",
      field(null, "A file of fresh rows", file),
      field("dataset", "Or a stored table", stored),
      targetField,
    ),
    answer,
  );
}
