"""A whole search in this process. It gives the very front that a cluster gives."""

from collections import deque

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.outcome import Outcome
from skerry_engine.problems import make_problem
from skerry_engine.search.finish import assess, conclude
from skerry_engine.search.hub import Hub
from skerry_engine.search.islands import IslandGroup
from skerry_schema.specs import JobSpec


def run_locally(spec: JobSpec, dataset: Dataset) -> Outcome:
    """`spec` and `dataset` come from `resolve`. There is no clock, so `max_seconds` is ignored."""
    problem = make_problem(spec, dataset)
    hub, islands = Hub(problem), IslandGroup(problem, range(spec.search.islands))
    deltas, tally = deque(hub.opening()), hub.tally
    while (
        this := problem.next_round(tally.rounds, tally.generations, tally.plateau_at)
    ).generations:
        deltas.append(hub.merge([islands.run(this, deltas.popleft())]))
    members = problem.members(hub.close())
    share = assess(problem, members, np.ones(len(members.models), bool))
    return conclude(hub, [share], "plateau" if tally.generations < problem.total else "generations")
