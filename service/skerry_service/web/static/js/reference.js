// The API reference, drawn from the server's own OpenAPI document.

import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { capital } from "./format.js";
import { failure, loading } from "./states.js";
import { keyView } from "./views/key.js";
import { table } from "./widgets.js";

const BOUNDS = { minimum: "≥", exclusiveMinimum: ">", maximum: "≤", exclusiveMaximum: "<" };

const prose = (text = "") => text.split("`").map((part, k) => (k % 2 ? h("code", part) : part));

const joined = (parts, between) => parts.flatMap((part, k) => (k ? [between, part] : [part]));

function typeOf(schema = {}) {
  const name = schema.$ref?.split("/").at(-1);
  if (name) return h("a", { href: `#${name}` }, name);
  if (schema.anyOf) return joined(schema.anyOf.map(typeOf), " or ");
  if (schema.enum)
    return joined(
      schema.enum.map((value) => h("code", String(value))),
      " | ",
    );
  if (schema.prefixItems) return ["[", joined(schema.prefixItems.map(typeOf), ", "), "]"];
  if (schema.items) return ["list of ", typeOf(schema.items)];
  if (typeof schema.additionalProperties === "object")
    return ["map of ", typeOf(schema.additionalProperties)];
  const bounds = Object.entries(BOUNDS)
    .filter(([key]) => key in schema)
    .map(([key, sign]) => ` ${sign} ${schema[key]}`);
  return [schema.type ?? "any", bounds.join(",")];
}

function fieldRow(name, schema, isRequired, description = schema.description) {
  const fallback = schema.default != null && [
    " Default: ",
    h("code", JSON.stringify(schema.default)),
  ];
  return [
    [h("code", name), isRequired && h("small", " required")],
    typeOf(schema),
    [prose(description), fallback],
  ];
}

const contents = (content = {}) =>
  joined(
    Object.entries(content).map(([media, { schema }]) => [
      schema && typeOf(schema),
      " ",
      h("small", media),
    ]),
    ", ",
  );

function route({ path, method, summary, description, parameters = [], requestBody, responses }) {
  const rows = parameters.map((each) =>
    fieldRow(`${each.name} (${each.in})`, each.schema, each.required, each.description),
  );
  const answers = Object.entries(responses).map(([status, answer]) => [
    status,
    contents(answer.content),
    prose(answer.description),
  ]);
  return h(
    "details.route",
    h(
      "summary",
      h(`b.method.${method}`, method.toUpperCase()),
      h("code", path),
      h("small", summary),
    ),
    h(
      "div.stack",
      description && h("p", prose(description)),
      rows.length > 0 && table(["Parameter", "Type", ""], rows),
      requestBody && h("p", h("b", "Body: "), contents(requestBody.content)),
      table(["Status", "Answer", ""], answers),
    ),
  );
}

function routeCards(paths) {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({ path, method, ...rest })),
  );
  const groups = Map.groupBy(routes, ({ tags }) => tags?.[0] ?? "other");
  return [...groups].map(([tag, members]) =>
    h("section.card", h("h3", capital(tag)), h("div", members.map(route))),
  );
}

function schemaCard([name, schema]) {
  const rows = Object.entries(schema.properties ?? {}).map(([field, type]) =>
    fieldRow(field, type, schema.required?.includes(field)),
  );
  const about = schema.description && h("p.hint", prose(schema.description));
  return h(
    "section.card.schema",
    { id: name },
    h("h3", name),
    about,
    rows.length ? table(["Field", "Type", ""], rows) : typeOf(schema),
  );
}

async function show(main) {
  fill(main, loading("Loading"));
  const { info, paths, components } = await get("../openapi.json");
  fill(
    main,
    h(
      "header.stack",
      h("h1", "API reference ", h("small", info.version)),
      h("p", prose(info.description ?? info.summary)),
    ),
    h("h2", { id: "routes" }, "Routes"),
    routeCards(paths),
    h("h2", { id: "schemas" }, "Schemas"),
    Object.entries(components.schemas).map(schemaCard),
  );
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

const main = document.querySelector("main");
const retry = () => location.reload();
show(main).catch((error) =>
  fill(main, error.status === 401 ? keyView(retry) : failure(error, retry)),
);
