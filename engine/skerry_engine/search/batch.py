"""Candidates in bulk. They stay in arrays from the kernels to the database."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skerry_engine.formats.container import Document


@dataclass(frozen=True)
class Models:
    """One row for each model. A generation makes at most one, so its number names the model."""

    generations: np.ndarray
    genes: np.ndarray
    calibrations: np.ndarray
    losses: np.ndarray  # a single figure of merit, for ranking models
    notes: np.ndarray  # whatever else the problem keeps of a model

    def __len__(self) -> int:
        return len(self.generations)


@dataclass(frozen=True)
class Batch:
    """One row for each candidate, with the models that they share."""

    models: Models
    owners: np.ndarray  # rows of `models`
    points: np.ndarray  # float32 or small counts, all minimised: what dominance is judged on
    keys: np.ndarray  # of equal points, the one with the lowest key stays
    settings: np.ndarray  # what makes its model give this point, such as costs

    def __len__(self) -> int:
        return len(self.owners)

    @classmethod
    def empty(cls, width: int) -> "Batch":
        none, no_rows = np.empty(0, np.int64), np.empty((0, 0))
        models = Models(none, no_rows, no_rows, np.empty(0), no_rows)
        return cls(models, none, np.empty((0, width), np.float32), none, no_rows)

    @classmethod
    def joined(cls, batches: Sequence["Batch"]) -> "Batch":
        filled = [batch for batch in batches if len(batch)] or [batches[0]]
        if len(filled) == 1:
            return filled[0]
        columns = zip(*(vars(batch.models).values() for batch in filled), strict=True)
        offsets = np.cumsum([0] + [len(batch.models) for batch in filled])
        return cls(
            Models(*map(np.concatenate, columns)),
            np.concatenate([b.owners + at for b, at in zip(filled, offsets, strict=False)]),
            np.concatenate([batch.points for batch in filled]),
            np.concatenate([batch.keys for batch in filled]),
            np.concatenate([batch.settings for batch in filled]),
        )

    def take(self, chosen: np.ndarray) -> "Batch":
        """These candidates, and only the models that they use."""
        owners = self.owners[chosen]
        used = np.zeros(len(self.models), bool)
        used[owners] = True
        models = self.models
        if not used.all():
            models = Models(*(column[used] for column in vars(models).values()))
            owners = (np.cumsum(used) - 1)[owners]
        rest = (part.take(chosen, axis=0) for part in (self.points, self.keys, self.settings))
        return Batch(models, owners, *rest)

    def without(self, *columns: str) -> "Batch":
        """Lighter to copy and to send, for a reader that does not need those columns."""
        blanks: Document = dict.fromkeys(columns, np.empty((len(self), 0), np.float32))
        return replace(self, **blanks)

    def by_model(self) -> list[np.ndarray]:
        """The candidates of each model."""
        ends = np.bincount(self.owners, minlength=len(self.models)).cumsum()
        return np.split(np.argsort(self.owners, kind="stable"), ends)[:-1]

    def to_tree(self) -> Document:
        narrow = {"owners": narrowed(self.owners), "points": narrowed(self.points)}
        return vars(self) | narrow | {"models": vars(self.models)}

    @classmethod
    def from_tree(cls, tree: Document) -> "Batch":
        models, points = Models(**tree["models"]), tree["points"].astype(np.float32, copy=False)
        return cls(models, tree["owners"].astype(np.int64), points, tree["keys"], tree["settings"])


def narrowed(figures: np.ndarray) -> np.ndarray:
    """Counts in the smallest type that holds them; anything else as it is."""
    if figures.size and figures.min() >= 0 and (top := figures.max()) < 2**16:
        counts = figures.astype(np.min_scalar_type(int(top)))
        if np.array_equal(counts, figures):
            return counts
    return figures
