// Selections as plain values: how one would write one, and whether two ask the same.

const DEFAULTS = {
  confidence: 0.95,
  ensemble: 1,
  rule_by_group: false,
  each_group: false,
  tolerance: 0,
  standard_errors: 0,
};
const SIDES = ["min", "max"];

const isEmpty = (value) =>
  value == null || (typeof value === "object" && !Object.keys(value).length);

/** A null `confidence` is a choice, since that is not its default. */
const given = (object) =>
  Object.fromEntries(
    Object.entries(object).filter(([name, value]) =>
      name in DEFAULTS ? value !== undefined && value !== DEFAULTS[name] : !isEmpty(value),
    ),
  );

/** Without the fields that were left alone. */
export const asWritten = (selection) =>
  given({
    ...selection,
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

const oneSided = (limit) =>
  SIDES.filter((side) => side in limit).map((side) => ({
    ...Object.fromEntries(Object.entries(limit).filter(([name]) => !SIDES.includes(name))),
    [side]: limit[side],
  }));

/** Whether `shown` asks exactly what `wanted` does. A method that is left open suits any. */
export function isFaithful(shown, wanted) {
  const [first, second] = [shown, { method: shown.method, ...asWritten(wanted) }]
    .map(asWritten)
    .map((each) => spelling({ ...each, limits: each.limits?.flatMap(oneSided) }));
  return first === second;
}
