"""A job's rows, ready to search on."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_schema.base import Split


@dataclass(frozen=True)
class Rows:
    """One split, in the table's row order or in that of `data.order_by`."""

    # Standardised features, float32 (n_rows, n_encoded). For `scores`: float64 (n_rows, n_classes).
    x: np.ndarray
    # Class indices as int64, or float64 targets: (n_rows,).
    y: np.ndarray
    # Codes of `data.group`, (n_rows,).
    groups: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)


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

    def split(self, name: Split) -> Rows | None:
        return {"search": self.search, "validation": self.validation, "test": self.test}[name]
