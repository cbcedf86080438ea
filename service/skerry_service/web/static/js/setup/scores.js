// Which columns hold the user's own model's scores, and of what kind.

import { Problem } from "../api.js";
import { h } from "../dom.js";
import { field, namedField, select } from "../fields.js";
import { CHOICES, LABELS } from "../words.js";

const MOST_COLUMNS = 100;
const MOST_UNFOLDED = 12;
const TYPES = [["", "Automatic"], ...Object.entries(CHOICES["family.score_type"])];

function requireDistinct(bound) {
  const twice = [...Map.groupBy(bound, ([label]) => label)].find(([, uses]) => uses.length > 1);
  if (!twice) return;
  const [label, [[, first], [, second]]] = twice;
  const detail = `“${label}” is typed for both “${first}” and “${second}”. A class has one column.`;
  throw new Problem({ title: "One class, two columns", detail, field: "family.columns" });
}

/** `given` is the family's spec to start from, if any. */
export function scoresPart(columns, given) {
  const labels = new Map(
    Object.entries(given?.columns ?? {}).map(([label, name]) => [name, label]),
  );
  const inputs = columns
    .filter(({ kind }) => kind === "number")
    .slice(0, MOST_COLUMNS)
    .map(({ name }) => [
      name,
      h("input", {
        value: labels.get(name),
        placeholder: "not a score",
        "aria-label": `The class of ${name}`,
      }),
    ]);
  const type = select(TYPES, { value: given?.score_type });
  const hint =
    "Type the class whose score each column holds. Columns that are named after their classes need nothing.";
  const fields = h(
    "div.fields",
    inputs.map(([name, input]) => field(null, name, input)),
  );
  const element = h(
    "fieldset.stack",
    { "data-field": "family.columns" },
    h("legend", LABELS["family.columns"]),
    h("p.hint", hint),
    inputs.length > MOST_UNFOLDED
      ? h("details", h("summary", "The class of each column"), fields)
      : fields,
    h("div.fields", namedField("family.score_type", type)),
  );
  function read() {
    const bound = inputs
      .filter(([, input]) => input.value)
      .map(([name, input]) => [input.value, name]);
    requireDistinct(bound);
    const shown = new Set(inputs.map(([name]) => name));
    bound.push(...Object.entries(given?.columns ?? {}).filter(([, name]) => !shown.has(name)));
    return {
      columns: bound.length ? Object.fromEntries(bound) : undefined,
      score_type: type.value || undefined,
    };
  }
  return { element, read };
}
