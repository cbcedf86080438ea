"""Genes for wrapper feature selection: the hyperparameters, then a 0 or 1 for each column."""

from functools import cached_property
from typing import Any

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Family
from skerry_engine.learning.genomes import Genome, PaperSampling, distinct
from skerry_engine.learning.tree_genome import hyper_genome
from skerry_schema.specs import JobSpec

_START_SIZES = 12
_ANOTHER_MOVE = 0.25  # the chance of one more change, again and again
_ADD, _DROP, _SWAP = range(3)


class SubsetGenome(Genome):
    """Hyperparameters and a mask of columns. A mutation adds, drops or swaps columns."""

    def __init__(
        self, spec: JobSpec, dataset: Dataset, family: Family, sampling: PaperSampling
    ) -> None:
        super().__init__(spec, dataset, family, sampling)
        self.hypers = hyper_genome(spec, family)(spec, dataset, family, sampling)
        self.n_hypers = len(self.hypers.names)

    def _draw_starts(self, rng: np.random.Generator) -> np.ndarray:
        """The most relevant column, the two most relevant, and so on up to all of them."""
        sizes = np.geomspace(1, len(self._ranks), _START_SIZES).round()
        masks = self._ranks < sizes[:, None]
        return distinct(np.hstack([np.tile(self.hypers.start, (len(masks), 1)), masks]))

    def mutate(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        hypers = self.hypers.mutate(parents[:, : self.n_hypers], rng)
        masks = parents[:, self.n_hypers :] > 0
        changing = np.arange(len(masks))
        while len(changing):
            masks[changing] = self._moved(masks[changing], rng)
            changing = changing[rng.random(len(changing)) < _ANOTHER_MOVE]
        return np.hstack([hypers, masks])

    def params(self, genes: np.ndarray) -> dict[str, Any]:
        return self.hypers.params(genes[: self.n_hypers])

    def features(self, genes: np.ndarray) -> np.ndarray:
        return genes[self.n_hypers :] > 0

    def _moved(self, masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Add, drop or swap a column. Relevance tilts the odds, but any column can move."""
        rows, move = np.arange(len(masks)), rng.integers(3, size=len(masks))
        tilt = rng.random((len(masks), 1)) * np.log1p(self._ranks) * 2
        entering = np.where(masks, -np.inf, rng.gumbel(size=masks.shape) - tilt).argmax(axis=1)
        leaving = np.where(masks, rng.gumbel(size=masks.shape) + tilt, -np.inf).argmax(axis=1)
        moved = masks.copy()
        moved[rows, entering] |= move != _DROP
        moved[rows, leaving] &= move == _ADD
        return np.where(moved.any(axis=1, keepdims=True), moved, masks)

    @cached_property
    def _ranks(self) -> np.ndarray:
        """Each column's place, from 0, by the share of its variance that the target explains."""
        rows, encoder = self.dataset.search, self.dataset.encoder
        strata = rows.y
        if self.dataset.classes is None:
            strata = np.searchsorted(np.quantile(rows.y, [0.2, 0.4, 0.6, 0.8]), rows.y)
        x, weights = rows.x, np.ones(len(rows))
        if rows.weights is not None:
            weights = rows.weights
            x = (x - np.average(x, axis=0, weights=weights)) * weights[:, None]
        explained = sum(
            x[strata == s].sum(axis=0, dtype=float) ** 2 / weights[strata == s].sum()
            for s in np.unique(strata)
        )
        relevance = np.zeros(len(encoder.features))
        np.maximum.at(relevance, encoder.owner, explained)
        return np.argsort(np.argsort(-relevance, kind="stable"))
