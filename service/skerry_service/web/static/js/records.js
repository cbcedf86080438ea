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

/** Scores of very many classes have no ROC surface. Their job holds one model, to set a rule for. */
export const hasNoFront = ({ spec }) =>
  spec.family.name === "scores" && spec.problem.kind === "tradeoff";

export const modelName = (model) =>
  model.name ?? `Your ${model.retuned_from ? "retuned " : ""}${model.family} model`;

/** The data that a comparison's jobs run on. */
export const dataOf = async ({ spec, jobs }) =>
  spec.data.length ? spec.data : [(await specOf(jobs[0])).data];

/** `label` stands in for the job's name, as its entry in a comparison does. */
export const jobName = ({ name, spec, extends: parent }, label) =>
  [
    label ?? name ?? familyName(spec.family),
    spec.search.seed !== 0 && `seed ${spec.search.seed}`,
    parent && "extended",
  ]
    .filter(Boolean)
    .join(", ");

export const comparisonName = ({ name, spec, jobs }) =>
  name ?? (spec.families.map(familyName).join(", ") || counted(jobs.length, "job"));

const KINDS = {
  data: { section: "tables", route: "datasets", name: (table) => table.name },
  job: {
    section: "jobs",
    name: async (job) => `${jobName(job)} on ${await tableName(job.spec.data.dataset)}`,
  },
  cmp: { section: "comparisons", name: comparisonName },
  model: { section: "models", name: modelName },
};

const ID = new RegExp(`'?\\b((?:${Object.keys(KINDS).join("|")})_[0-9a-f]{16})\\b'?`);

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

/** Strings and elements, for `h`: each id in the text is a link to its record. */
export const withLinks = (text) =>
  text.split(ID).map((part, k) => (k % 2 ? recordLink(part) : part));
