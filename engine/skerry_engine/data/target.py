"""The column to be predicted, as class indices or as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.dates import number_layout, parse_values
from skerry_engine.data.outliers import is_round_off, outlier_bounds
from skerry_engine.data.spellings import equal_codes, lookalike_warnings, refuse_ambiguous_floats
from skerry_engine.data.texts import MISSING_TOKENS, NUMBER, code_text
from skerry_engine.data.values import (
    all_match,
    downcast,
    drop_missing_tokens,
    factorize,
    is_missing_token,
    is_text,
    to_numbers,
)
from skerry_schema.errors import Refusal, quoted

_FIELD = "data.target"
# Squared errors must stay finite.
_LARGEST = 1e100
_MOST_NAMED_LIKE_IDS = 50


@dataclass(frozen=True)
class Target:
    """The target's name and, for classification, its classes."""

    name: str
    # None for regression.
    classes: Classes | None

    @classmethod
    def of_classes(cls, cells: Cells, kind: str, verbatim: bool, most: int) -> "Target":
        """A target of at most `most` classes. `verbatim` keeps NA as a class among numbers."""
        _refuse_ids_and_text(cells, kind, "category")
        labels = pc.unique(
            cells.values if verbatim else _without_missing_tokens(cells.values)
        ).drop_null()
        if len(labels) > most:
            raise _too_many(cells.name, kind, len(labels), most)
        if np.inf in labels.to_pylist() or -np.inf in labels.to_pylist():
            place = cells.cite(np.isinf(to_numbers(cells.values)).argmax())
            raise Refusal("unsuitable_target", f"{place}. Give that class a name.", _FIELD)
        classes = Classes.of(_one_spelling_each(labels.to_pylist()))
        if len(classes) < 2:
            found = f"only the class {classes.labels[0]!r}" if len(classes) else "no labels"
            detail = f"Column {cells.name!r} has {found}. Choose a target with two classes or more."
            raise Refusal("too_few_classes", detail, _FIELD)
        return cls(cells.name, classes)

    @classmethod
    def of_numbers(cls, cells: Cells, kind: str) -> "Target":
        _refuse_ids_and_text(cells, kind, "number")
        numbers = _regression_targets(cells)
        distinct = np.unique(numbers[~np.isnan(numbers)])
        if len(distinct) < 2 or is_round_off(distinct):
            detail = f"Column {cells.name!r} does not vary. Choose a target that does."
            raise Refusal("unsuitable_target", detail, _FIELD)
        return cls(cells.name, None)

    def read(self, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
        """The positions of the rows that have a target, and their targets: both (n_labelled,)."""
        if self.classes is None:
            numbers = _regression_targets(cells)
            rows = np.flatnonzero(~np.isnan(numbers))
            return rows, numbers[rows]
        y = _indices(cells, self.classes)
        return np.flatnonzero(y >= 0), y[y >= 0]

    def warnings(self, cells: Cells) -> list[str]:
        """Warnings about labels that look alike, or about a number far from all the others."""
        if self.classes is not None:
            return lookalike_warnings(
                Cells(self.name, pa.array(self.classes.texts, pa.large_string())), str
            )
        numbers = _regression_targets(cells)
        return [
            f"{cells.cite(position)}, far from its other values, so errors on such rows can "
            "outweigh all the rest. If it stands for no value, leave the cell empty."
            for position in outlier_bounds(numbers).outside(numbers)[:1]
        ]


def _one_spelling_each(labels: list[Any]) -> list[Any]:
    """The labels without the text `1.0` where `1` is there too."""
    texts = sorted((label for label in labels if isinstance(label, str)), key=len)
    shortest: dict[str, str] = {}
    for text in texts:
        shortest.setdefault(code_text(text) if "." in text else text, text)
    return list(shortest.values()) or labels


def _without_missing_tokens(values: pa.Array) -> pa.Array:
    """The labels with NA as null if the rest are numbers or booleans. Among words it is a class."""
    if not is_text(values) or not is_missing_token(values).true_count:
        return values
    present = drop_missing_tokens(values)
    typed = downcast(present)
    if typed is None and equal_codes(pc.unique(present).drop_null().to_pylist()):
        typed = present if all_match(present, NUMBER) else None
    return values if typed is None or len(pc.unique(typed).drop_null()) < 2 else typed


def _indices(cells: Cells, classes: Classes) -> np.ndarray:
    """Each row's class index, (n_rows,), with -1 for a missing label."""
    refuse_ambiguous_floats(cells, classes.texts)
    labels, codes = factorize(cells.values)
    found = [-1 if label is None else classes.find(label) for label in labels]
    if not isinstance(classes.labels[0], str) or equal_codes(classes.texts):
        found = [
            -1 if index is None and str(label).lower() in MISSING_TOKENS else index
            for label, index in zip(labels, found, strict=True)
        ]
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
    """The targets as float64 (n_rows,), with NaN where one is missing."""
    numbers = parse_values(cells.values, number_layout(cells.values))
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
    if kind not in ("id", "text"):
        return
    distinct = pc.count_distinct(cells.values).as_py()
    # A name like `class_id` does not stop a few repeated values from being a target.
    if kind == "text" or distinct > min(
        _MOST_NAMED_LIKE_IDS, len(cells) - cells.values.null_count - 1
    ):
        raise Refusal(
            "unsuitable_target",
            f"Column {cells.name!r} looks like {'an id' if kind == 'id' else 'free text'}, with "
            f"{distinct:,} distinct values in {len(cells):,} rows. "
            f"Choose another target, or make it a {wanted} in data.kinds.",
            _FIELD,
        )


def _too_many(name: str, kind: str, count: int, most: int) -> Refusal:
    cure = "Merge rare classes, or choose another target."
    if kind == "number":
        cure = "To predict it as a number, use the problem 'tradeoff' with an objective like 'mse'."
    detail = f"Column {name!r} has {count:,} distinct values, and max_classes is {most}. {cure}"
    return Refusal("limit_exceeded", detail, _FIELD, {"limit": "max_classes", "max": most})
