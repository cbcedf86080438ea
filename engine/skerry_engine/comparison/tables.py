"""Ranks families on one data set, and says how sure the ranking is."""

from collections.abc import Mapping

import numpy as np

from skerry_engine.comparison.standing import Standing
from skerry_engine.comparison.surfaces import compare_surfaces
from skerry_engine.comparison.verdict import verdict
from skerry_engine.data.dataset import Dataset, Rows
from skerry_engine.indicators.coverage import FEW_TEST_ROWS, UNDEFINED
from skerry_engine.problems import make_problem
from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Estimate, Split
from skerry_schema.comparisons import ComparisonTable, Difference, Entry
from skerry_schema.errors import Refusal, quoted
from skerry_schema.specs import JobSpec


def check_comparable(jobs: Mapping[str, tuple[JobSpec, Dataset]]) -> None:
    (first, first_job), *others = jobs.items()
    for other, other_job in others:
        if difference := _difference(first_job, other_job):
            detail = f"Jobs {first} and {other} cannot be compared: they have {difference}."
            raise Refusal("not_comparable", detail, "jobs")


def _difference(a: tuple[JobSpec, Dataset], b: tuple[JobSpec, Dataset]) -> str | None:
    problems = make_problem(*a), make_problem(*b)
    kinds = [problem.spec.problem.kind for problem in problems]
    if kinds[0] != kinds[1]:
        return f"different problems, {quoted(kinds)}"
    if a[1].classes != b[1].classes:
        texts = [quoted(job[1].classes.texts) if job[1].classes else "none" for job in (a, b)]
        return f"different classes: {texts[0]} against {texts[1]}"
    split: Split = "test" if a[1].test or b[1].test else "search"
    if not _same_rows(a, b, split):
        return f"different {split} rows. Give them the same `data` and `search.max_rows`"
    if not _same_weights(a[1].split(split), b[1].split(split)):
        return "different row weights. Give them the same `data.weight`"
    return problems[0].mismatch(problems[1])


def _same_rows(a: tuple[JobSpec, Dataset], b: tuple[JobSpec, Dataset], split: Split) -> bool:
    rows_a, rows_b = a[1].split(split), b[1].split(split)
    if rows_a is None or rows_b is None:
        return False
    if (
        a[1].fingerprints[split] == b[1].fingerprints[split]
        and a[0].data.target == b[0].data.target
    ):
        return True
    # Scores are uploaded as a table of their own, where only the labels can identify the rows.
    has_scores = any(dataset.encoder.scores is not None for _, dataset in (a, b))
    return np.array_equal(rows_a.y, rows_b.y) and (has_scores or np.array_equal(rows_a.x, rows_b.x))


def _same_weights(*both: Rows | None) -> bool:
    """Up to a factor, since each job scales them by its own search rows."""
    a, b = (None if rows is None else rows.weights for rows in both)
    if a is None or b is None:
        return a is b
    return np.allclose(a / a.mean(), b / b.mean(), rtol=1e-6, atol=0)


def compare(
    dataset: str, entries: list[Entry], outcomes: Mapping[str, Outcome]
) -> list[ComparisonTable]:
    """A table for each split that all the jobs were scored on, held-out ones first."""
    runs = [[outcomes[job] for job in entry.jobs] for entry in entries]
    everyone = [outcome for group in runs for outcome in group]
    splits: list[Split] = [
        split
        for split in ("test", "validation", "search")
        if all(split in outcome.splits and len(outcome.order) for outcome in everyone)
    ]
    return [_table(dataset, split, entries, runs) for split in splits]


def _table(
    dataset: str, split: Split, entries: list[Entry], runs: list[list[Outcome]]
) -> ComparisonTable:
    measure, labels = runs[0][0].result.measure, [entry.label for entry in entries]
    scores = [[outcome.result.scores[split][measure].value for outcome in group] for group in runs]
    if any(score is None for group in scores for score in group):
        standing = Standing([UNDEFINED] * len(runs))
    elif measure == "G":
        standing = compare_surfaces(labels, runs, split)
    else:
        standing = _plain_standing(labels, [float(np.mean(np.array(group))) for group in scores])
    return ComparisonTable(
        dataset=dataset,
        split=split,
        measure=measure,
        entries=entries,
        values=standing.values,
        delta=standing.delta,
        ranking=[labels[i] for i in standing.order()],
        differences=standing.differences,
        verdict=verdict(labels, standing, measure, split),
        warnings=_warnings(split, labels, runs),
    )


def _plain_standing(labels: list[str], means: list[float]) -> Standing:
    standing = Standing([Estimate.exact(mean) for mean in means])
    leader, *others = standing.order()
    for other in others:
        gap = Estimate.exact(means[leader] - means[other])
        standing.differences.append(
            Difference(
                leader=labels[leader], other=labels[other], estimate=gap, distinguishable=None
            )
        )
    return standing


def _warnings(split: Split, labels: list[str], runs: list[list[Outcome]]) -> list[str]:
    warnings, first = [], runs[0][0]
    if split == "test" and (classes := first.dataset.classes):
        sizes = np.bincount(first.problem.targets[split].y, minlength=len(classes))
        if small := [
            text for text, n in zip(classes.texts, sizes, strict=True) if n < FEW_TEST_ROWS
        ]:
            warnings.append(
                f"Fewer than {FEW_TEST_ROWS} test rows in class {quoted(small)}. Small classes "
                f"inflate {first.result.measure} and make the ranking unsure."
            )
    spent = [group[0].result.candidates for group in runs]
    if first.spec.search.cost_samples and max(spent) > 1.1 * min(spent):
        counts = ", ".join(f"{label} {n:,}" for label, n in zip(labels, spent, strict=True))
        warnings.append(f"G grows with the number of candidates, and these differ: {counts}.")
    return warnings
