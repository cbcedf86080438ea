"""A problem turns a model's outputs into objective vectors, and sums a front up."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np

from skerry_engine.data.dataset import Dataset, Rows
from skerry_engine.formats.container import Document
from skerry_engine.learning.learner import Learner
from skerry_engine.preferences import Step, lexicographic_winner
from skerry_engine.search.batch import Batch, Models
from skerry_engine.search.messages import Round
from skerry_engine.search.view import View
from skerry_schema.base import Estimate, Measure, Split
from skerry_schema.errors import Refusal, suggestion
from skerry_schema.specs import JobSpec

SPLITS: tuple[Split, ...] = ("search", "validation", "test")
NO_NOTES, NO_SAMPLES = np.empty(0), np.empty(0, bool)
_STORED_CELLS = 10_000_000

# Named arrays with one row for each member. "figures" are its objectives, as the problem counts.
Findings = dict[str, np.ndarray]
# For each split, which of the measure's samples are reached.
Covered = dict[Split, np.ndarray]


@dataclass(frozen=True)
class Objective:
    name: str
    direction: Literal["min", "max"] = "min"
    is_share: bool = True  # lies between 0 and 1


class Evaluation(NamedTuple):
    """One model's candidates. `Batch` and `Models` say what the fields are."""

    points: np.ndarray
    settings: np.ndarray
    calibration: np.ndarray
    loss: float
    notes: np.ndarray


@dataclass
class Conclusion:
    order: np.ndarray  # the members to show, in the order in which they are numbered
    scores: dict[Split, Estimate]
    held_out: dict[Split, np.ndarray]  # their figures, in that order
    heights: dict[Split, np.ndarray] = field(default_factory=dict)  # their curves, if any
    extras: dict[str, Any] = field(default_factory=dict)  # further fields of the job's result
    warnings: list[str] = field(default_factory=list)


