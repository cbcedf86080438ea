"""The genes of a tree, which also say whether it is searched for, and for which objective."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Family
from skerry_engine.families.trees import Tree
from skerry_engine.learning.genomes import HyperGenome, PaperSampling, distinct
from skerry_engine.learning.tree_aims import aims_of
from skerry_schema.specs import JobSpec

MOST_LEAVES = 16  # of a searched tree
# Every small size, in an order that spreads a short search over them.
_SIZES = 4, 8, 2, 6, 12, 3, 16, 5, 10, 7, 14, 9, 11, 13, 15
_AIMED_SIZES = 4, 8
_MOST_CLASSES = 50
_AIM_STEP = 1 / 64


class TreeGenome(HyperGenome):
    """The fraction of the gene `leaves` numbers the tree's aim, from 1. A whole number is a greedy
    tree, as are all those that earlier releases stored."""

    def __init__(
        self, spec: JobSpec, dataset: Dataset, family: Family, sampling: PaperSampling
    ) -> None:
        super().__init__(spec, dataset, family, sampling)
        self.aims = aims_of(spec, dataset)[: round(1 / _AIM_STEP) - 1]
        self._leaves, self._leaf_rows = map(self.names.index, ("leaves", "leaf_rows"))
        named = {getattr(each, "name", each) for each in spec.problem.objectives}
        self.has_size = not named.isdisjoint(family.complexities)
        # A search takes some time, and gains little where a larger tree would do as well.
        self._searches = can_search(spec, family) and (
            self.has_size or self.high[self._leaves] <= MOST_LEAVES
        )
        self.start = self._marked(self.start[None], np.zeros(1))[0]

    def _draw_starts(self, rng: np.random.Generator) -> np.ndarray:
        usual = super()._draw_starts(rng)
        if not self.has_size:
            return usual
        ladder = [(size, 0) for size in _SIZES]
        ladder += [(size, aim) for aim in range(1, len(self.aims)) for size in _AIMED_SIZES]
        sizes, aims = np.transpose(ladder)
        genes = np.tile(self.start, (len(ladder), 1))
        genes[:, self._leaves] = sizes.clip(self.low[self._leaves], self.high[self._leaves])
        small = self._marked(genes, aims) if self._searches else genes[:0]
        return distinct(np.vstack([usual[:1], small, usual[1:]]))

    def mutate(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        moved = super().mutate(parents, rng)
        if not self._searches:
            return moved
        # Half of the small trees stay near their size, and try another aim.
        sizes, at = np.floor(parents[:, self._leaves]), self._leaves
        stays = (sizes <= MOST_LEAVES) & (rng.random(len(parents)) < 0.5)
        near = (sizes + rng.integers(-1, 2, len(sizes))).clip(self.low[at], self.high[at])
        moved[:, at] = np.where(stays, near, moved[:, at])
        inherited = (parents[:, at] % 1 / _AIM_STEP - 1).clip(min=0)
        drawn = rng.integers(len(self.aims), size=len(parents))
        return self._marked(moved, np.where(stays, drawn, inherited))

    def params(self, genes: np.ndarray) -> dict[str, Any]:
        if not (number := round(genes[self._leaves] % 1 / _AIM_STEP)):
            return super().params(genes)
        aim = self.aims[number - 1]
        emphasis = {"emphasis": aim.emphasis} if number > 1 else {}
        return super().params(genes) | {"searched_for": aim.name} | emphasis

    def searched(self, leaves: int) -> np.ndarray:
        """The genes of the tree of this size that is searched for the job's plain error."""
        genes = self.start.copy()
        genes[self._leaves] = leaves + _AIM_STEP
        return genes

    def _marked(self, genes: np.ndarray, aims: np.ndarray) -> np.ndarray:
        """With the small trees among genes (n, n_genes) searched for these aims (n,)."""
        marked, sizes = genes.copy(), np.floor(genes[:, self._leaves])
        is_small = (sizes <= MOST_LEAVES) & self._searches
        marked[:, self._leaves] = sizes + is_small * (1 + aims) * _AIM_STEP
        # With one `leaf_rows`, all sizes share a search.
        marked[is_small, self._leaf_rows] = self.start[self._leaf_rows]
        return marked


def can_search(spec: JobSpec, family: Family) -> bool:
    """Not with far more classes than leaves, since the work grows with the classes."""
    return spec.search.preset == "standard" and (family.n_classes or 0) <= _MOST_CLASSES


def hyper_genome(spec: JobSpec, family: Family) -> type[HyperGenome]:
    """Not for a plugin that extends `Tree`, whose own `fit` must be used."""
    return TreeGenome if type(family) is Tree else HyperGenome


def is_searched(params: Mapping[str, Any]) -> bool:
    return "searched_for" in params
