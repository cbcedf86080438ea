// What tables, jobs, comparisons and models are called, so that nobody has to read an id.

import { get, getOnce } from "./api.js";
import { fill, h } from "./dom.js";
import { counted, familyName, moment } from "./format.js";

export const tableOf = (id) => getOnce(`datasets/${id}`);

export const tableName = (id) =>
  tableOf(id).then(
    ({ name }) => name,
    () => "a deleted table",
  );

export const tableLink = async (id) => h("a", { href: `#/tables/${id}` }, await tableName(id));

export const specOf = async (job) => (await getOnce(`jobs/${job}`)).spec;

export const modelName = (model) =>
  model.name ?? `Your ${model.retuned_from ? "retuned " : ""}${model.family} model`;

/** The data that a comparison's jobs run on. */
export const dataOf = async ({ spec, jobs }) =>
  spec.data.length ? spec.data : [(await specOf(jobs[0])).data];

export const comparisonName = ({ name, spec, jobs }) =>
  name ?? (spec.families.map(familyName).join(", ") || counted(jobs.length, "job"));

const KINDS = {
  data: { section: "tables", route: "datasets", name: (table) => table.name },
  job: {
    section: "jobs",
    name: async ({ spec }) => `${familyName(spec.family)} on ${await tableName(spec.data.dataset)}`,
  },
  cmp: { section: "comparisons", name: comparisonName },
  model: { section: "models", name: modelName },
};

export const ID = `(?:${Object.keys(KINDS).join("|")})_[0-9a-f]{16}`;

/** Becomes a link, by name, if the record is still there. Until then and otherwise, `fallback`. */
export function recordLink(id, fallback = id) {
  const { section, route = section, name } = KINDS[id.split("_")[0]];
  const element = h("span", fallback);
  async function show(record) {
    const text = `${await name(record)} (${moment(record.created_at)})`;
    fill(element, h("a", { href: `#/${section}/${id}` }, text));
  }
  get(`${route}/${id}`).then(show, () => {});
  return element;
}

/** A label for each job. Those of one family differ by their table, their seed or a number. */
export function jobLabels(jobs) {
  const differ = (some, read) => new Set(some.map(read)).size > 1;
  const labels = jobs.map(({ spec, table }) => {
    const name = familyName(spec.family);
    const kin = jobs.filter((job) => familyName(job.spec.family) === name);
    return [
      name,
      differ(kin, (job) => job.table) && table,
      differ(kin, (job) => job.spec.search.seed) && `seed ${spec.search.seed}`,
    ]
      .filter(Boolean)
      .join(", ");
  });
  return labels.map((label, k) => {
    const earlier = labels.slice(0, k).filter((other) => other === label).length;
    return earlier ? `${label} (${earlier + 1})` : label;
  });
}
