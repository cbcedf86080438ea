"""All that a finished job keeps: enough to read its front, choose from it and carry it on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import State
from skerry_engine.fitted import Fitted
from skerry_engine.formats.container import Document, pack, unpack
from skerry_engine.formats.dataset import read_dataset, write_dataset
from skerry_engine.measures.envelopes import PairCurves
from skerry_engine.problems import make_problem
from skerry_engine.problems.base import Problem
from skerry_engine.problems.roc import RocProblem
from skerry_engine.problems.separability import SeparabilityProblem
from skerry_engine.search.batch import Batch, narrowed
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.jobs import JobResult
from skerry_schema.specs import JobSpec

FORMAT, VERSION = "Skerry front", 1


@dataclass
class Outcome:
    """A *member* is a row of the front; a *model* is a row of `members.models`."""

    problem: Problem
    result: JobResult
    search: Document  # the hub, closed
    order: np.ndarray  # which of the archive's members are shown, and as which number
    held_out: dict[Split, np.ndarray]
    heights: dict[Split, np.ndarray]  # for `separability`: each member's curves, as strips
    fits: dict[int, State]  # by generation
    stored_outputs: dict[int, np.ndarray]  # by generation, on the search rows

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
    def members(self) -> Batch:
        members = self.problem.members(Batch.from_tree(self.search["base"]["added"]))
        in_order = np.array_equal(self.order, np.arange(len(members)))
        return members if in_order else members.take(self.order)

    @property
    def sampled_candidates(self) -> np.ndarray:
        """A uniform sample of all the candidates evaluated, comparable with `members.points`."""
        return self.search["sample"]["points"]

    def figures(self, split: Split) -> np.ndarray:
        """Each member's objectives as the problem counts them: for `roc`, numbers of rows."""
        if split not in self.splits:
            why = "was cancelled before scoring" if split in self.problem.rows else "has no"
            detail = f"This job {why} {split} rows. Use the split {quoted(self.splits)}."
            raise Refusal("invalid_request", detail, "split")
        return (
            self.held_out[split] if split != "search" else self.problem.search_figures(self.members)
        )

    def values(self, split: Split) -> np.ndarray:
        """Each member's objectives in their natural sign. NaN where a class has no rows."""
        return self.problem.values(self.figures(split), split)

    def front_table(self, split: Split, members: slice | np.ndarray = slice(None)) -> pa.Table:
        values = self.problem.values(self.figures(split)[members], split)
        columns = {
            "member": np.arange(len(self.members))[members],
            **dict(zip(self.result.objectives, np.ascontiguousarray(values.T), strict=True)),
            "model": self.members.models.generations[self.members.owners[members]],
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
        return int(self.members.owners[member])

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
        """For the rows of `problem.targets(split)`. On `search` they are what the optimiser saw."""
        if split != "search":
            return self.fitted(model).predict(self.problem.rows[split].x)
        models = self.members.models
        if (stored := self.stored_outputs.get(int(models.generations[model]))) is not None:
            return stored
        judged = self.problem.learner.judge(models.genes[model])
        assert judged is not None  # or it would not be on the front
        return judged.outputs.by_row()

    def curves(self, split: Split) -> list[PairCurves]:
        """For `separability`. A cancelled job has none."""
        if not isinstance(self.problem, SeparabilityProblem) or split not in self.heights:
            return []
        return self.problem.strips[split].curves(self.heights[split])

    def to_bytes(self) -> bytes:
        held_out = self.held_out
        if isinstance(self.problem, RocProblem):  # other figures are whole only by chance
            held_out = {split: narrowed(counts) for split, counts in held_out.items()}
        tree = {
            "spec": self.spec.model_dump(mode="json"),
            "dataset": write_dataset(self.dataset),
            "result": self.result.model_dump(mode="json"),
            "search": self.search,
            "order": self.order.astype(np.int32),
            "held_out": held_out,
            "heights": self.heights,
            "fits": list(self.fits.items()),
            "outputs": list(self.stored_outputs.items()),
        }
        return pack(FORMAT, VERSION, tree)

    @classmethod
    def from_bytes(cls, data: bytes) -> "Outcome":
        tree = unpack(FORMAT, VERSION, data)
        spec, dataset = JobSpec.model_validate(tree["spec"]), read_dataset(tree["dataset"])
        return cls(
            make_problem(spec, dataset),
            JobResult.model_validate(tree["result"]),
            tree["search"],
            tree["order"],
            tree["held_out"],
            tree["heights"],
            dict(tree["fits"]),
            dict(tree["outputs"]),
        )


def _nullable(column: np.ndarray) -> pa.Array:
    return pa.array(column, mask=np.isnan(column) if column.dtype.kind == "f" else None)
