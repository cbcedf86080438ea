"""A job's rows, ready to search on."""

from dataclasses import dataclass, replace

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.packed import Features
from skerry_engine.data.source import SourceColumns
from skerry_engine.data.units import joined
from skerry_schema.base import Split
from skerry_schema.errors import Refusal
from skerry_schema.notices import Coded


@dataclass(frozen=True)
class Rows:
    """One split, in the table's row order or in that of `data.order_by`."""

    # Standardised features, float32 (n_rows, n_encoded). For `scores`: float64 (n_rows, n_classes).
    features: Features
    # Class indices as int64, or float64 targets: (n_rows,).
    y: np.ndarray
    # Equal for rows that share `data.group` or are copies, (n_rows,).
    groups: np.ndarray | None = None
    # Of `data.weight`, (n_rows,): all above 0, with a mean of 1.
    weights: np.ndarray | None = None
    # The rows as the table had them. A front stored in format version 1 has none.
    source: SourceColumns | None = None
    # Only in a search's sample, (n_rows,): each row's position among all the search rows, and with
    # classes, how many rows of its class it stands for.
    drawn: np.ndarray | None = None
    stands_for: np.ndarray | None = None
    # Of an ordered split, (n_rows,): codes of an id that comes back over time, and so joins its
    # rows as evidence but not in a fold.
    ids: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)

    @property
    def x(self) -> np.ndarray:
        """The features as an array. For a long table that is large, and made afresh."""
        return np.asarray(self.features)

    @property
    def units(self) -> np.ndarray | None:
        """(n_rows,): equal for rows that count for less as evidence than they would apart."""
        return self.groups if self.ids is None else joined(self.ids, self.groups)

    @property
    def counted(self) -> np.ndarray | None:
        """(n_rows,): what each row counts for in a figure. A fit takes `weights` alone, and
        calibration then restores the classes' shares."""
        if self.stands_for is None:
            return self.weights
        return self.stands_for if self.weights is None else self.weights * self.stands_for

    def column(self, name: str, field: str) -> Cells:
        """Any column of these rows' table, which the request's `field` names."""
        if self.source is None:
            detail = (
                f"This job is from a version of Skerry that did not keep column {name!r} with the "
                "front. Run the job again."
            )
            raise Refusal("unsupported_combination", detail, field)
        cells = self.source.cells(name, field)
        return cells if self.drawn is None else cells.take(self.drawn)


@dataclass(frozen=True)
class Dataset:
    """A job's encoded splits, with the classes and the encoder that made them."""

    search: Rows
    validation: Rows | None
    test: Rows | None
    # None for regression.
    classes: Classes | None
    encoder: Encoder
    warnings: list[str]
    # A hash of which rows of which table each split holds, whatever the family and the features.
    fingerprints: dict[Split, str]
    # A front that 0.1.0 began has its points and its `weight_norm` in the target's own unit.
    keeps_unit: bool = False
    # Sorted positions of the search rows that the search itself uses, if not all. Its best models
    # are then given the rest.
    sample: np.ndarray | None = None
    # If the search rows are such a sample, the data set that it was drawn from.
    whole: "Dataset | None" = None

    def sampled(self) -> "Dataset":
        """With the sample as its search rows."""
        rows, drawn = self.search, self.sample
        assert drawn is not None
        y, stands_for = rows.y[drawn], None
        if self.classes:
            stands_for = np.bincount(rows.y)[y] / np.bincount(y)[y]
        by_row = rows.groups, rows.weights, rows.ids
        groups, weights, ids = (None if a is None else a[drawn] for a in by_row)
        search = Rows(rows.features[drawn], y, groups, weights, rows.source, drawn, stands_for, ids)
        cause = "The job was cancelled, so its front"
        warning = rows_left_out(rows.y, y, self.classes, cause, "Extend it to use them all.")
        return replace(
            self, search=search, warnings=[*self.warnings, warning], sample=None, whole=self
        )

    def split(self, name: Split) -> Rows | None:
        return {"search": self.search, "validation": self.validation, "test": self.test}[name]


def rows_left_out(
    available: np.ndarray, used: np.ndarray, classes: Classes | None, subject: str, cure: str
) -> Coded:
    """The warning that only some search rows are used, from the targets of all and of those."""
    by_class: dict[str, int] = {}
    if classes:
        had, kept = (np.bincount(y, minlength=len(classes)) for y in (available, used))
        by_class = dict(zip(classes.texts, (had - kept).tolist(), strict=True))
    listed = ", ".join(f"{count:,} of class {text!r}" for text, count in by_class.items())
    return Coded(
        "rows_left_out",
        f"{subject} uses {len(used):,} of the {len(available):,} search rows, and leaves out "
        f"{listed or f'{len(available) - len(used):,}'}. {cure}",
        used=len(used),
        available=len(available),
        by_class=by_class,
    )
