"""Feature selection under `standard`: forward selection, and a local search around the front."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from skerry_engine.learning.genomes import distinct
from skerry_engine.learning.relevance import Relevance
from skerry_engine.learning.subsets import SubsetGenome

_EVERY_START_UP_TO = 10  # columns
_LARGER_STARTS = 8
_GREEDY_STARTS_UP_TO = 60  # columns; larger first subsets are filled in one step
_WIDEST_STEP = 500  # columns
_GENERATIONS_PER_COLUMN = 24  # that a forward step may try, which leaves room for ten steps or so


class StepwiseGenome(SubsetGenome):
    """Subsets whose moves are ordered by what a column adds to those already chosen."""

    learns_from_errors = True

    @cached_property
    def breadth(self) -> int:
        """How many columns a forward step tries: all, or the likeliest if the budget is short."""
        affordable = (self.spec.search.generations or 0) // _GENERATIONS_PER_COLUMN
        return min(len(self.dataset.encoder.features), max(2, affordable), _WIDEST_STEP)

    @property
    def n_possible(self) -> float:
        has_range = (self.hypers.low < self.hypers.high).any()
        return np.inf if has_range else 2 ** len(self.dataset.encoder.features) - 1

    def planned(self, error_of: Callable[[np.ndarray], float | None]) -> list[np.ndarray]:
        """Replays forward selection up to its first step that has subsets left to evaluate."""
        mask = np.zeros(len(self.dataset.encoder.features), bool)
        while not mask.all():
            ranks = self._relevance.ranks(mask)
            columns = np.flatnonzero(~mask & (ranks < self.breadth))
            step = self._genes_of(mask | (columns[:, None] == np.arange(len(mask))))
            errors = [error_of(genes) for genes in step]
            if left := [i for i in np.argsort(ranks[columns]) if errors[i] is None]:
                return list(step[left])
            mask[columns[np.argmin(np.array(errors))]] = True
        return []

    def parent_odds(self, genes: np.ndarray) -> np.ndarray:
        """A front has many large subsets, which differ little and cost the most to fit."""
        return 1 / (2 + genes[:, self.n_hypers :].sum(axis=1))

    def _draw_starts(self, rng: np.random.Generator) -> np.ndarray:
        """Subsets along the forward selection of a least-squares fit, up to all the columns."""
        n_columns = len(self.dataset.encoder.features)
        places = np.full(n_columns, n_columns)
        for size in range(min(n_columns, _GREEDY_STARTS_UP_TO)):
            mask = places < size
            places = np.where(mask, places, size + self._relevance.ranks(mask))
        larger = np.geomspace(_EVERY_START_UP_TO, n_columns, _LARGER_STARTS).round()
        sizes = np.append(np.arange(1, _EVERY_START_UP_TO), larger)
        return distinct(self._genes_of(places < sizes[:, None]))

    def _moved(self, masks: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Add, drop or swap a column. Relevance tilts the odds, but any column can move."""
        moved = masks.copy()
        for before, mask in zip(masks, moved, strict=True):
            drops, adds = ((True, False), (False, True), (True, True))[rng.integers(3)]
            if drops and (adds or mask.sum() > 1):
                places = mask.sum() - 1 - self._relevance.ranks(mask)
                mask[_draw(np.flatnonzero(mask), places, rng)] = False
            if adds and not before.all():
                mask[_draw(np.flatnonzero(~before), self._relevance.ranks(mask), rng)] = True
        return np.where(moved.any(axis=1, keepdims=True), moved, masks)

    def _genes_of(self, masks: np.ndarray) -> np.ndarray:
        return np.hstack([np.tile(self.hypers.start, (len(masks), 1)), masks])

    @cached_property
    def _relevance(self) -> Relevance:
        return Relevance(self.dataset)


def _draw(columns: np.ndarray, places: np.ndarray, rng: np.random.Generator) -> int:
    """One of `columns`, with odds that fall with its place by a random power from 0 to 3."""
    tilt = 3 * rng.random() * np.log1p(places[columns])
    return int(columns[np.argmax(rng.gumbel(size=len(columns)) - tilt)])
