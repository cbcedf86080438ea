"""Searches for one job's small trees. A fold has a search of its own, so that a tree is judged on
rows that did not shape it."""

import threading
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.data.features.calendar import CYCLES, DateEncoder
from skerry_engine.data.features.encoders import CategoryEncoder
from skerry_engine.families.base import SampleWeight, State
from skerry_engine.families.searched.beam import Beam
from skerry_engine.families.searched.bins import Binned
from skerry_engine.families.searched.loss import Loss
from skerry_engine.families.searched.stating import state_of_shape
from skerry_engine.families.trees import Tree
from skerry_engine.learning.tree_aims import Aim, aims_of, charges_of, mistakes
from skerry_engine.models.fitted import select_columns
from skerry_schema.specs import JobSpec

_WIDEST, _WIDTH_OF_A_SUBSET = 12, 2  # trees in a beam
_WORK = 2_000_000  # the beam's width × rows × (columns + terms)
_CACHED_CELLS = 100_000_000  # rows × (columns + terms), over the searches that are kept
_REFERENCE_LEAVES = 6  # of the plain tree about whose decisions another aim is made linear


class SmallTrees:
    """Keeps each search, since it gives the best tree of every size in turn.

    Given `costs` (N, A) for each search row's decisions, it serves those in place of any aim.
    """

    def __init__(self, spec: JobSpec, dataset: Dataset, costs: np.ndarray | None = None) -> None:
        self.spec, self.dataset, self.costs = spec, dataset, costs
        self.family = Tree(len(dataset.classes) if dataset.classes else None)
        cells = len(dataset.search) * (
            len(dataset.encoder.owner) + 16 * (self.family.n_classes or 1)
        )
        self._cached_beam = lru_cache(int(np.clip(_CACHED_CELLS // cells, 6, 200)))(self._beam)
        self._cached_charges = lru_cache(len(spec.problem.objectives) * 3)(self._charges)
        self._lock = threading.RLock()

    def fit(
        self, params: Mapping[str, Any], columns: np.ndarray | None, chosen: np.ndarray | slice
    ) -> State:
        """A state over these encoded columns, from the chosen search rows."""
        wanted = params["searched_for"], params.get("emphasis", 1)
        aim = next(each for each in self._aims if (each.name, each.emphasis) == wanted)
        positions = np.arange(len(self.dataset.search))[chosen]
        subset = None if columns is None else tuple(columns.tolist())
        with self._lock:
            beam = self._cached_beam(aim, params["leaf_rows"], subset, positions.tobytes())
        shape, rows = beam.best(params["leaves"]), self._rows(columns, positions)
        return state_of_shape(self.family, shape, beam.binned, rows, params["smoothing"])

    def _beam(self, aim: Aim, leaf_rows: int, subset: tuple[int, ...] | None, key: bytes) -> Beam:
        positions = np.frombuffer(key, np.int64)
        columns = np.arange(len(self.dataset.encoder.owner)) if subset is None else np.array(subset)
        x, y, weights = self._rows(columns, positions)
        places = [np.flatnonzero(np.isin(columns, each)) for each in self._categories]
        binned, n_classes = Binned.of(x, [p for p in places if len(p)]), self.family.n_classes
        if n_classes is None:
            loss = Loss.of_numbers(y, weights)
        elif self.costs is not None:
            loss = Loss.of_costs(y, n_classes, weights, self.costs[positions])
        else:
            charges = self._cached_charges(aim)[positions] if aim.metric else None
            loss = Loss.of_classes(y, n_classes, weights, charges)
        widest = _WIDEST if aim is self._aims[0] else _WIDEST // 2
        if self.spec.problem.select_features and self.costs is None:  # hundreds are tried
            widest = _WIDTH_OF_A_SUBSET
        affordable = _WORK // (binned.bins.size + loss.terms.size)
        return Beam(binned, loss, leaf_rows, max(1, min(widest, affordable)))

    def _charges(self, aim: Aim) -> np.ndarray:
        """(N, Q), for all the search rows."""
        rows, plain = self.dataset.search, self._aims[0]
        if aim is plain:
            return mistakes(rows.y, self.family.n_classes or 0)
        params = {"searched_for": plain.name, "leaves": _REFERENCE_LEAVES, "leaf_rows": 1}
        state = self.fit(params | {"smoothing": 0}, None, slice(None))
        decisions = self.family.outputs(state, rows.x).argmax(axis=1)
        return charges_of(aim, self.spec, self.dataset, decisions)

    def _rows(
        self, columns: np.ndarray | None, positions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, SampleWeight]:
        rows = self.dataset.search
        weights = None if rows.weights is None else rows.weights[positions]
        return (
            np.asarray(select_columns(rows.features[positions], columns)),
            rows.y[positions],
            weights,
        )

    @cached_property
    def _aims(self) -> list[Aim]:
        return aims_of(self.spec, self.dataset)

    @cached_property
    def _categories(self) -> list[np.ndarray]:
        """The encoded columns of each category, and of each date's weekday."""
        found, encoder = [], self.dataset.encoder
        for at, part in enumerate(encoder.parts):
            columns = np.flatnonzero(encoder.owner == at)
            if isinstance(part, CategoryEncoder):
                found.append(columns)
            elif isinstance(part, DateEncoder):
                ends = np.cumsum([CYCLES[name].table.shape[1] for name in part.cycles], dtype=int)
                blocks = zip(part.cycles, np.split(columns, ends), strict=False)
                found += [block for name, block in blocks if name == "weekday"]
        return found
