"""Ranks families on one data set, and says how sure the ranking is."""

from collections.abc import Iterator, Mapping
from functools import partial

import numpy as np

from skerry_engine.comparison.best_models import best_models
from skerry_engine.comparison.intervals import add_intervals
from skerry_engine.comparison.measures import SCORERS
from skerry_engine.comparison.runs import Run, Runs, every
from skerry_engine.comparison.standing import Standing
from skerry_engine.comparison.surfaces import MOST_DELTA_ENTRIES
from skerry_engine.comparison.verdict import verdict
from skerry_engine.indicators.coverage import FEW_TEST_ROWS, UNDEFINED
from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Split
from skerry_schema.comparisons import ComparisonTable, Entry
from skerry_schema.errors import quoted
from skerry_schema.notices import Coded

_SPLITS: tuple[Split, ...] = ("test", "validation", "search")


def compare(
    dataset: str, entries: list[Entry], outcomes: Mapping[str, Outcome]
) -> list[ComparisonTable]:
    """A table for each split, held-out ones first. A job that was never scored misses those.

    `outcomes` is asked for a front whenever one is needed, so it need hold only one at a time.
    """
    runs = {
        entry.label: [Run.of(job, partial(outcomes.__getitem__, job)) for job in entry.jobs]
        for entry in entries
    }
    with_fronts = [run for run in every(runs) if run.splits]
    finished = [run for run in with_fronts if run.result.stopped_by != "cancel"] or with_fronts
    splits = [s for s in _SPLITS if finished and all(s in run.splits for run in finished)]
    return [_table(dataset, split, entries, runs, split == splits[0]) for split in splits]


def _table(
    dataset: str, split: Split, entries: list[Entry], everyone: Runs, is_first: bool
) -> ComparisonTable:
    scored = {label: [r for r in seeds if split in r.splits] for label, seeds in everyone.items()}
    runs = {label: seeds for label, seeds in scored.items() if seeds}
    measure = every(runs)[0].result.measure
    scorer = SCORERS[measure](runs, split)
    if any(run.result.scores[split][measure].value is None for run in every(runs)):
        standing = Standing(list(runs), [UNDEFINED] * len(runs))
    else:
        standing = scorer.standing()
        if split == "test":
            add_intervals(standing, scorer)
    figures = best_models(scorer) if is_first else []
    return ComparisonTable(
        dataset=dataset,
        split=split,
        measure=measure,
        entries=[
            entry.model_copy(update={"jobs": [run.id for run in runs[entry.label]]})
            for entry in entries
            if entry.label in runs
        ],
        values=standing.values,
        best_models=figures,
        delta=standing.delta,
        ranking=[standing.labels[i] for i in standing.order()],
        differences=standing.differences(),
        verdict=" ".join([verdict(standing, measure, split, figures), *_absences(scored)]),
        warnings=[*_unscored_warnings(split, everyone), *_warnings(split, runs)],
    )


def _absences(scored: Runs) -> list[str]:
    absent = [label for label, seeds in scored.items() if not seeds]
    return [f"Not ranked here, after a cancel: {', '.join(absent)}."] if absent else []


def _unscored_warnings(split: Split, runs: Runs) -> Iterator[str]:
    for label, seeds in runs.items():
        for run in seeds:
            if split not in run.splits:
                yield Coded(
                    "job_not_scored",
                    f"{label!r} (job {run.id}) was cancelled before it was scored on the {split} "
                    f"rows, so the {split} table leaves that job out. Extend it to have it scored.",
                    job=run.id,
                    label=label,
                )


def _warnings(split: Split, runs: Runs) -> Iterator[str]:
    first = every(runs)[0]
    if split == "test" and (classes := (outcome := first.load()).dataset.classes):
        sizes = np.bincount(outcome.problem.targets[split].y, minlength=len(classes))
        if small := [t for t, n in zip(classes.texts, sizes, strict=True) if n < FEW_TEST_ROWS]:
            yield Coded(
                "few_test_rows",
                f"Fewer than {FEW_TEST_ROWS} test rows in class {quoted(small)}. Small classes "
                f"inflate {first.result.measure} and make the ranking unsure.",
                classes=small,
            )
    if first.result.measure == "G" and len(runs) > MOST_DELTA_ENTRIES:
        yield Coded(
            "delta_left_out",
            f"δ is left out, since there are over {MOST_DELTA_ENTRIES} entries.",
            most=MOST_DELTA_ENTRIES,
        )
    spent = {label: min(run.result.candidates for run in seeds) for label, seeds in runs.items()}
    if first.samples_costs and max(spent.values()) > 1.1 * min(spent.values()):
        counts = ", ".join(f"{label} {n:,}" for label, n in spent.items())
        yield Coded(
            "unequal_budgets",
            f"G grows with the number of candidates, and these differ: {counts}.",
            candidates=spent,
        )
