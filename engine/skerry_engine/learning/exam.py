"""The rows that candidates are judged on, and the rows each of those may be predicted from."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.data.dataset import Rows
from skerry_engine.data.folds import make_folds
from skerry_engine.families.base import Family, MemoryFamily
from skerry_schema.specs import JobSpec


@dataclass(frozen=True)
class Part:
    fit: np.ndarray | slice  # search rows to learn from
    queries: np.ndarray
    # For a memory family: the groups of the rows and of the queries, to be kept apart.
    groups: tuple[np.ndarray, np.ndarray] | None = None


@dataclass(frozen=True)
class Exam:
    parts: list[Part]
    y: np.ndarray  # of all the parts' queries, in turn
    copies: int  # how many times each row appears, with different noise

    @classmethod
    def of(cls, spec: JobSpec, rows: Rows, family: Family) -> "Exam":
        copies = spec.search.noise_copies if spec.search.noise else 1
        rng = np.random.default_rng([spec.search.seed, 1])
        groups = np.arange(len(rows)) if rows.groups is None else rows.groups
        parts, targets = [], []
        for fit, held in _folds(spec, rows, family):
            held = np.tile(held, copies)
            queries = rows.x[held]
            if spec.search.noise:
                queries += spec.search.noise * rng.standard_normal(queries.shape, np.float32)
            parts.append(Part(fit, queries, (groups[fit], groups[held])))
            targets.append(rows.y[held])
        return cls(parts, np.concatenate(targets), copies)


def _folds(
    spec: JobSpec, rows: Rows, family: Family
) -> list[tuple[np.ndarray | slice, np.ndarray]]:
    ordered = spec.data.split == "ordered"
    leaves_one_out = isinstance(family, MemoryFamily) and not ordered
    if spec.search.folds is None or leaves_one_out:
        return [(slice(None), np.arange(len(rows)))]
    stratified, seed = family.n_classes is not None, spec.data.split_seed
    return [*make_folds(rows, spec.search.folds, stratified=stratified, ordered=ordered, seed=seed)]
