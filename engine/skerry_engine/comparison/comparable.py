"""Whether jobs can be ranked against each other."""

from collections.abc import Mapping

import numpy as np

from skerry_engine.data.dataset import Dataset, Rows
from skerry_engine.problems import make_problem
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.specs import JobSpec


def check_comparable(jobs: Mapping[str, tuple[JobSpec, Dataset]]) -> None:
    """`jobs` are keyed by what a refusal should call them."""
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
