"""Small tables, and whole searches on them in this process."""

import numpy as np

from skerry_engine.data.table import Table
from skerry_engine.search.in_process import run_in_process
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec


def table(x, y):
    return Table.from_frame({f"x{i}": column for i, column in enumerate(x.T)} | {"y": y})


def blobs(sizes, spread=1.5, width=4, seed=0):
    """Overlapping Gaussian classes, whose centres are the same for every seed."""
    centres = np.random.default_rng(99).normal(0, spread, (len(sizes), width))
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    return centres[y] + rng.normal(size=(len(y), width)), y


def resolved(train, family="knn", *, test=None, validation=None, problem=None, data=None, **search):
    tables = {"dataset": train, "test_dataset": test, "validation_dataset": validation}
    tables = {name: table(*rows) for name, rows in tables.items() if rows is not None}
    spec = JobSpec(
        data={name: name for name in tables} | {"target": "y"} | (data or {}),
        family={"name": family} if isinstance(family, str) else family,
        problem=problem or {},
        search=search,
    )
    return resolve(spec, tables, Limits())


def run(*args, **kwargs):
    return run_in_process(*resolved(*args, **kwargs))


def score(outcome, split="search"):
    return outcome.result.scores[split][outcome.result.measure].value


def tradeoff(*objectives, **more):
    return {"kind": "tradeoff", "objectives": list(objectives), **more}
