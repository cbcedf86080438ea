// The figures that the server knows, with their titles and units.

import { getOnce } from "./api.js";
import { number, percent } from "./format.js";

const GAP = /_gap$/;

let known = [];

/** A view awaits this before it uses the rest. */
export async function loadMetrics() {
  known = await getOnce("objectives");
}

/** `name` may carry its argument, as `recall:fraud`, and may be a gap, as `recall_gap`. */
export const metric = (name) =>
  known.find((each) => each.name === name.split(":")[0].replace(GAP, ""));

export const isShare = (name) => /^(rate|error):/.test(name) || Boolean(metric(name)?.is_share);

export const formatOf = (name) => (isShare(name) ? percent : number);

export function titleOf(name, argument = name.match(/:(.*)/s)?.[1]) {
  const title = metric(name)?.title;
  if (!title) return name;
  const gap = GAP.test(name.split(":")[0]) && "gap between groups";
  return [title, argument != null && `“${argument}”`, gap].filter(Boolean).join(", ");
}
