"""The jobs of a comparison, whose fronts are read one at a time and never kept."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Split
from skerry_schema.jobs import JobResult


@dataclass(frozen=True)
class Run:
    """What is small enough to keep of one job."""

    id: str
    load: Callable[[], Outcome]
    result: JobResult
    splits: list[Split]  # those that it was scored on
    samples_costs: bool
    test_groups: np.ndarray | None  # (N,): equal for rows that belong together

    @classmethod
    def of(cls, id: str, load: Callable[[], Outcome]) -> "Run":
        outcome = load()
        splits, test = outcome.splits if len(outcome.order) else [], outcome.dataset.test
        samples_costs = bool(outcome.spec.search.cost_samples)
        return cls(id, load, outcome.result, splits, samples_costs, test.units if test else None)


# Each entry's runs, one for each seed, by its label.
Runs = dict[str, list[Run]]


def every(runs: Runs) -> list[Run]:
    return [run for seeds in runs.values() for run in seeds]
