// The figures that the server knows, with their titles and units.

import { getOnce } from "./api.js";
import { number, percent } from "./format.js";

let known = [];

/** A view awaits this before it uses the rest. */
export async function loadMetrics() {
  known = await getOnce("objectives");
}

/** `name` may carry its argument, as `recall:fraud`. */
export const metric = (name) => known.find((each) => each.name === name.split(":")[0]);

export const isShare = (name) => Boolean(metric(name)?.is_share);

export const formatOf = (name) => (isShare(name) ? percent : number);

export function titleOf(name, argument = name.match(/:(.*)/s)?.[1]) {
  const title = metric(name)?.title;
  if (!title) return name;
  return argument == null ? title : `${title}, “${argument}”`;
}
