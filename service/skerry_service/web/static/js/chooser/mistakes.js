// The wishes that can be made of a classifier: the matrix, and the rest folded away below it.

import { fill, h } from "../dom.js";
import { card } from "../widgets.js";
import { aimPart } from "./aims.js";
import { limitField } from "./amount.js";
import { byClassPart } from "./by-class.js";
import { byRowPart } from "./by-row.js";
import { matrixForm } from "./cells.js";
import { areMany } from "./class-table.js";
import { confidencePart } from "./confidence.js";
import { eachClassPart } from "./each-class.js";
import { folded } from "./folds.js";
import { groupTable } from "./group-table.js";
import { classGaps, groupsPart } from "./groups.js";
import { manyClassesForm } from "./many-classes.js";
import { reviewPart } from "./review.js";

const HINT =
  "Each row shows where the cases of one class end up, with 95% intervals. Click any cell and type the most that you can accept, or what one such mistake costs.";
const HINT_FOR_MANY =
  "Set a limit for every class, or for one in its line. Figures have 95% intervals. Click a heading to sort by it.";

/** `columns` are those of the job's table, without the target. `itself` shows the chosen model. */
export function mistakesForm(classes, columns, { isTree, itself }) {
  const isMany = areMany(classes);
  const matrix = (isMany ? manyClassesForm : matrixForm)(classes);
  const review = reviewPart(classes, columns);
  const aim = aimPart(classes, review);
  const confidence = confidencePart();
  const leaves = limitField("leaves", "min");
  const byRow = byRowPart(columns);
  const groups = groupsPart(columns, classGaps(classes, review));
  const eachClass = eachClassPart();
  const byClass = byClassPart(classes, eachClass);
  const folds = folded([review, byRow, groups, byClass]);
  const byGroup = h("div.stack.figures-by-group");
  const settings = h(
    "div.fields.settings",
    aim.element,
    confidence.element,
    isTree && leaves.element,
  );
  matrix.element.addEventListener("input", aim.leavePoint);
  const body = [isMany && eachClass.element, matrix.element, byGroup, settings, folds.elements];

  return {
    element: h(
      "div.stack",
      card("Which mistakes matter?", isMany ? HINT_FOR_MANY : HINT, body),
      h("details.card", { open: isTree }, h("summary", "The model itself"), itself),
    ),
    get boxes() {
      return [leaves, ...[matrix, review, groups, byClass].flatMap((part) => part.boxes)];
    },
    show(choice) {
      matrix.show(choice.estimates.search, choice);
      fill(byGroup, groupTable(choice.estimates.search, choice));
    },
    read() {
      const wanted = aim.read();
      const hasCosts = wanted.method === "min_cost";
      return {
        ...wanted,
        ...matrix.read(hasCosts, byRow.column(hasCosts)),
        ...review.read(),
        ...groups.read(),
        ...byClass.read(),
        limits: [
          ...matrix.boxes.flatMap((box) => box.limits()).map(groups.scoped),
          ...[review, groups, byClass].flatMap((part) => part.limits()),
          ...(isTree ? leaves.limits() : []),
        ],
        ...confidence.read(),
      };
    },
    restore(selection) {
      [folds, matrix, aim, confidence, leaves].forEach((part) => part.restore(selection));
    },
  };
}
