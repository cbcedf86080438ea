// Selections as plain values: how one would write one, and whether two ask the same.

const DEFAULTS = {
  confidence: 0.95,
  ensemble: 1,
  rule_by_group: false,
  each_group: false,
  each_class: false,
  tolerance: 0,
  standard_errors: 0,
};
const SIDES = ["min", "max", "max_gap"];

const isEmpty = (value) =>
  value == null || (typeof value === "object" && !Object.keys(value).length);

/** A null `confidence` is a choice, since that is not its default. */
const given = (object) =>
  Object.fromEntries(
    Object.entries(object).filter(([name, value]) =>
      name in DEFAULTS ? value !== undefined && value !== DEFAULTS[name] : !isEmpty(value),
    ),
  );

/** Any way to write a cost, as `{column, times, plus}`. A flat one has only `plus`. */
export function termsOf(cost) {
  if (typeof cost === "string") return { column: cost, times: 1, plus: 0 };
  return cost?.column == null ? { plus: cost } : { times: 1, plus: 0, ...cost };
}

/** Without the fields that were left alone. */
export const asWritten = (selection) =>
  given({
    ...selection,
    aim: selection.aim && given(selection.aim),
    limits: selection.limits?.map(given),
    priorities: selection.priorities?.map(given),
  });

/** Equal for values that differ only in order, in rounding, or in a class's type. */
function spelling(value) {
  if (typeof value === "number")
    return String(Number.isInteger(value) ? value : Number(value.toPrecision(10)));
  if (typeof value !== "object" || value === null) return String(value);
  if (Array.isArray(value)) return JSON.stringify(value.map(spelling).sort());
  return JSON.stringify(
    Object.entries(value)
      .map(([name, item]) => [name, spelling(item)])
      .sort(),
  );
}

/** Without an action, an error of at most 10% on a class is finding at least 90% of it. */
function asFound(limit) {
  const { true: label, predicted, max, ...rest } = limit;
  const isTotalError =
    label != null && predicted == null && max != null && !("min" in rest) && !("max_gap" in rest);
  return isTotalError ? { ...rest, objective: "recall", class: label, min: 1 - max } : limit;
}

/** The same selection, in the terms that the matrix's boxes have. */
export const inBoxTerms = (selection) =>
  selection.actions ? selection : { ...selection, limits: selection.limits?.map(asFound) };

const oneSided = (limit) =>
  SIDES.filter((side) => side in limit).map((side) => ({
    ...Object.fromEntries(Object.entries(limit).filter(([name]) => !SIDES.includes(name))),
    [side]: limit[side],
  }));

const costTerms = ({ costs = {} }) =>
  Object.entries(costs).flatMap(([truth, row]) =>
    Object.entries(row).map(([decision, cost]) => ({ truth, decision, ...termsOf(cost) })),
  );

/** Whether `shown` asks exactly what `wanted` does. A method that is left open suits any. */
export function isFaithful(shown, wanted) {
  const [first, second] = [shown, { method: shown.method, ...asWritten(wanted) }]
    .map(asWritten)
    .map((each) =>
      spelling({
        ...each,
        costs: costTerms(each),
        under_cost: termsOf(each.under_cost),
        over_cost: termsOf(each.over_cost),
        limits: each.limits?.flatMap(oneSided),
      }),
    );
  return first === second;
}
