"""A job's rows, ready to search on."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Rows:
    """One split, in the table's row order."""

    # Encoded features, standardised, float32. For `scores`: float64 probabilities in class order.
    x: np.ndarray
    # Class indices as int64, or float64 targets.
    y: np.ndarray
    # Codes of `data.group`.
    groups: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.y)
