"""What evolves. A model's genes are one float64 vector, whatever they stand for."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Family, MemoryFamily, WeightFamily, weight_argument
from skerry_schema.specs import JobSpec

_PAPER_STARTS = 20
_STANDARD_STARTS = 4


@dataclass(frozen=True)
class PaperSampling:
    """Where the `paper` preset draws a problem's first models from."""

    whole_range: bool = False  # an integer anywhere, since steps of 1 never reach the far end
    along_a_fit: bool = False  # weights along a quasi-Newton fit, in place of random ones


class Genome(ABC):
    """What a job's genes stand for, where they start and how they mutate."""

    # Whether it has `planned` models, for which the search must keep every model's error.
    learns_from_errors: ClassVar[bool] = False

    def __init__(
        self, spec: JobSpec, dataset: Dataset, family: Family, sampling: PaperSampling
    ) -> None:
        self.spec, self.dataset, self.family, self.sampling = spec, dataset, family, sampling
        self.probability = spec.search.mutation_probability or 0.0
        self.sd = spec.search.mutation_sd or 0.0

    @cached_property
    def starts(self) -> np.ndarray:
        """(n, n_genes): the first generations, the same on every island."""
        return self._draw_starts(np.random.default_rng([self.spec.search.seed, 0]))

    @abstractmethod
    def _draw_starts(self, rng: np.random.Generator) -> np.ndarray: ...

    @abstractmethod
    def mutate(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """One offspring for each parent. Both are (n, n_genes)."""

    @abstractmethod
    def params(self, genes: np.ndarray) -> dict[str, Any]:
        """The hyperparameters that the family is given, and that users are shown."""

    def features(self, genes: np.ndarray) -> np.ndarray | None:
        """Which of the source columns the model uses, or None for all."""
        return None

    @property
    def n_possible(self) -> float:
        """How many distinct models there are, if that is known to be finite."""
        return np.inf

    def planned(self, error_of: Callable[[np.ndarray], float | None]) -> list[np.ndarray]:
        """Genes to try before any mutant. `error_of` gives None for a model not yet evaluated."""
        return []

    def parent_odds(self, genes: np.ndarray) -> np.ndarray | None:
        """(n,): the odds that each of these models is a parent, or None if they are even."""
        return None

    def _steps(self, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
        steps = np.zeros(shape)
        moves = rng.random(shape) < self.probability
        steps[moves] = rng.normal(0, self.sd, np.count_nonzero(moves))
        return steps


class HyperGenome(Genome):
    """Hyperparameters, each moving on its own scale as if its range were 0 to 1."""

    def __init__(
        self, spec: JobSpec, dataset: Dataset, family: Family, sampling: PaperSampling
    ) -> None:
        super().__init__(spec, dataset, family, sampling)
        # The stored spec fixes the order of the genes, whatever a later release does to the family.
        self.names = sorted(spec.family.ranges)
        by_name = {hyper.name: hyper for hyper in family.hypers}
        hypers = [by_name[name] for name in self.names]
        bounds = [np.broadcast_to(spec.family.ranges[name], 2) for name in self.names]
        self.low, self.high = np.array(bounds, float).reshape(-1, 2).T
        self.start = np.array([hyper.start for hyper in hypers], float).clip(self.low, self.high)
        self.integer = np.array([hyper.integer for hyper in hypers], bool)
        self.log = np.array([hyper.log for hyper in hypers], bool)

    def _draw_starts(self, rng: np.random.Generator) -> np.ndarray:
        others = self.mutate(np.tile(self.start, (_STANDARD_STARTS - 1, 1)), rng)
        return distinct(np.vstack([self.start, others]))

    def mutate(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        low, high = self._scaled(self.low), self._scaled(self.high)
        steps = self._steps(parents.shape, rng) * (high - low)
        moved = self._scaled(parents) + steps
        moved[:, self.log] = np.exp(moved.clip(low, high)[:, self.log])
        moved = np.where(self.integer, moved.round(), moved).clip(self.low, self.high)
        return np.where(steps == 0, parents, moved)

    def params(self, genes: np.ndarray) -> dict[str, Any]:
        values = zip(self.names, genes.tolist(), self.integer.tolist(), strict=True)
        return {name: int(value) if integer else value for name, value, integer in values}

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        return np.log(values, where=self.log, out=values.copy())


class PaperHyperGenome(HyperGenome):
    """The paper's moves for nearest neighbours: integers by ±1, the others by a Gaussian step."""

    family: MemoryFamily

    def _draw_starts(self, rng: np.random.Generator) -> np.ndarray:
        bounds = np.array([self.family.paper_starts[name] for name in self.names], float)
        low, high = bounds.T.clip(self.low, self.high)
        if self.sampling.whole_range:
            high = np.where(self.integer, self.high, high)
        draws = rng.uniform(low, high + self.integer, (_PAPER_STARTS, len(low)))
        return distinct(np.where(self.integer, np.floor(draws), draws))

    def mutate(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        steps = self._steps(parents.shape, rng)
        moved = parents + np.where(self.integer, np.sign(steps), steps)
        return np.abs(moved).clip(self.low, self.high)


class WeightGenome(Genome):
    """The weights themselves, as in the paper."""

    family: WeightFamily

    @property
    def hidden(self) -> int:
        return self.spec.family.hidden or 0

    def _draw_starts(self, rng: np.random.Generator) -> np.ndarray:
        rows = self.dataset.search
        if self.sampling.along_a_fit:
            weights = weight_argument(rows.weights)
            return np.array([*self.family.snapshots(rows.x, rows.y, self.hidden, rng, **weights)])
        draws = [self.family.random_weights(rows.x, self.hidden, rng) for _ in range(_PAPER_STARTS)]
        return np.array(draws)

    def mutate(self, parents: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return parents + self._steps(parents.shape, rng)

    def params(self, genes: np.ndarray) -> dict[str, Any]:
        return {"hidden": self.hidden} if self.hidden else {}


def evolves_weights(spec: JobSpec, family: type[Family]) -> bool:
    is_paper = spec.search.preset == "paper" and not spec.problem.select_features
    return is_paper and issubclass(family, WeightFamily)


def selects_stepwise(spec: JobSpec) -> bool:
    return spec.problem.select_features and spec.search.preset == "standard"


def distinct(genes: np.ndarray) -> np.ndarray:
    """Without repeated rows, in their first order."""
    return np.array(list({row.tobytes(): row for row in genes}.values()))
