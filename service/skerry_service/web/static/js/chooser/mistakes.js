// The wishes that can be made of a classifier: the matrix, and the rest folded away below it.

import { fill, h } from "../dom.js";
import { card } from "../widgets.js";
import { aimPart } from "./aims.js";
import { byClassPart } from "./by-class.js";
import { byRowPart } from "./by-row.js";
import { matrixForm } from "./cells.js";
import { confidencePart } from "./confidence.js";
import { groupTable } from "./group-table.js";
import { groupsPart } from "./groups.js";
import { reviewPart } from "./review.js";

const HINT =
  "Each row shows where the cases of one class end up, with 95% intervals. Click any cell and type the most that you can accept, or what one such mistake costs.";

/** `columns` are those of the job's table, without the target. */
export function mistakesForm(classes, columns) {
  const matrix = matrixForm(classes);
  const review = reviewPart(classes);
  const aim = aimPart(classes, review);
  const confidence = confidencePart();
  const byRow = byRowPart(columns);
  const groups = groupsPart(classes, columns, review);
  const byClass = byClassPart(classes);
  // Each of these parts' `restore` says whether the selection uses it.
  const folds = new Map(
    [review, byRow, groups, byClass].map((part) => [
      part,
      h("details.settings", h("summary", part.title), h("div.stack", part.body)),
    ]),
  );
  const byGroup = h("div.stack.figures-by-group");
  const settings = h("div.fields.settings", aim.element, confidence.element);
  matrix.element.addEventListener("input", aim.leavePoint);

  return {
    element: card("Which mistakes matter?", HINT, matrix.element, byGroup, settings, [
      ...folds.values(),
    ]),
    boxes: [matrix, review, groups, byClass].flatMap((part) => part.boxes),
    show(choice) {
      matrix.show(choice.estimates.search, choice.actions);
      fill(byGroup, groupTable(choice.estimates.search, choice));
    },
    read() {
      const wanted = aim.read();
      const hasCosts = wanted.method === "min_cost";
      return {
        ...wanted,
        costs: matrix.costs(hasCosts, byRow.column(hasCosts)),
        ...review.read(),
        ...groups.read(),
        ...byClass.read(),
        limits: [
          ...matrix.boxes.flatMap((box) => box.limits()).map(groups.scoped),
          ...[review, groups, byClass].flatMap((part) => part.limits()),
        ],
        ...confidence.read(),
      };
    },
    restore(selection) {
      for (const [part, fold] of folds) if (part.restore(selection)) fold.open = true;
      [matrix, aim, confidence].forEach((part) => part.restore(selection));
    },
  };
}
