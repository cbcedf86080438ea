"""The last stage of a job that searched a sample: its best models are judged on all the rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from skerry_engine.archive import empty_archive
from skerry_engine.archive.population import Population
from skerry_engine.problems.base import Problem
from skerry_engine.search.islands import population_of
from skerry_engine.search.messages import Final
from skerry_engine.search.thinning import retention_priorities

_SERIAL_BITS = 27  # of the 32 in a key, which leaves room for 32 finalists


class Finalist(NamedTuple):
    """A model of the sample's front that is to be given all the rows."""

    place: int  # among the finalists, which are in order of generation
    generation: int
    genes: np.ndarray
    draws: int  # how many times it is tried under `search.cost_samples` cost matrices


def finalists_of(problem: Problem, front: Population, candidates: int) -> list[Finalist]:
    """From the sample's front. They share as many cost matrices as the search had `candidates`."""
    chosen, search = sorted(problem.searched.finalists(front)), problem.spec.search
    draws = 1
    if search.cost_samples and chosen:
        affordable = min(candidates, search.max_front or candidates)
        draws = math.ceil(affordable / len(chosen) / search.cost_samples)
    return [
        Finalist(place, int(front.models.generations[model]), front.models.genes[model], draws)
        for place, model in enumerate(chosen)
    ]


@np.errstate(all="ignore")  # a model may diverge; the problem then discards it
def judge(problem: Problem, finalist: Finalist) -> Final:
    """Cross-validates a finalist on all the search rows, and finds its candidates there."""
    rng = np.random.default_rng([problem.spec.search.seed, 3, finalist.place])
    drawn = [problem.evaluate(finalist.genes, rng) for _ in range(finalist.draws)]
    out_of_fold = problem.learner.cross_val_predict(finalist.genes)
    if out_of_fold is None or not (evaluations := [each for each in drawn if each]):
        return Final(Population.empty(problem.width), np.empty(0))
    evaluation = evaluations[0]._replace(
        points=np.concatenate([each.points for each in evaluations]),
        attributes=np.concatenate([each.attributes for each in evaluations]),
    )
    found = population_of(problem, [(finalist.generation, finalist.genes, evaluation)])
    serials = (finalist.place << _SERIAL_BITS) + np.arange(len(found))
    found.keys[:] = (found.keys >> 32 << 32) + serials
    return Final(_unbeaten(found), out_of_fold.outputs.by_row())


def final_front(problem: Problem, finals: Sequence[Final]) -> tuple[Population, int]:
    """The front on all the rows, and how many members were dropped for `search.max_front`."""
    parts = [Population.empty(problem.width), *(each.candidates for each in finals)]
    front, most = _unbeaten(Population.concatenate(parts)), problem.spec.search.max_front
    if not most or len(front) <= most:
        return front, 0
    best_first = np.argsort(-retention_priorities(problem, front), kind="stable")
    return front.take(np.sort(best_first[:most])), len(front) - most


def _unbeaten(population: Population) -> Population:
    archive = empty_archive(population.points.shape[1])
    return population.take(archive.screen(population.points, population.keys).survivors)
