// A box for a number, which knows its place in a selection.

import { h } from "../dom.js";
import { field } from "../fields.js";
import { isShare, titleOf } from "../metrics.js";

const rounded = (value) => Number(value.toPrecision(12));

/** Takes `2.5` and `2,5`. `1,000` could be read two ways, so it is refused. */
function parse(bare) {
  const isPlain =
    /^-?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i.test(bare) && !/^[1-9]\d{0,2},\d{3}$/.test(bare);
  return isPlain ? Number(bare.replace(",", ".")) : NaN;
}

const KINDS = {
  percent: {
    scale: 100,
    fits: (value) => value >= 0 && value <= 100,
    wanted: "a percentage from 0 to 100",
  },
  cost: {
    scale: 1,
    fits: (value) => value >= 0 && value <= 1e12,
    wanted: "a number from 0 up, as 5 or 0.5",
  },
  whole: {
    scale: 1,
    fits: (value) => Number.isInteger(value) && value >= 0,
    wanted: "a whole number",
  },
  any: { scale: 1, fits: Number.isFinite, wanted: "a plain number, with no unit" },
};

/** `name` is spoken and used in errors. */
export function amount(kind, name, { placeholder = "" } = {}) {
  const { scale, fits, wanted } = KINDS[kind];
  const input = h("input.amount", {
    inputmode: kind === "any" ? null : "decimal",
    autocomplete: "off",
    placeholder,
    "aria-label": name,
  });
  return {
    input,
    get() {
      const text = input.value.trim();
      const value = parse(kind === "percent" ? text.replace(/\s*%$/, "") : text);
      input.ariaInvalid = text && !fits(value) ? "true" : null;
      input.dataset.fault = `${name} must be ${wanted}.`;
      return text && !input.ariaInvalid ? rounded(value / scale) : undefined;
    },
    set: (value) => (input.value = value == null ? "" : rounded(value * scale)),
  };
}

const SUBJECT = ["true", "predicted", "objective", "class"];

/** An amount that is the `min` or the `max` of a limit on `subject`. */
export function limitBox(subject, side, box) {
  const isMine = (limit) =>
    limit[side] != null &&
    Boolean(limit.each_class) === Boolean(subject.each_class) &&
    SUBJECT.every((key) => String(limit[key] ?? "") === String(subject[key] ?? ""));
  return {
    ...box,
    isMine,
    limits: () => (box.get() === undefined ? [] : [{ ...subject, [side]: box.get() }]),
    restore: ({ limits = [] }) => box.set(limits.find(isMine)?.[side]),
  };
}

/** A labelled box for a limit on the worse side of a figure that is best at its `direction`. */
export function limitField(objective, direction) {
  const side = direction === "min" ? "max" : "min";
  const name = `${titleOf(objective)}, ${side === "max" ? "at most" : "at least"}`;
  const box = limitBox({ objective }, side, amount(isShare(objective) ? "percent" : "any", name));
  return { ...box, element: field(null, isShare(objective) ? `${name} (%)` : name, box.input) };
}

export const withUnit = ({ input }, unit) => h("span.unit", input, unit);
