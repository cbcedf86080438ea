"""A job's rows, ready to search on."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.source import SourceColumns
from skerry_schema.base import Split
from skerry_schema.errors import Refusal


@dataclass(frozen=True)
class Rows:
    """One split, in the table's row order or in that of `data.order_by`."""

    # Standardised features, float32 (n_rows, n_encoded). For `scores`: float64 (n_rows, n_classes).
    x: np.ndarray
    # Class indices as int64, or float64 targets: (n_rows,).
    y: np.ndarray
    # Equal for rows that share `data.group` or are copies, (n_rows,).
    groups: np.ndarray | None = None
    # Of `data.weight`, (n_rows,): all above 0, with a mean of 1.
    weights: np.ndarray | None = None
    # The rows as the table had them. A front stored in format version 1 has none.
    source: SourceColumns | None = None

    def __len__(self) -> int:
        return len(self.y)

    def column(self, name: str, field: str) -> Cells:
        """Any column of these rows' table, which the request's `field` names."""
        if self.source is None:
            detail = (
                f"This job is from a version of Skerry that did not keep column {name!r} with the "
                "front. Run the job again."
            )
            raise Refusal("unsupported_combination", detail, field)
        return self.source.cells(name, field)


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

    def split(self, name: Split) -> Rows | None:
        return {"search": self.search, "validation": self.validation, "test": self.test}[name]
