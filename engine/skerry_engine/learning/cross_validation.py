"""The cross-validation plan: which search rows each search row is predicted from."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.data.dataset import Rows
from skerry_engine.data.folds import make_folds
from skerry_engine.data.packed import Features, Packed
from skerry_engine.families.base import Family, MemoryFamily
from skerry_engine.families.trees import RandomForest
from skerry_schema.specs import JobSpec

_MOSTLY = 0.9
_OUT_OF_BAG_TREES = 150  # a row is left out of about 37% of them


@dataclass(frozen=True)
class Fold:
    """Rows to predict, and the search rows to fit on for that."""

    train: np.ndarray | slice
    x: Features  # (n, features)
    held: np.ndarray | slice  # those of `x` to predict, which are copied only when they are needed
    # For a memory family: the groups of the training rows and of the queries, to be kept apart.
    groups: tuple[np.ndarray, np.ndarray] | None = None

    @property
    def queries(self) -> Features:
        return self.x[self.held]


@dataclass(frozen=True)
class CrossValidation:
    """The folds that every candidate of a job is scored on."""

    folds: list[Fold]
    rows: np.ndarray  # (N,): the search row behind each of the folds' queries, in turn
    y: np.ndarray  # (N,): their targets
    copies: int  # how many times each row appears, with different noise
    weights: np.ndarray | None = None  # (N,): their row weights

    @property
    def queries(self) -> Features:
        if isinstance(x := self.folds[0].x, Packed):
            return x[self.rows]
        return np.concatenate([fold.queries for fold in self.folds])

    def trained_on(self, fold: Fold) -> np.ndarray:
        """The positions among `rows` of those that the fold is fitted on."""
        return np.flatnonzero(
            np.isin(self.rows, self.rows if isinstance(fold.train, slice) else fold.train)
        )

    @classmethod
    def of(
        cls, spec: JobSpec, rows: Rows, family: Family, fit_rows: np.ndarray | None = None
    ) -> "CrossValidation":
        """`fit_rows` are the positions of the only rows to fit on, if the family can't take all."""
        copies = spec.search.noise_copies if spec.search.noise else 1
        rng = np.random.default_rng([spec.search.seed, 1])
        groups = np.arange(len(rows)) if rows.groups is None else rows.groups
        folds, held_out = [], []
        for train, held in _splits(spec, rows, family):
            held = np.tile(held, copies)
            train = train if fit_rows is None else _among(train, fit_rows)
            x, chosen = rows.features, slice(None) if len(held) == len(rows) else held
            if spec.search.noise:
                x, chosen = rows.x[held], slice(None)
                x += spec.search.noise * rng.standard_normal(x.shape, np.float32)
            folds.append(Fold(train, x, chosen, (groups[train], groups[held])))
            held_out.append(held)
        order = np.concatenate(held_out)
        weights = None if (counted := rows.counted) is None else counted[order]
        return cls(folds, order, rows.y[order], copies, weights)


def can_use_out_of_bag(spec: JobSpec, rows: Rows, family: type[Family]) -> bool:
    """Whether one forest's left-out rows can stand in for folds.

    The rows must be alike in weight and nearly all independent, and each must be left out of many
    trees. A long table's rows must all be independent, since its sample may split a unit.
    """
    data, search = spec.data, spec.search
    if family is not RandomForest or search.preset != "standard" or search.noise:
        return False
    if data.group is not None or data.weight is not None or data.split == "ordered":
        return False
    if rows.groups is not None and (
        isinstance(rows.features, Packed) or len(np.unique(rows.groups)) < _MOSTLY * len(rows)
    ):
        return False
    if "model_size" in [getattr(each, "name", each) for each in spec.problem.objectives]:
        return False
    return bool(np.max(spec.family.ranges["trees"]) >= _OUT_OF_BAG_TREES)


def _among(train: np.ndarray | slice, fit_rows: np.ndarray) -> np.ndarray:
    if isinstance(train, slice):
        return fit_rows
    shared = np.intersect1d(train, fit_rows, assume_unique=True)
    return shared if len(shared) else train[: len(fit_rows)]  # a tiny group may not be drawn


def _splits(
    spec: JobSpec, rows: Rows, family: Family
) -> list[tuple[np.ndarray | slice, np.ndarray]]:
    """The training and the held-out rows of each fold."""
    ordered = spec.data.split == "ordered"
    leaves_one_out = isinstance(family, MemoryFamily) and not ordered
    if spec.search.folds is None or leaves_one_out:
        return [(slice(None), np.arange(len(rows)))]
    stratified, seed = family.n_classes is not None, spec.data.split_seed
    options = {"stratified": stratified, "ordered": ordered}
    return [*make_folds(rows.y, rows.groups, spec.search.folds, **options, seed=seed)]
