"""Whole searches in this process, timed by the CPU, for benchmarks that need no server."""

import time
from typing import Any, NamedTuple

import pandas as pd

from skerry_engine.data.table import Table
from skerry_engine.search.in_process import run_in_process
from skerry_engine.search.outcome import Outcome
from skerry_engine.specs.resolve import resolve
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec


class Run(NamedTuple):
    outcome: Outcome
    cpu_seconds: float


def run(train: pd.DataFrame, family: Any, test: pd.DataFrame | None = None, **options: Any) -> Run:
    """The target is the last column. `options` are the spec's `problem` and `search`."""
    frames = {"dataset": train} | ({} if test is None else {"test_dataset": test})
    tables = {name: Table.from_frame(frame) for name, frame in frames.items()}
    spec = JobSpec(
        data={name: name for name in tables} | {"target": train.columns[-1]},
        family={"name": family} if isinstance(family, str) else family,
        **options,
    )
    started = time.process_time()
    outcome = run_in_process(*resolve(spec, tables, Limits()))
    return Run(outcome, time.process_time() - started)
