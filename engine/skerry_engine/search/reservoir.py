"""A uniform sample of all the candidates of a search, for the method `most_dominating`."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Reservoir:
    """The candidates that drew the lowest random keys, so that reservoirs can be merged."""

    points: np.ndarray  # (n, width)
    keys: np.ndarray  # (n,), uniform on 0 to 1

    @classmethod
    def empty(cls, width: int) -> "Reservoir":
        return cls(np.empty((0, width), np.float32), np.empty(0))

    @classmethod
    def merged(cls, parts: "list[Reservoir]") -> "Reservoir":
        points = np.concatenate([part.points for part in parts])
        keys, size = np.concatenate([part.keys for part in parts]), parts[0].capacity
        if len(keys) <= size:
            return cls(points, keys)
        lowest = keys <= np.partition(keys, size - 1)[size - 1]
        return cls(points.compress(lowest, axis=0), keys[lowest])

    @property
    def capacity(self) -> int:
        return min(10_000, 1_000_000 // self.points.shape[1])

    def cutoff(self) -> float:
        """A candidate whose key is above this cannot get in."""
        return float(self.keys.max()) if len(self.keys) >= self.capacity else 1
