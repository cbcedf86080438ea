"""The cross-validation plan: which search rows each search row is predicted from."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.data.dataset import Rows
from skerry_engine.data.folds import make_folds
from skerry_engine.families.base import Family, MemoryFamily
from skerry_schema.specs import JobSpec


@dataclass(frozen=True)
class Fold:
    """Rows to predict, and the search rows to fit on for that."""

    train: np.ndarray | slice
    queries: np.ndarray  # (n, features)
    # For a memory family: the groups of the training rows and of the queries, to be kept apart.
    groups: tuple[np.ndarray, np.ndarray] | None = None


@dataclass(frozen=True)
class CrossValidation:
    """The folds that every candidate of a job is scored on."""

    folds: list[Fold]
    rows: np.ndarray  # (N,): the search row behind each of the folds' queries, in turn
    y: np.ndarray  # (N,): their targets
    copies: int  # how many times each row appears, with different noise
    weights: np.ndarray | None = None  # (N,): their row weights

    @classmethod
    def of(cls, spec: JobSpec, rows: Rows, family: Family) -> "CrossValidation":
        copies = spec.search.noise_copies if spec.search.noise else 1
        rng = np.random.default_rng([spec.search.seed, 1])
        groups = np.arange(len(rows)) if rows.groups is None else rows.groups
        folds, held_out = [], []
        for train, held in _splits(spec, rows, family):
            held = np.tile(held, copies)
            queries = rows.x[held]
            if spec.search.noise:
                queries += spec.search.noise * rng.standard_normal(queries.shape, np.float32)
            folds.append(Fold(train, queries, (groups[train], groups[held])))
            held_out.append(held)
        order = np.concatenate(held_out)
        weights = None if rows.weights is None else rows.weights[order]
        return cls(folds, order, rows.y[order], copies, weights)


def _splits(
    spec: JobSpec, rows: Rows, family: Family
) -> list[tuple[np.ndarray | slice, np.ndarray]]:
    """The training and the held-out rows of each fold."""
    ordered = spec.data.split == "ordered"
    leaves_one_out = isinstance(family, MemoryFamily) and not ordered
    if spec.search.folds is None or leaves_one_out:
        return [(slice(None), np.arange(len(rows)))]
    stratified, seed = family.n_classes is not None, spec.data.split_seed
    return [*make_folds(rows, spec.search.folds, stratified=stratified, ordered=ordered, seed=seed)]