class Problem(ABC):
    measure: ClassVar[Measure]
    objectives: list[Objective]
    width: int  # of the points in the archive
    step: int  # generations that an island breeds at once, before it looks at their results
    round_size: int  # generations in a full round, over all islands
    avoids_repeats: bool  # a model gives nothing new the second time, so none is fitted twice

    def __init__(self, spec: JobSpec, dataset: Dataset) -> None:
        self.spec, self.dataset, self.learner = spec, dataset, Learner(spec, dataset)
        self.total = spec.search.generations or 0
        self.rows: dict[Split, Rows] = {
            split: rows for split in SPLITS if (rows := dataset.split(split)) is not None
        }
        self.assessed_splits: list[Split] = [split for split in self.rows if split != "search"]
        # Right for a problem in which a model is one candidate, or one curve.
        is_quick = spec.search.folds is None and not self.learner.is_optimised
        is_quick &= not spec.problem.select_features
        self.step, self.avoids_repeats = (10, False) if is_quick else (1, True)
        family = self.learner.family
        models = family.subsets // 2 if spec.problem.select_features else family.generations
        per_island = 250 if is_quick else max(1, models // 20)
        self.round_size = per_island * spec.search.islands

    # Searching

    @abstractmethod
    def evaluate(self, genes: np.ndarray, rng: np.random.Generator) -> Evaluation | None:
        """None for a model that has diverged."""

    def next_round(self, number: int, done: int, plateau_at: int | None = None) -> Round:
        """Early rounds are short, so that good parents spread soon. Empty when the search is over.

        The round after a plateau was under way when the plateau was seen, so it counts.
        """
        size = min(max(done // 2, self.spec.search.islands, 10 * (self.step > 1)), self.round_size)
        is_over = plateau_at is not None and done > plateau_at
        return Round(number, range(done, done if is_over else min(done + size, self.total)))

    def parents(self, view: View, count: int, rng: np.random.Generator) -> np.ndarray:
        """Rows of the view's models: those of members drawn uniformly, or of the preferred one."""
        if self.spec.search.approach != "pareto":
            preferred = self.preferred(self.minimised(view.archive.points()))
            return np.full(count, view.members.owners[preferred])
        return view.members.owners[rng.integers(len(view.members), size=count)]

    def minimised(self, points: np.ndarray) -> np.ndarray:
        """Archive points in the objectives' own units."""
        return points

    def preferred(self, minimised: np.ndarray) -> int:
        """The winner under the weighted or the lexicographic approach."""
        search = self.spec.search
        if search.approach == "lexicographic":
            return lexicographic_winner(minimised, self._priorities)
        return int(np.argmin(minimised @ (self._weights / self.scales)))

    @cached_property
    def _weights(self) -> np.ndarray:
        weights = np.full(len(self.objectives), 0.0 if self.spec.search.weights else 1.0)
        for name, weight in self.spec.search.weights.items():
            weights[self.column(name, "search.weights")] = weight
        return weights

    @cached_property
    def _priorities(self) -> list[Step]:
        def fixed(tolerance: float) -> Callable[[float], float]:
            return lambda _: tolerance

        given = self.spec.search.priorities
        steps = [(self.column(p.objective, "search.priorities"), fixed(p.tolerance)) for p in given]
        return steps or [(column, fixed(0)) for column in range(len(self.objectives))]

    def worth(self, members: Batch) -> np.ndarray:
        """Thinning keeps the highest: here a uniform sample, and the best on each objective."""
        return with_extremes(lots_of(members), members)

    # Watching

    def front_size(self, n_points: int, front: Callable[[], Batch]) -> int:
        return n_points

    def covered_so_far(self, points: np.ndarray) -> np.ndarray:
        """Which of the running measure's samples these points reach, if it has any."""
        return NO_SAMPLES

    @abstractmethod
    def running(
        self, memory: Document, covered: np.ndarray, added: Batch, front: Callable[[], Batch]
    ) -> tuple[float | None, float | None]:
        """The measure after a round, and its log10. `memory` is kept from round to round."""

    def thinning_loss(self, memory: Document, front: Batch, running: float | None) -> float | None:
        return None

    # Finishing

    def members(self, front: Batch) -> Batch:
        """What users are shown of an archive, in order of generation."""
        return front

    def shortlist(self, models: Models) -> list[int]:
        """The models, best first, whose outputs on the search rows are stored."""
        if not self.avoids_repeats:  # they are quick to compute again
            return []
        cells = len(self.learner.exam.y) * (self.learner.family.n_classes or 1)
        return np.argsort(models.losses, kind="stable")[: _STORED_CELLS // cells].tolist()

    @abstractmethod
    def assess(
        self, genes: np.ndarray, calibration: np.ndarray, settings: np.ndarray, split: Split
    ) -> Findings:
        """One model's members on one of `assessed_splits`."""

    def covered(self, figures: np.ndarray, split: Split) -> np.ndarray:
        """Which of the reported measure's samples some of the members reach, if it has any."""
        return NO_SAMPLES

    @abstractmethod
    def conclude(
        self, front: Batch, members: Batch, found: dict[Split, Findings], covered: Covered
    ) -> Conclusion:
        """`found` and `covered` are empty for a job that was cancelled."""

    # Reading a finished front

    def search_figures(self, members: Batch) -> np.ndarray:
        return members.models.notes[members.owners].reshape(-1, len(self.objectives))

    def values(self, figures: np.ndarray, split: Split) -> np.ndarray:
        """Figures as the objectives' values, in their natural sign."""
        return figures

    def details(self, members: Batch, values: np.ndarray) -> dict[str, np.ndarray]:
        """Further columns of the front's table."""
        return {}

    @cached_property
    def signs(self) -> np.ndarray:
        """Times an objective's value, what is minimised."""
        return np.array(
            [1 if objective.direction == "min" else -1 for objective in self.objectives]
        )

    @cached_property
    def scales(self) -> np.ndarray:
        """Each objective's natural size, known before any model is."""
        return np.ones(len(self.objectives))

    def targets(self, split: Split) -> np.ndarray:
        return self.learner.exam.y if split == "search" else self.rows[split].y

    def column(self, name: str, field: str) -> int:
        names = [objective.name for objective in self.objectives]
        if name not in names:
            detail = f"This job has no objective {name!r}. {suggestion(name, names)}"
            raise Refusal("unknown_objective", detail, field)
        return names.index(name)

    def _preference(self, values: np.ndarray) -> dict[str, int]:
        if self.spec.search.approach == "pareto" or not len(values):
            return {}
        return {"preferred": self.preferred(values * self.signs)}


def lots_of(members: Batch) -> np.ndarray:
    """A number in (0, 1) for each member that looks random, and is the same each time."""
    mixed = members.keys.view(np.uint64) + members.points[:, 0].astype(np.float32).view(np.uint32)
    for _ in range(2):
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return ((mixed >> np.uint64(12)) + 0.5) / 2**52


def with_extremes(worth: np.ndarray, members: Batch) -> np.ndarray:
    if len(members):
        worth[members.points.argmin(axis=0)] = np.inf
    return worth


def with_log10(value: float) -> tuple[float, float | None]:
    return value, float(np.log10(value)) if value > 0 else None


def pair_names(prefix: str, texts: list[str]) -> list[str]:
    """`prefix:a->b` for each ordered pair of classes, row by row."""
    shown = [repr(text) if "->" in text else text for text in texts]
    return [
        f"{prefix}:{a}->{b}" for i, a in enumerate(shown) for j, b in enumerate(shown) if i != j
    ]
