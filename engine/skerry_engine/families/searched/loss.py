"""What a searched tree makes small."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.families.base import SampleWeight
from skerry_engine.families.optimise import standardised

# Of the classes' squared error, beside the charges. Counting mistakes alone is blind to a split
# that changes no decision yet, and follows the few rows that happen to tip a leaf.
_SMOOTH = 0.3


@dataclass(frozen=True)
class Loss:
    """The rows' terms (N, S), as `moves.py` describes them."""

    terms: np.ndarray
    n_targets: int
    by_charge: bool = False  # a leaf takes its cheapest decision, and not its commonest class

    @classmethod
    def of_numbers(cls, y: np.ndarray, weights: SampleWeight) -> "Loss":
        return cls(_terms(weights, standardised(y, weights)[:, None]), 1)

    @classmethod
    def of_classes(
        cls, y: np.ndarray, n_classes: int, weights: SampleWeight, charges: np.ndarray | None
    ) -> "Loss":
        """Leaves give their commonest class, at these charges (N, Q), if there are any."""
        targets = np.eye(n_classes)[y] * np.sqrt(_SMOOTH)
        return cls(_terms(weights, targets, *[] if charges is None else [charges]), n_classes)

    @classmethod
    def of_costs(
        cls, y: np.ndarray, n_classes: int, weights: SampleWeight, costs: np.ndarray
    ) -> "Loss":
        """Leaves give their cheapest decision, under each row's costs (N, A).

        A row counts for as much as is at stake in its class, so that the smooth part of the loss
        is sharpest where decisions change.
        """
        at_stake = np.bincount(y, costs.max(axis=1)) / np.bincount(y).clip(min=1)
        stakes = at_stake.clip(min=at_stake.max() * 1e-3 or 1)[y]
        weights = stakes if weights is None else stakes * weights
        plain = cls.of_classes(y, n_classes, weights / weights.mean(), costs / stakes[:, None])
        return cls(plain.terms, n_classes, by_charge=True)

    @property
    def noise(self) -> float:
        """The variance of the targets, which is what one needless parameter gains on average."""
        weights, targets = self.terms[:, :1], self.terms[:, 1 : 1 + self.n_targets]
        means = targets.sum(axis=0) / weights.sum()
        return float(np.square(targets - weights * means).sum() / weights.sum())


def _terms(weights: SampleWeight, *blocks: np.ndarray) -> np.ndarray:
    terms = np.column_stack([np.ones(len(blocks[0])), *blocks])
    return np.ascontiguousarray(terms if weights is None else terms * weights[:, None])
