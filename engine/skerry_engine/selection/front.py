"""A job's front, as one selection sees it."""

import threading
from abc import ABC, abstractmethod
from functools import cached_property, partial

import numpy as np

from skerry_engine.data.grouping import By
from skerry_engine.data.splits import naming_table
from skerry_engine.decisions.candidates import Observed, decide_rows
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.metrics.confusion import Confusions
from skerry_engine.metrics.predictions import Predictions, Refit, Targets
from skerry_engine.metrics.regression import MeanAbsoluteError
from skerry_engine.models.predictor import averaged
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection.sizes import further_sizes, sizes_of
from skerry_schema.base import Split
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection
from skerry_schema.specs import Bands

# A learner keeps caches that are not safe to fill from two threads.
_LEARNER_LOCK = threading.Lock()
_LEAST_WEIGHT = 1e-3  # of the largest: a mistake that is free would be made for no gain


class Front(ABC):
    """A finished job under one selection's criteria. The outcome itself is only read."""

    # Its objectives are the rates of the confusion matrix, so costs move a model along it.
    objectives_are_rates: bool

    def __init__(self, outcome: Outcome, selection: Selection) -> None:
        self.outcome, self.problem = outcome, outcome.problem
        self.classes = outcome.dataset.classes
        by = _groups_of(selection, outcome.spec.problem.by)
        targets = self.problem.targets["search"]
        if targets.reads_outputs:
            targets = targets.scored(self.outputs([self.shortlist[0]], "search"))
        self.further_sizes = further_sizes(outcome, selection)
        self.criteria = Criteria(
            selection.model_copy(update={"by": by}),
            self.classes,
            targets,
            partial(self.problem.source_column, "search"),
            [*self.problem.objectives, *self.further_sizes],
        )
        self._targets: dict[Split, Targets] = {"search": self.criteria.reported}
        self._confusions: dict[int, Confusions] = {}
        self._refits: dict[int, Refit | None] = {}

    @staticmethod
    def of(outcome: Outcome, selection: Selection) -> "Front":
        kind = CostMatrixFront if outcome.problem.members_have_costs else ModelFront
        return kind(outcome, selection)

    @cached_property
    def points(self) -> np.ndarray:
        """(n_members, n_objectives) on the search rows, as they are stored."""
        return self.outcome.points("search")

    @property
    def offers_members(self) -> bool:
        """Whether the stored members are rules of the kind that the selection asks for."""
        return self.criteria.is_plain_matrix

    def targets(self, split: Split) -> Targets:
        """With the selection's priors, amounts and groups. Test rows are read only on demand."""
        if split not in self._targets:
            with naming_table(self.problem.own_table(split)):
                columns = partial(self.problem.source_column, split)
                self._targets[split] = self.criteria.targets_of(
                    self.problem.targets[split], columns
                )
        return self._targets[split]

    @property
    @abstractmethod
    def shortlist(self) -> np.ndarray:
        """A member for each model that other costs can be tried on, the best model first."""

    @abstractmethod
    def costs_of(self, members: np.ndarray) -> np.ndarray | None:
        """(n, n_cells): the members' own costs, unless they predict the most probable class."""

    def confusions_of(self, members: np.ndarray) -> Confusions:
        """The members' own confusion matrices on the search rows."""
        for member in set(members.tolist()) - self._confusions.keys():
            costs = self.costs_of(np.array([member]))
            self._confusions[member] = self.count([member], None if costs is None else costs[None])
        return Confusions.concatenate([self._confusions[member] for member in members.tolist()])

    def count(self, members: list[int], costs: np.ndarray | None) -> Confusions:
        """The confusion matrix on the search rows of a model or an ensemble, under one rule."""
        targets = self.criteria.targets
        outputs = self.outputs(members, "search")
        predictions = Predictions(targets, outputs, refit=self.refit(members))
        return Observed.of(predictions, targets, self.criteria.rule(costs)).confusions()

    def refit(self, members: list[int]) -> Refit | None:
        """What corrects a coarse model's counts for its shipped fit, if limits rest on them."""
        if len(members) > 1 or not self.criteria.constraints.on_rule:
            return None
        if (model := self.outcome.model_of(members[0])) not in self._refits:
            with _LEARNER_LOCK:
                self._refits[model] = self.outcome.refit(model)
        return self._refits[model]

    @abstractmethod
    def costs_for(self, weights: np.ndarray) -> np.ndarray:
        """(n_cells,): the costs that best serve these weights (n_objectives,)."""

    @abstractmethod
    def validation_loss(self, members: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
        """(n,): what `best_validation` ranks by: of members, or of one's model under n rules."""

    def outputs(self, members: list[int], split: Split) -> np.ndarray:
        """The mean of the outputs of these members' models."""
        return averaged([self._outputs(self.outcome.model_of(each), split) for each in members])

    def predictions(self, members: list[int], split: Split) -> Predictions:
        """Of a model or an ensemble, which has all its members' columns and their mean size."""
        problem, stored = self.problem, self.outcome.members
        used = [
            problem.learner.genome.features(stored.models.genes[stored.model_index[member]])
            for member in members
        ]
        subsets = [subset for subset in used if subset is not None]
        prices = problem.prices[np.any(subsets, axis=0)] if subsets else problem.prices
        names = [metric.full_name for metric in problem.objectives]
        means = dict(zip(names, self.points[members].mean(axis=0).tolist(), strict=True))
        for size in self.further_sizes:
            means[size.name] = sizes_of(self.outcome, np.array(members), size).mean()
        outputs, targets = self.outputs(members, split), self.targets(split)
        if split == "search":
            model = self.outcome.model_of(members[0])
            is_stored = int(stored.models.generations[model]) in self.outcome.stored_outputs
            ranking = (
                partial(self.outcome.ranking, model) if is_stored and len(members) == 1 else None
            )
            return Predictions(
                targets, outputs, prices, lambda: means, self.refit(members), ranking
            )
        return Predictions(targets.scored(outputs), outputs, prices, lambda: means)

    def _outputs(self, model: int, split: Split) -> np.ndarray:
        generation = int(self.outcome.members.models.generations[model])
        if split != "search" or generation in self.outcome.stored_outputs:
            return self.outcome.outputs(model, split)
        with _LEARNER_LOCK:
            return self.outcome.outputs(model, split)


class CostMatrixFront(Front):
    """A front whose members are models with cost matrices, and whose points are their counts."""

    objectives_are_rates = True

    @cached_property
    def shortlist(self) -> np.ndarray:
        outcome, models = self.outcome, self.outcome.shortlist
        if self.problem.learner.is_optimised and not outcome.stored_outputs:
            models = models[:1]  # the job was cancelled, and each of these must be fitted again
        return np.array([np.argmax(outcome.members.model_index == model) for model in models])

    @property
    def offers_members(self) -> bool:
        return super().offers_members and self._has_stored_counts

    @property
    def _has_stored_counts(self) -> bool:
        """Whether the stored counts say enough: they have no groups, no squared weights, and no
        correction for a coarse fit."""
        targets = self.criteria.targets
        lacks_squares = targets.weights is not None and self.criteria.constraints.alpha is not None
        return targets.groups is None and not lacks_squares and not self.refit([self.shortlist[0]])

    def costs_of(self, members: np.ndarray) -> np.ndarray:
        return self.outcome.members.attributes[members].astype(np.float64)

    def confusions_of(self, members: np.ndarray) -> Confusions:
        if not self._has_stored_counts:
            return super().confusions_of(members)
        is_all = np.array_equal(members, np.arange(len(self.points)))
        errors = self.points if is_all else self.points.take(members, axis=0)
        return Confusions(self.criteria.targets.classes, errors)

    def costs_for(self, weights: np.ndarray) -> np.ndarray:
        classes = self.criteria.targets.classes
        sizes = classes.layout.repeat(classes.divisors)
        return weights.clip(min=_LEAST_WEIGHT * weights.max()) * sizes.sum() / sizes

    def validation_loss(self, members: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
        targets = self.targets("validation")
        if costs is None:
            stored = Confusions(targets.classes, self.outcome.points("validation"))
            return stored.summed_rates()[members]
        outputs = self.outputs([members[0]], "validation")
        return targets.confusions(decide_rows(outputs, targets, costs)).summed_rates()


class ModelFront(Front):
    """A front whose members are models, which predict a number or the most probable class."""

    objectives_are_rates = False

    @cached_property
    def shortlist(self) -> np.ndarray:
        losses = self._ranking_loss("search")
        if next(metric for metric in self.problem.objectives if metric.task).side:
            # The least error on one side is that of the most biased model, and not of the best.
            targets = self.problem.targets["search"]
            outputs = (self.outputs([member], "search") for member in range(len(losses)))
            losses = np.array([MeanAbsoluteError().score(Predictions(targets, p)) for p in outputs])
        return np.argsort(losses, kind="stable")

    def costs_of(self, members: np.ndarray) -> None:
        return None

    def costs_for(self, weights: np.ndarray) -> np.ndarray:
        return np.ones(self.criteria.targets.classes.layout.n_cells)

    def validation_loss(self, members: np.ndarray, costs: np.ndarray | None) -> np.ndarray:
        return np.nan_to_num(self._ranking_loss("validation")[members], nan=np.inf)

    def _ranking_loss(self, split: Split) -> np.ndarray:
        return self.problem.ranking_loss(self.outcome.values(split))


def _groups_of(selection: Selection, of_the_job: str | Bands | None) -> By | None:
    """A job with a gap among its objectives has fixed the groups."""
    if of_the_job is not None and selection.by not in (None, of_the_job):
        detail = "This job's objectives are by the groups of its `problem.by`. Leave `by` out."
        raise Refusal("unsupported_combination", detail, "by")
    return of_the_job if selection.by is None else selection.by
