"""What passes between the islands, the central archive and the search loop."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from skerry_engine.archive.population import Population
from skerry_engine.problems.monitor import MonitorState
from skerry_engine.search.reservoir import Reservoir

# The built-in `map`, or one that gives the same results by way of threads.
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
# An evaluated model: the digest of its genes, and its first error. Infinite if it diverged.
MODEL_ERROR = np.dtype([("digest", np.int64), ("error", np.float64)])


def _no_errors() -> np.ndarray:
    return np.empty(0, MODEL_ERROR)


def _no_ids() -> np.ndarray:
    return np.empty(0, np.int64)


@dataclass(frozen=True)
class IslandResult:
    """From some islands after a round: their candidates that the front they knew does not beat."""

    survivors: Population
    beaten: np.ndarray  # ids of the members that they beat
    tried: np.ndarray  # digests of the genes, where no model may be fitted twice
    reservoir: Reservoir
    covered: np.ndarray  # which of the running indicator's samples the survivors dominate
    candidates: int
    models: int
    cpu_seconds: float = 0
    errors: np.ndarray = field(default_factory=_no_errors)  # if the genome learns from them


@dataclass(frozen=True)
class FrontUpdate:
    """From the central archive after a round: how the front changed."""

    added: Population
    ids: np.ndarray = field(default_factory=_no_ids)  # of those added, ascending
    removed: np.ndarray = field(default_factory=_no_ids)
    tried: np.ndarray = field(default_factory=_no_ids)
    reservoir_cutoff: float = 1
    first_id: int = 0  # of what the latest round added
    # If set, those have yet to be checked against the members from this id on.
    unchecked_from: int | None = None
    # From now on no candidate is checked until the search ends, when all are.
    puts_off_checks: bool = False
    errors: np.ndarray = field(default_factory=_no_errors)


@dataclass(frozen=True)
class Final:
    """One of a sample's best models, as it does on all the search rows."""

    candidates: Population  # none if it diverged
    outputs: np.ndarray  # (N, Q) or (N,): cross-validated
    cpu_seconds: float = 0


@dataclass
class SearchStatistics:
    """How far a search has come."""

    rounds: int = 0
    generations: int = 0
    candidates: int = 0
    models: int = 0
    front_size: int = 0
    value: float | None = None  # of the running indicator
    log10: float | None = None
    thinned: int = 0
    plateau_at: int | None = None  # the generation at which the indicator stopped rising
    seconds: float = 0
    island_cpu_seconds: float = 0
    finals: int = 0  # finalists that have been judged on all the rows


@dataclass(frozen=True)
class SearchState:
    """All that a search needs in order to go on: what a checkpoint holds."""

    statistics: SearchStatistics
    settled: FrontUpdate  # makes the front after round r − 1 from an empty one
    last: FrontUpdate  # the changes of round r
    next_id: int
    reservoir: Reservoir
    monitor: MonitorState
    history: list[tuple[int, float | None]]  # generations and the indicator's log10, by round
    finals: tuple[Final, ...] = ()

    @classmethod
    def initial(cls, width: int) -> "SearchState":
        nothing, reservoir = FrontUpdate(Population.empty(width)), Reservoir.empty(width)
        return cls(SearchStatistics(), nothing, nothing, 0, reservoir, MonitorState(), [])

    def extended(self) -> "SearchState":
        """A finished search as the start of a new job, with a clock and a plateau of its own."""
        statistics = replace(
            self.statistics, plateau_at=None, seconds=0, island_cpu_seconds=0, finals=0
        )
        return replace(self, statistics=statistics, monitor=replace(self.monitor), history=[])
