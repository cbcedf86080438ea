"""All that a finished job keeps: enough to read its front, choose from it and carry it on."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from skerry_engine.archive.population import Population
from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Outputs, State
from skerry_engine.indicators.envelopes import PairCurves
from skerry_engine.kernels.bayes_rule import Ranking
from skerry_engine.metrics.predictions import Refit
from skerry_engine.models.fitted import Fitted
from skerry_engine.problems.base import Problem
from skerry_engine.search.messages import SearchState
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.jobs import JobResult
from skerry_schema.specs import JobSpec


@dataclass
class Outcome:
    """A finished search. A *member* is a row of the front; a *model* a row of `members.models`."""

    problem: Problem
    result: JobResult
    state: SearchState
    order: np.ndarray  # which of the archive's members are shown, and as which number
    held_out: dict[Split, np.ndarray]  # the members' points
    heights: dict[Split, np.ndarray]  # for `separability`: each member's curves, as strips
    fits: dict[int, State]  # by generation
    stored_outputs: dict[int, np.ndarray]  # by generation, on the search rows
    # By generation, from `Learner.own_outputs`. A missing one is worked out on demand.
    own_outputs: dict[int, Outputs | None] = field(default_factory=dict)
    # After a search on a sample, whose own front is in `state`: the front on all the rows.
    final_front: Population | None = None

    @property
    def spec(self) -> JobSpec:
        return self.problem.spec

    @property
    def dataset(self) -> Dataset:
        return self.problem.dataset

    @property
    def splits(self) -> list[Split]:
        return ["search", *self.held_out]

    @cached_property
    def members(self) -> Population:
        front = self.state.settled.added if self.final_front is None else self.final_front
        members = self.problem.members(front)
        in_order = np.array_equal(self.order, np.arange(len(members)))
        return members if in_order else members.take(self.order)

    @property
    def sampled_candidates(self) -> np.ndarray:
        """A uniform sample of all the candidates evaluated, comparable with `members.points`."""
        return self.state.reservoir.points

    def points(self, split: Split) -> np.ndarray:
        """(n_members, n_objectives), as the problem counts them: for `roc`, numbers of rows."""
        if split not in self.splits:
            why = "was cancelled before scoring" if split in self.problem.rows else "has no"
            detail = f"This job {why} {split} rows. Use the split {quoted(self.splits)}."
            raise Refusal("invalid_request", detail, "split")
        return (
            self.held_out[split] if split != "search" else self.problem.search_points(self.members)
        )

    def values(self, split: Split) -> np.ndarray:
        """(n_members, n_objectives), in their natural sign. NaN where a class has no rows."""
        return self.problem.values(self.points(split), split)

    def front_table(self, split: Split, members: slice | np.ndarray = slice(None)) -> pa.Table:
        values = self.problem.values(self.points(split)[members], split)
        columns = {
            "member": np.arange(len(self.members))[members],
            **dict(zip(self.result.objectives, np.ascontiguousarray(values.T), strict=True)),
            "model": self.members.models.generations[self.members.model_index[members]],
            **{name: column[members] for name, column in self._details(split).items()},
        }
        return pa.table({name: _nullable(column) for name, column in columns.items()})

    def _details(self, split: Split) -> dict[str, np.ndarray]:
        if split not in self._details_by_split:
            self._details_by_split[split] = self.problem.details(self.members, self.values(split))
        return self._details_by_split[split]

    @cached_property
    def _details_by_split(self) -> dict[Split, dict[str, np.ndarray]]:
        return {}

    def model_of(self, member: int) -> int:
        return int(self.members.model_index[member])

    def parameters(self, member: int) -> dict[str, Any]:
        return self.problem.learner.parameters(self.members.models.genes[self.model_of(member)])

    @cached_property
    def shortlist(self) -> list[int]:
        """The models whose outputs are stored, best first: for `roc`, by log loss."""
        return self.problem.shortlist(self.members.models)

    def fitted(self, model: int) -> Fitted:
        """The stored fit. A cancelled job has none, so its model is fitted now."""
        models = self.members.models
        state = self.fits.get(int(models.generations[model]))
        return self.problem.learner.fitted(models.genes[model], models.calibrations[model], state)

    def outputs(self, model: int, split: Split) -> np.ndarray:
        """A model's outputs on the rows of `problem.targets[split]`: out of fold, on `search`."""
        if split != "search":
            return self.fitted(model).predict(self.problem.rows[split].features)
        models = self.members.models
        if (stored := self.stored_outputs.get(int(models.generations[model]))) is not None:
            return stored
        out_of_fold = self.problem.learner.cross_val_predict(models.genes[model])
        assert out_of_fold is not None  # or it would not be on the front
        return out_of_fold.outputs.by_row()

    def ranking(self, model: int) -> Ranking:
        """A two-class model's search rows in order. It is kept, since every selection wants it."""
        if model not in self._rankings:
            outputs = self.outputs(model, "search")
            class_counts = Outputs(outputs).class_counts(self.problem.targets["search"].y)
            self._rankings[model] = Ranking.of(outputs, class_counts)
        return self._rankings[model]

    @cached_property
    def _rankings(self) -> dict[int, Ranking]:
        return {}

    def refit(self, model: int) -> Refit | None:
        """What corrects a coarse model's cross-validated counts for its fit on all the rows."""
        learner, models = self.problem.learner, self.members.models
        if not (learner.is_optimised and self.dataset.classes and self.spec.search.folds):
            return None
        if (generation := int(models.generations[model])) not in self.own_outputs:
            fitted, outputs = self.fitted(model), self.outputs(model, "search")
            self.own_outputs[generation] = learner.own_outputs(models.genes[model], fitted, outputs)
        own = self.own_outputs[generation]
        return learner.refit(own) if own else None

    def curves(self, split: Split) -> list[PairCurves]:
        """The members' ROC curves, if the problem keeps any. A cancelled job has none."""
        return self.problem.curves(self.heights[split], split) if split in self.heights else []


def _nullable(column: np.ndarray) -> pa.Array:
    return pa.array(column, mask=np.isnan(column) if column.dtype.kind == "f" else None)
