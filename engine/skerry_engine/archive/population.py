"""Sets of candidates. They stay in arrays from the kernels to the database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Models:
    """One row for each model. A generation makes at most one, so its number names the model."""

    generations: np.ndarray  # (m,)
    genes: np.ndarray  # (m, n_genes)
    calibrations: np.ndarray  # (m, 1 + Q), or (m, 0) without one
    losses: np.ndarray  # (m,): one figure to rank models by
    metrics: np.ndarray  # (m, …): its objectives in full precision, or a two-class model's AUC

    def __len__(self) -> int:
        return len(self.generations)


@dataclass(frozen=True)
class Population:
    """One row for each candidate, with the models that they share."""

    models: Models
    model_index: np.ndarray  # (n,): rows of `models`
    points: np.ndarray  # (n, width), float32 or small counts, all minimised
    keys: np.ndarray  # (n,): of equal points, the one with the lowest key stays
    attributes: (
        np.ndarray
    )  # (n, …): its cost matrix for `roc`, its curve's height for `separability`

    def __len__(self) -> int:
        return len(self.model_index)

    @classmethod
    def empty(cls, width: int) -> "Population":
        none, no_rows = np.empty(0, np.int64), np.empty((0, 0))
        models = Models(none, no_rows, no_rows, np.empty(0), no_rows)
        return cls(models, none, np.empty((0, width), np.float32), none, no_rows)

    @classmethod
    def concatenate(cls, populations: Sequence["Population"]) -> "Population":
        filled = [population for population in populations if len(population)] or [populations[0]]
        if len(filled) == 1:
            return filled[0]
        columns = zip(*(vars(population.models).values() for population in filled), strict=True)
        offsets = np.cumsum([0] + [len(population.models) for population in filled])
        return cls(
            Models(*map(np.concatenate, columns)),
            np.concatenate([b.model_index + at for b, at in zip(filled, offsets, strict=False)]),
            np.concatenate([population.points for population in filled]),
            np.concatenate([population.keys for population in filled]),
            np.concatenate([population.attributes for population in filled]),
        )

    def take(self, chosen: np.ndarray) -> "Population":
        """These candidates, and only the models that they use."""
        model_index = self.model_index[chosen]
        used = np.zeros(len(self.models), bool)
        used[model_index] = True
        models = self.models
        if not used.all():
            models = Models(*(column[used] for column in vars(models).values()))
            model_index = (np.cumsum(used) - 1)[model_index]
        rest = (part.take(chosen, axis=0) for part in (self.points, self.keys, self.attributes))
        return Population(models, model_index, *rest)

    def without(self, *columns: str) -> "Population":
        """A copy with those fields left empty, which is lighter to send."""
        blanks: dict[str, Any] = dict.fromkeys(columns, np.empty((len(self), 0), np.float32))
        return replace(self, **blanks)

    def by_model(self) -> list[np.ndarray]:
        """For each model, the positions of its candidates."""
        ends = np.bincount(self.model_index, minlength=len(self.models)).cumsum()
        return np.split(np.argsort(self.model_index, kind="stable"), ends)[:-1]


def downcast(values: np.ndarray) -> np.ndarray:
    """Counts in the smallest type that holds them; anything else as it is."""
    if values.size and values.min() >= 0 and (top := values.max()) < 2**16:
        counts = values.astype(np.min_scalar_type(int(top)))
        if np.array_equal(counts, values):
            return counts
    return values
