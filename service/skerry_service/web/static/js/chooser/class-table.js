// Many classes: a line for each, which can be searched and sorted, and the commonest mistakes.

import { fill, h } from "../dom.js";
import { count, counted, percent } from "../format.js";
import { estimateText, table } from "../widgets.js";
import { LABELS } from "../words.js";

// Past this, the server reports by class, and a matrix is too large to read.
const FEW_CLASSES = 12;

export const areMany = (classes) => classes.length > FEW_CLASSES;

const estimate = (name) => [
  (line) => line[name].value,
  (line) => estimateText(line[name], percent),
];
const rowCount = (name) => [(line) => line[name], (line) => count(line[name])];

// Each has its title, what it sorts by, and what it shows.
const COLUMNS = {
  rows: ["Rows", ...rowCount("rows")],
  given: ["Given", ...rowCount("given")],
  passed_on: ["Passed on", ...rowCount("passed_on")],
  precision: ["Right when given", ...estimate("precision")],
  recall: ["Found", ...estimate("recall")],
};

function whyNever(label, { never_given: unshown = [], selection }) {
  const isMine = (other) => String(other) === String(label);
  if (selection.never?.some(isMine)) return "Ruled out";
  const found = unshown.find((each) => isMine(each.class));
  if (!found) return null;
  return `Never given: ${found.needed ? `needs about ${counted(found.needed, "row")}` : "too often wrong"}`;
}

function lineOf(label, boxes) {
  const [note, cells] = [h("small.never"), Object.keys(COLUMNS).map(() => h("div.figures"))];
  const element = h(
    "tr",
    h("th", { scope: "row" }, String(label), note),
    Object.keys(COLUMNS).map((name, k) => h(`td.${name}`, cells[k], boxes?.[name])),
    boxes && h("td.settings", boxes.never),
  );
  return { name: String(label), note, cells, element };
}

/** `boxesFor(label)` gives a class's controls, by column and as `never`, if it is a form. */
export function classTable(classes, boxesFor) {
  const lines = classes.map((label) => lineOf(label, boxesFor?.(label)));
  const body = h(
    "tbody",
    lines.map((line) => line.element),
  );
  const tally = h("small", { role: "status" }, counted(classes.length, "class", "classes"));

  /** Only when asked, so that a line never moves from under what is being typed. */
  function sortBy(head, key) {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    for (const other of head.parentElement.children) other.ariaSort = null;
    head.ariaSort = sign > 0 ? "ascending" : "descending";
    const compare = (a, b) =>
      typeof a === "string" ? a.localeCompare(b, "en", { numeric: true }) : a - b;
    const isKnown = (line) => key(line) != null;
    const known = lines.filter(isKnown).sort((a, b) => sign * compare(key(a), key(b)));
    fill(
      body,
      [...known, ...lines.filter((line) => !isKnown(line))].map((line) => line.element),
    );
  }
  function header(name, title, key) {
    const button = h("button.link", { type: "button", onclick: () => sortBy(head, key) }, title);
    const head = h(`th.${name}`, { scope: "col" }, button);
    return head;
  }
  function oninput(event) {
    event.stopPropagation(); // it is no part of the choice
    const loose = (text) => text.toLowerCase().replaceAll("_", " ");
    const wanted = loose(event.target.value.trim());
    const left = lines.filter(
      ({ name, element }) => !element.classList.toggle("unlisted", !loose(name).includes(wanted)),
    );
    tally.textContent = `${count(left.length)} of ${counted(lines.length, "class", "classes")}`;
  }

  const heads = h(
    "tr",
    header("name", "Class", (line) => line.name),
    Object.entries(COLUMNS).map(([name, [title, key]]) =>
      header(name, title, ({ figures }) => figures && key(figures)),
    ),
    boxesFor && h("th.settings", { scope: "col" }, LABELS.never),
  );
  const listing = h("table.list.classes", h("thead", heads), body);
  const finder = h("input", {
    type: "search",
    placeholder: "Find a class",
    "aria-label": "Find a class",
    oninput,
  });
  return {
    element: h(
      "div.stack",
      h("div.between", finder, tally),
      h("div.scroll.class-frame", listing),
      h("small.if-narrow", "The table scrolls sideways too."),
    ),
    /** `choice` says which classes are never given. */
    show(report, choice) {
      listing.classList.toggle("no-actions", !choice.actions.length);
      lines.forEach((line, place) => {
        line.figures = report.by_class[place];
        Object.values(COLUMNS).forEach(([, , text], k) => fill(line.cells[k], text(line.figures)));
        fill(line.note, whyNever(line.name, choice));
      });
    },
  };
}

/** `more(mistake)` adds a cell to each line. */
export function mistakeTable({ mistakes }, more) {
  const rows = mistakes.map((each) => [
    `“${each.true}” taken for “${each.predicted}”`,
    count(each.rows),
    ...(more ? [more(each)] : []),
  ]);
  return rows.length > 0 && table(["Mistake", "Rows", ...(more ? [""] : [])], rows);
}
