// A kept model on fresh labelled rows: whether its limits still hold, and retuning it there.

import { action, downloadButton } from "./actions.js";
import { post, upload } from "./api.js";
import { decisions } from "./chooser/decisions.js";
import { verdictTable } from "./chooser/limits.js";
import { reportTiles } from "./chooser/summary.js";
import { asWritten } from "./chooser/selection.js";
import { unmetLimits } from "./chooser/unmet.js";
import { fill, h } from "./dom.js";
import { field, namedField, options, select } from "./fields.js";
import { percent } from "./format.js";
import { noticesOf, warnings } from "./notices.js";
import { go } from "./router.js";
import { loading, problemNote } from "./states.js";
import { readOptions } from "./upload.js";
import { card, table } from "./widgets.js";

function mixTable(name, mix) {
  const rows = mix.shares.map((share) => [
    share.name,
    percent(share.before),
    [percent(share.now), " ", share.moved && h("span.badge.broken", "Moved")],
  ]);
  return table([name, "When it was kept", "Now"], rows);
}

function mixFold(audit) {
  const mixes = h(
    "div.pair",
    audit.class_mix && mixTable("True class", audit.class_mix),
    mixTable("Decision", audit.decision_mix),
  );
  return h(
    "details",
    { open: audit.class_mix?.moved || audit.decision_mix.moved },
    h("summary", "The mix of classes and of decisions"),
    mixes,
  );
}

/** This screen has no boxes for limits, so a refusal offers the nearest that these rows allow. */
function retuning(model, request) {
  const refusal = h("div.stack");
  async function retune(selection) {
    try {
      go(`/models/${(await post(`models/${model.id}/retune`, { ...request, selection })).id}`);
    } catch (problem) {
      const offer = (nearest) => action("Retune with the nearest limits", () => retune(nearest));
      const cure = "Bring more rows, or take the nearest limits.";
      fill(
        refusal,
        problem.code === "limits_unmet"
          ? unmetLimits(problem.context, asWritten(model.selection), { offer, cure })
          : problemNote(problem),
      );
    }
  }
  return { button: action("Retune on these rows", () => retune()), refusal };
}

function findings(audit, model, source, request) {
  const path = `models/${model.id}`;
  const hasRule = Boolean(model.classes || model.sides);
  const retune = retuning(model, request);
  const report = `${path}/report?${new URLSearchParams(request)}`;
  return [
    h("p.verdict", audit.explanation),
    warnings(noticesOf(audit, source)),
    verdictTable(audit.limits, "These rows"),
    reportTiles(audit, model),
    decisions(audit, model),
    audit.decision_mix && mixFold(audit),
    h(
      "div.actions",
      hasRule && retune.button,
      downloadButton("Download report with this audit", report, `${model.id}-audit.html`),
    ),
    retune.refusal,
    hasRule &&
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
  const reading = readOptions();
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
    tables.push(await upload(chosen, reading.readFor(chosen)));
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
    "Give it newer rows with their true values, to see whether its limits still hold.",
    h(
      "div.fields",
      field(null, "A file of fresh rows", file),
      field("dataset", "Or a stored table", stored),
      targetField,
    ),
    h("details", h("summary", "How to read the file"), reading.element),
    answer,
  );
}
