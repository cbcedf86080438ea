// Numbers, dates and the API's names as people read them.

import { CHOICES } from "./words.js";

const NONE = "–";
const SMALL = 1e-3;

export const FRONT = "The front is every trade-off that no other beats.";

export const GOALS = CHOICES["problem.kind"];

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const count = (value) => Math.round(value).toLocaleString("en");

export const counted = (value, one, many = `${one}s`) =>
  `${count(value)} ${value === 1 ? one : many}`;

export function number(value) {
  if (value == null) return NONE;
  if (Number.isInteger(value) || Math.abs(value) >= 1000) return count(value);
  return Math.abs(value) < SMALL
    ? value.toExponential(1)
    : value.toFixed(Math.abs(value) < 0.01 ? 4 : Math.abs(value) < 10 ? 3 : 1);
}

/** From the logarithm when it is small, since G can be below the smallest float. */
export function measure({ value, log10 }) {
  if (log10 == null || log10 >= Math.log10(SMALL)) return number(value);
  const power = Math.floor(log10);
  const [mantissa, carry] = (10 ** (log10 - power)).toExponential(1).split("e");
  return `${mantissa}e${power + Number(carry)}`;
}

/** Never rounds a rate to 0% or 100% unless it is exactly that. */
export function percent(share) {
  if (share == null) return NONE;
  const gap = Math.min(share, 1 - share);
  if (gap < 1e-12) return `${Math.round(share * 100)}%`;
  const decimals = Math.max(1, -Math.floor(Math.log10(gap * 100)));
  return `${(share * 100).toFixed(decimals)}%`;
}

export function interval({ low, high }, format = number) {
  if (low == null || high == null || format(low) === format(high)) return "";
  return format === percent
    ? `${percent(low).slice(0, -1)}–${percent(high)}`
    : `${format(low)} to ${format(high)}`;
}

export function duration(seconds) {
  if (seconds == null) return NONE;
  if (seconds < 90) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const moment = (text) =>
  new Date(text).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const parameterText = (parameters) =>
  Object.entries(parameters)
    .map(
      ([name, value]) =>
        `${name} = ${typeof value === "number" ? number(value) : JSON.stringify(value)}`,
    )
    .join(", ");

export const familyName = (family) => family.label ?? family.name ?? family;
