"""The column to be predicted, as class indices or as numbers."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.dates import number_layout, parse_values
from skerry_engine.data.distinct import Distinct
from skerry_engine.data.outliers import is_round_off, outlier_bounds
from skerry_engine.data.spellings import equal_codes, refuse_ambiguous_floats, spelling_warnings
from skerry_engine.data.texts import MISSING_TOKENS, NUMBER
from skerry_engine.data.values import (
    all_match,
    downcast,
    drop_missing_tokens,
    is_missing_token,
    is_text,
    null_where,
    to_numbers,
)
from skerry_schema.base import Label
from skerry_schema.errors import Refusal, quoted
from skerry_schema.limits import Limits
from skerry_schema.notices import Coded

_FIELD = "data.target"
# Squared errors must stay finite.
_LARGEST = 1e100
_MOST_NAMED_LIKE_IDS = 50
_DIGIT = re.compile(r"\d")


@dataclass(frozen=True)
class Target:
    """The target's name and, for classification, its classes."""

    name: str
    # None for regression.
    classes: Classes | None

    @classmethod
    def of_classes(
        cls, cells: Cells, kind: str, verbatim: bool, limits: Limits, has_scores: bool
    ) -> "Target":
        """`verbatim` keeps NA as a class among numbers."""
        _refuse_ids_and_text(cells, kind, "category")
        labels = [one for one in Distinct.of(_labels(cells, verbatim)).values if one is not None]
        _check_count(cells.name, len(labels), limits, has_scores)
        if np.inf in labels or -np.inf in labels:
            place = cells.cite(np.isinf(to_numbers(cells.values)).argmax())
            raise Refusal("unsuitable_target", f"{place}. Give that class a name.", _FIELD)
        classes = Classes.of(labels, cells.spellings)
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
        """Warnings about a label's several spellings, or about a number far from all the others."""
        if self.classes is not None:
            return spelling_warnings(_labels(cells, verbatim=False))
        numbers = _regression_targets(cells)
        return [
            Coded(
                "target_outliers",
                f"{cells.cite(position)}, far from its other values, so errors on such rows can "
                "outweigh all the rest. If it stands for no value, leave the cell empty.",
                column=cells.name,
            )
            for position in outlier_bounds(numbers).outside(numbers)[:1]
        ]


def _labels(cells: Cells, verbatim: bool) -> Cells:
    """The column as it was written, with null for a missing label."""
    values = cells.values if verbatim else _without_missing_tokens(cells.values)
    if cells.written is not None:
        values = null_where(cells.written, values.is_null())
    return replace(cells, values=values, written=None)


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
    # NA is no class of its own among numbers, however they are written.
    is_numeric = not isinstance(classes.labels[0], str) or all(map(_DIGIT.search, classes.texts))
    is_numeric = is_numeric or bool(equal_codes(classes.texts))

    def find(label: Label | None) -> int:
        if label is not None and (index := classes.find(label)) is not None:
            return index
        is_missing = label is None or (is_numeric and str(label).lower() in MISSING_TOKENS)
        return len(classes) if is_missing else -1

    y = cells.look_up(find)
    if len(rows := np.flatnonzero(y < 0)):
        unknown = cells.values.take(rows).unique().to_pylist()
        cure = f"Remove the rows of {quoted(unknown)}, or add some to the training table"
        if Classes(classes.labels, "merge").find(unknown[0]) is not None:
            cure = "Spell it as in training, or merge the spellings in the job's data.spellings"
        raise Refusal(
            "unknown_class",
            f"{cells.cite(rows[0])}, a class that the training table does not have. {cure}. The "
            f"classes are {quoted(classes.labels)}.",
        )
    return np.where(y < len(classes), y, -1)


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


def _check_count(name: str, count: int, limits: Limits, has_scores: bool) -> None:
    limit = "max_score_classes" if has_scores else "max_classes"
    if count <= (most := getattr(limits, limit)):
        return
    cure = "Merge rare classes, or choose another target."
    if count <= limits.max_score_classes:
        cure = (
            "Merge rare classes, or train a model yourself and give its probabilities to the "
            "family 'scores' or to TunedDecisionClassifier, which take "
            f"{limits.max_score_classes:,}."
        )
    detail = f"Column {name!r} has {count:,} distinct values, and {limit} is {most:,}. {cure}"
    raise Refusal("limit_exceeded", detail, _FIELD, {"limit": limit, "max": most})
