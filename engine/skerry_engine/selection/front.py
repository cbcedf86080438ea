"""A job's front as a selection sees it, and sets of operating points on it or near it."""

import threading
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from skerry_engine.outcome import Outcome
from skerry_engine.predictor import averaged, decisions
from skerry_engine.problems.roc import RocProblem
from skerry_engine.problems.tradeoff import TradeoffProblem, as_spec
from skerry_engine.selection.rates import OF_A_CLASS, OF_ALL_CLASSES, Census, Rate
from skerry_schema.base import Split

# A learner keeps caches that are not safe to fill from two threads.
_JUDGING = threading.Lock()


class Front:
    """Made for one selection, so that the outcome itself is only read."""

    def __init__(self, outcome: Outcome, priors: np.ndarray | None) -> None:
        self.outcome, self.problem, self.priors = outcome, outcome.problem, priors
        self.classes = outcome.dataset.classes
        self.is_roc = isinstance(self.problem, RocProblem)
        self.copies = self.problem.learner.exam.copies
        self.members = Points(self, np.arange(len(outcome.members)))
        self._errors: dict[int, np.ndarray] = {}

    def census_of(self, split: Split) -> Census:
        sizes = np.bincount(self.problem.targets(split), minlength=len(self.classes or ()))
        return Census(sizes, self.copies if split == "search" else 1, self.priors)

    @cached_property
    def census(self) -> Census:
        return self.census_of("search")

    @cached_property
    def figures(self) -> np.ndarray:
        return self.outcome.figures("search")

    def rate_of(self, column: int, census: Census | None = None) -> Rate | None:
        """An objective as a share of the confusion matrix, if it is one."""
        if self.is_roc:
            true, other = divmod(column, len(self.census.sizes) - 1)
            return (census or self.census).cell(true, other + (other >= true))
        if (kind := self.kind_of(column)) not in OF_A_CLASS + OF_ALL_CLASSES:
            return None
        assert isinstance(self.problem, TradeoffProblem)
        return (census or self.census).named(kind, self.problem.arguments[column] or 0)

    def kind_of(self, column: int) -> str:
        """An objective's name without its argument."""
        if isinstance(self.problem, TradeoffProblem):
            return as_spec(self.problem.spec.problem.objectives[column]).name
        return "rate" if self.is_roc else "auc"

    def merit(self, split: Split) -> np.ndarray:
        """Lower for a better member: its first error, or else the sum of its objectives."""
        minimised = self.outcome.values(split) * self.problem.signs
        if isinstance(self.problem, TradeoffProblem):
            return minimised[:, [bool(kind.task) for kind in self.problem.kinds].index(True)]
        # A class with no rows leaves the same objectives undefined for every member.
        return np.nansum(minimised, axis=1) if np.isfinite(minimised[0]).any() else minimised[:, 0]

    @cached_property
    def shortlist(self) -> "Points":
        """A member for each model that other costs can be tried on, the best model first."""
        if not self.is_roc:
            return Points(self, np.argsort(self.merit("search"), kind="stable"))
        owners, models = self.outcome.members.owners, self.outcome.shortlist
        if self.problem.learner.is_optimised and not self.outcome.stored_outputs:
            models = models[:1]  # the job was cancelled, and each of these must be fitted again
        return Points(self, np.array([np.argmax(owners == model) for model in models]))

    def search_outputs(self, member: int) -> np.ndarray:
        outcome, model = self.outcome, self.outcome.model_of(member)
        if int(outcome.members.models.generations[model]) in outcome.stored_outputs:
            return outcome.outputs(model, "search")
        with _JUDGING:
            return outcome.outputs(model, "search")

    def errors_of(self, members: np.ndarray) -> np.ndarray:
        if self.is_roc:
            is_all = np.array_equal(members, self.members.members)
            return self.figures if is_all else self.figures.take(members, axis=0)
        for member in set(members.tolist()) - self._errors.keys():
            predicted = decisions(self.search_outputs(member), None)
            self._errors[member] = self.census.errors(self.problem.targets("search"), predicted)
        q = len(self.census.sizes)
        return np.array([self._errors[m] for m in members.tolist()]).reshape(-1, q * (q - 1))


@dataclass(frozen=True)
class Blend:
    """Members whose outputs are averaged."""

    members: list[int]
    figures: np.ndarray  # the average's own objectives


@dataclass(frozen=True)
class Points:
    """Stored members, or their models under other costs."""

    front: Front
    members: np.ndarray
    costs: np.ndarray | None = None  # in place of the members' own
    counted: np.ndarray | None = None  # the errors, if they are not the members' own
    blend: Blend | None = None  # in place of the members' models

    def __len__(self) -> int:
        return len(self.members)

    @property
    def is_stored(self) -> bool:
        return self.costs is None and self.blend is None

    def take(self, chosen: np.ndarray | list[int]) -> "Points":
        costs, counted = (None if a is None else a[chosen] for a in (self.costs, self.counted))
        return replace(self, members=self.members[chosen], costs=costs, counted=counted)

    def under(self, costs: np.ndarray, errors: np.ndarray) -> "Points":
        """The first point's model under each of these costs."""
        members = np.full(len(costs), self.members[0])
        return replace(self, members=members, costs=costs, counted=errors)

    @cached_property
    def errors(self) -> np.ndarray:
        return self.front.errors_of(self.members) if self.counted is None else self.counted

    def column(self, column: int) -> np.ndarray:
        """One objective on the search rows, in its natural sign."""
        front = self.front
        is_as_stored = self.is_stored and front.priors is None and not front.is_roc
        if not is_as_stored and (rate := front.rate_of(column)):
            return np.nan_to_num(rate.value(self.errors))  # the precision of calling nothing is 0
        if self.blend:
            return np.full(len(self), self.blend.figures[column])
        return front.figures[self.members, column]

    def minimised(self) -> np.ndarray:
        """All the objectives, each to be made small."""
        problem = self.front.problem
        if self.front.is_roc:
            return problem.minimised(self.errors)
        return np.column_stack([self.column(i) for i in range(len(problem.signs))]) * problem.signs

    # Of the first point

    @property
    def sources(self) -> list[int]:
        """The members whose models it predicts with."""
        return self.blend.members if self.blend else [int(self.members[0])]

    @property
    def rule(self) -> np.ndarray | None:
        """Its costs, or None if it predicts the likeliest class or a number."""
        if self.costs is not None:
            return self.costs[0]
        settings = self.front.outcome.members.settings[self.members[0]]
        return settings.astype(np.float64) if self.front.is_roc else None

    def outputs(self, split: Split) -> np.ndarray:
        front, outcome = self.front, self.front.outcome
        if split == "search":
            return averaged([front.search_outputs(member) for member in self.sources])
        return averaged([outcome.outputs(outcome.model_of(m), split) for m in self.sources])
