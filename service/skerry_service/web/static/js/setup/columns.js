// How a table's columns were read, with a way to leave one out or read it otherwise.

import { fill, h } from "../dom.js";
import { pick, select } from "../fields.js";
import { count } from "../format.js";
import { CHOICES, LABELS } from "../words.js";
import { table } from "../widgets.js";

const KINDS = ["number", "category", "date", "id", "text"];
// A column that a job left out as a copy of its target is used only once its kind is stated.
const COPY = "copy of the target";
const UNUSED_KINDS = ["id", "text", "empty", COPY];
const SPELLINGS = CHOICES["data.spellings"];
const MOST_UNSCROLLED = 14;
const FIRST_SHOWN = 100;

const example = (value) =>
  typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(5)) : value;

function controlsOf(column) {
  const use = h("input", { type: "checkbox", "aria-label": `Learn from ${column.name}` });
  const kinds = [...new Set([...KINDS, column.kind])].map((name) => [name, name]);
  if (column.kind === "category") kinds.push(...Object.entries(SPELLINGS));
  const kind = select(kinds, { value: column.kind, "aria-label": `Read ${column.name} as` });
  let isWanted = true;
  function onchange() {
    use.disabled = UNUSED_KINDS.includes(kind.value);
    use.checked = isWanted && !use.disabled;
  }
  use.addEventListener("change", () => (isWanted = use.checked));
  kind.addEventListener("change", onchange);
  onchange();
  return { column, use, kind, role: h("span", use) };
}

export function columnsPart(columns) {
  const controls = columns.map(controlsOf);
  const row = ({ column, role, kind }) => [
    role,
    h("b", column.name),
    kind,
    count(column.distinct),
    count(column.missing),
    h("small", column.examples.map(example).join(" · ")),
  ];
  const element = h("div.columns.stack", { "data-field": "data" });
  const isScrolled = controls.length > MOST_UNSCROLLED;
  element.classList.toggle("many", isScrolled);
  function show(most) {
    const more =
      most < controls.length &&
      h(
        "label.ticked",
        h("input", { type: "checkbox", onchange: () => show(Infinity) }),
        `Show all ${count(controls.length)} columns`,
      );
    fill(
      element,
      table(
        [LABELS["data.ignore"], "Column", LABELS["data.kinds"], "Distinct", "Missing", "Examples"],
        controls.slice(0, most).map(row),
      ),
      isScrolled && h("small", "The list scrolls."),
      more,
    );
  }
  show(FIRST_SHOWN);
  const changed = (isWanted) =>
    Object.fromEntries(
      controls
        .filter(({ column, kind, isStated }) => isStated || kind.value !== column.kind)
        .filter(({ kind }) => kind.value !== COPY && isWanted(kind.value))
        .map(({ column, kind }) => [column.name, kind.value]),
    );

  return {
    element,
    /** The column with the kind that it is now read as. */
    current(name) {
      const found = controls.find(({ column }) => column.name === name);
      const kind = found?.kind.value;
      return found && { ...found.column, kind: kind in SPELLINGS ? "category" : kind };
    },
    kindControl(name) {
      const place = controls.findIndex(({ column }) => column.name === name);
      if (place >= FIRST_SHOWN) show(Infinity);
      return controls[place]?.kind;
    },
    restore({ spec: { data }, notices }) {
      const stated = new Map(Object.entries({ ...data.kinds, ...data.spellings }));
      for (const { code, figures } of notices)
        if (code === "target_copies") for (const name of figures.columns) stated.set(name, COPY);
      for (const each of controls) {
        const { column, use, kind } = each;
        const value = stated.get(column.name);
        if (value === COPY) kind.append(h("option", COPY));
        each.isStated = value !== undefined;
        use.checked = !data.ignore.includes(column.name);
        pick(kind, value ?? column.kind);
        for (const control of [use, kind]) control.dispatchEvent(new Event("change"));
      }
    },
    markTarget(target) {
      for (const { column, role, use } of controls)
        fill(role, column.name === target ? h("span.badge.running", "Target") : use);
    },
    read: (target) => ({
      ignore: controls
        .filter(({ column, use }) => !use.checked && !use.disabled && column.name !== target)
        .map(({ column }) => column.name),
      kinds: changed((value) => !(value in SPELLINGS)),
      spellings: changed((value) => value in SPELLINGS),
    }),
  };
}
