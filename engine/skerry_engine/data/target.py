"""The column to be predicted, as class indices or as numbers."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.values import (
    MISSING_TOKENS,
    downcast,
    factorize,
    is_missing_token,
    is_text,
    null_where,
    to_numbers,
)
from skerry_schema.errors import Refusal, quoted

_FIELD = "data.target"
# Squared errors must stay finite.
_LARGEST = 1e100


@dataclass(frozen=True)
class Target:
    name: str
    # None for regression.
    classes: Classes | None

    @classmethod
    def of_classes(cls, cells: Cells, kind: str, verbatim: bool, most: int) -> "Target":
        """`verbatim` keeps NA as a class even where every other label is a number."""
        _refuse_ids_and_text(cells, kind, "category")
        labels = pc.unique(
            cells.values if verbatim else _without_missing_tokens(cells.values)
        ).drop_null()
        if len(labels) > most:
            raise _too_many(cells.name, kind, len(labels), most)
        if np.inf in labels.to_pylist() or -np.inf in labels.to_pylist():
            place = cells.cite(np.isinf(to_numbers(cells.values)).argmax())
            raise Refusal("unsuitable_target", f"{place}. Give that class a name.", _FIELD)
        classes = Classes.of(labels.to_pylist())
        if len(classes) < 2:
            found = f"only the class {classes.labels[0]!r}" if len(classes) else "no labels"
            detail = f"Column {cells.name!r} has {found}. Choose a target with two classes or more."
            raise Refusal("too_few_classes", detail, _FIELD)
        return cls(cells.name, classes)

    @classmethod
    def of_numbers(cls, cells: Cells, kind: str) -> "Target":
        _refuse_ids_and_text(cells, kind, "number")
        numbers = _regression_targets(cells)
        if len(np.unique(numbers[~np.isnan(numbers)])) < 2:
            detail = f"Column {cells.name!r} does not vary. Choose a target that does."
            raise Refusal("unsuitable_target", detail, _FIELD)
        return cls(cells.name, None)

    def read(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the rows that have a target, and their targets."""
        if self.classes is None:
            numbers = _regression_targets(cells)
            rows = np.flatnonzero(~np.isnan(numbers))
            return rows, numbers[rows]
        y = _indices(cells, self.classes)
        return np.flatnonzero(y >= 0), y[y >= 0]

    def warnings(self) -> list[str]:
        texts = [] if self.classes is None else self.classes.texts
        spellings = defaultdict(list)
        for text in texts:
            spellings[text.casefold()].append(text)
        return [
            f"The labels {quoted(alike)} differ only in letter case, and are kept as separate "
            "classes. If they are one class, spell them alike."
            for alike in spellings.values()
            if len(alike) > 1
        ]


def _without_missing_tokens(values: pa.Array) -> pa.Array:
    """Among numbers or booleans NA is a missing label. Among words it is a class."""
    if not is_text(values) or not is_missing_token(values).true_count:
        return values
    typed = downcast(null_where(values, is_missing_token(values)))
    return values if typed is None or len(pc.unique(typed).drop_null()) < 2 else typed


def _indices(cells: Cells, classes: Classes) -> np.ndarray:
    """-1 for a missing label."""
    labels, codes = factorize(cells.values)
    found = [-1 if label is None else classes.find(label) for label in labels]
    if not isinstance(classes.labels[0], str):
        is_missing = [str(label).lower() in MISSING_TOKENS for label in labels]
        found = [-1 if mark else index for mark, index in zip(is_missing, found, strict=True)]
    if None in found:
        unknown = [label for label, index in zip(labels, found, strict=True) if index is None]
        raise Refusal(
            "unknown_class",
            f"{cells.cite((codes == found.index(None)).argmax())}, a class that the training table "
            f"does not have. Remove the rows of {quoted(unknown)}, or add some to the training "
            f"table, whose classes are {quoted(classes.labels)}.",
        )
    return np.array(found, np.int64)[codes]


def _regression_targets(cells: Cells) -> np.ndarray:
    numbers = to_numbers(cells.values)
    bad = np.union1d(cells.unparsed(numbers), np.flatnonzero(np.abs(numbers) > _LARGEST))
    if len(bad):
        raise Refusal(
            "unsuitable_target",
            f"{cells.cite(bad[0])}, and regression needs a number, below {_LARGEST:g} in size. "
            "Correct or empty that cell or, if these are classes, choose objectives for classes.",
            _FIELD,
        )
    return numbers


def _refuse_ids_and_text(cells: Cells, kind: str, wanted: str) -> None:
    if kind in ("id", "text"):
        raise Refusal(
            "unsuitable_target",
            f"Column {cells.name!r} looks like {'an id' if kind == 'id' else 'free text'}, with "
            f"{len(pc.unique(cells.values).drop_null()):,} distinct values in {len(cells):,} rows. "
            f"Choose another target, or make it a {wanted} in data.kinds.",
            _FIELD,
        )


def _too_many(name: str, kind: str, count: int, most: int) -> Refusal:
    cure = "Merge rare classes, or choose another target."
    if kind == "number":
        cure = "To predict it as a number, use the problem 'tradeoff' with an objective like 'mse'."
    detail = f"Column {name!r} has {count:,} distinct values, and max_classes is {most}. {cure}"
    return Refusal("limit_exceeded", detail, _FIELD, {"limit": "max_classes", "max": most})
