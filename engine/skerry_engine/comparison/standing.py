"""Where the entries of a comparison stand on one split."""

import math
from dataclasses import dataclass, field

from skerry_schema.base import Estimate
from skerry_schema.comparisons import Difference


@dataclass
class Standing:
    values: list[Estimate]
    delta: list[list[Estimate]] | None = None
    differences: list[Difference] = field(default_factory=list)  # in ranking order

    def order(self) -> list[int]:
        """Best first; by logarithm, since G can be below the smallest float."""
        merits = [(-math.inf if v.log10 is None else v.log10, v.value or 0) for v in self.values]
        return sorted(range(len(merits)), key=merits.__getitem__, reverse=True)
