"""A whole search in this process, with no Ray."""

import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.problems import make_problem
from skerry_engine.problems.base import Problem
from skerry_engine.search.central_archive import CentralArchive
from skerry_engine.search.finals import judge
from skerry_engine.search.islands import IslandGroup
from skerry_engine.search.loop import SearchLoop
from skerry_engine.search.messages import (
    Final,
    FrontUpdate,
    IslandResult,
    SearchState,
    SearchStatistics,
)
from skerry_engine.search.outcome import Outcome
from skerry_engine.search.schedule import Round
from skerry_engine.search.scoring import ScoredPart, conclude, score_part
from skerry_schema.jobs import StoppedBy
from skerry_schema.specs import JobSpec


def run_in_process(spec: JobSpec, dataset: Dataset) -> Outcome:
    """`spec` and `dataset` come from `resolve`."""
    problem = make_problem(spec, dataset)
    return SearchLoop(problem, InProcessExecutor(problem)).run()


class InProcessExecutor:
    """Runs all the islands in turn. Work is put off until its results are asked for."""

    def __init__(self, problem: Problem, state: SearchState | None = None) -> None:
        self._problem, self._archive = problem, CentralArchive(problem, state)
        self._islands = IslandGroup(problem, range(problem.spec.search.islands))

    def open(self) -> tuple[SearchStatistics, list[FrontUpdate]]:
        return replace(self._archive.statistics), self._archive.opening_updates()

    def start_round(self, this: Round, update: FrontUpdate) -> Callable[[], IslandResult]:
        return partial(self._islands.run, this, update)

    def merge(
        self, results: Callable[[], IslandResult], seconds: float
    ) -> tuple[SearchStatistics, FrontUpdate]:
        update = self._archive.merge([results()], seconds)
        return replace(self._archive.statistics), update

    def start_finals(self) -> list[Callable[[], Final]]:
        return [partial(judge, self._problem, each) for each in self._archive.finalists()]

    def add_final(self, final: Callable[[], Final], seconds: float) -> SearchStatistics:
        started = time.monotonic()
        self._archive.add_final(final(), seconds + time.monotonic() - started)
        return replace(self._archive.statistics)

    def start_scoring(self, inherited: int) -> Callable[[], ScoredPart]:
        members = self._problem.members(self._archive.on_all_rows[0])
        chosen = np.ones(len(members.models), bool)
        return partial(score_part, self._problem, members, chosen, finals=self._archive.finals)

    def wait(self, pending: object) -> bool:
        return True

    def conclude(
        self, stopped_by: StoppedBy, seconds: float, parts: Callable[[], ScoredPart] | None
    ) -> Outcome:
        return conclude(self._archive, [parts()] if parts else [], stopped_by)
