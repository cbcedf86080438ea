"""Checks a spec against its tables and fills in its defaults, so that mistakes show at once."""

from collections.abc import Mapping

import numpy as np

from skerry_engine.data.dataset import Dataset
from skerry_engine.data.prepare import prepare
from skerry_engine.data.table import Table
from skerry_engine.families.registry import family_class
from skerry_engine.problems import PROBLEMS, make_problem
from skerry_engine.problems.base import Problem
from skerry_engine.problems.objectives import WITHOUT_SURFACE
from skerry_engine.problems.preferences import preferred_member
from skerry_engine.specs.budget import check_budget, with_budget
from skerry_engine.specs.family import resolved_family
from skerry_engine.specs.memory import check_fits, check_table
from skerry_engine.specs.unused import unused_settings
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_schema.notices import Coded
from skerry_schema.specs import JobSpec, SearchSpec

_TEST_FRACTION = {"standard": 0.25, "paper": 0.0}
_MOST_COUNTED_ROWS = 2**24  # float32 counts are exact up to here


def resolve(
    spec: JobSpec, tables: Mapping[str, Table], limits: Limits, dataset: Dataset | None = None
) -> tuple[JobSpec, Dataset]:
    """The spec with its defaults, and its rows. Resolving a resolved spec changes nothing.

    An extension gives the `dataset` that its front was scored on, in place of the tables.
    """
    family = family_class(spec.family.name)
    given, spec = spec, spec.model_copy(deep=True)
    spec.problem = PROBLEMS[spec.problem.kind].resolve(spec, family)
    _check_approach(spec.search)
    spec.family = resolved_family(spec, family)
    if spec.data.test_fraction is None:
        spec.data.test_fraction = (
            0 if spec.data.test_dataset else _TEST_FRACTION[spec.search.preset]
        )
    if (spec.search.preset == "paper" or spec.search.noise) and not family.precalibrated:
        spec.search.max_rows = spec.search.max_rows or family.max_rows  # they have no last stage
    cells = sum(table.n_rows * len(table.names) for table in tables.values())
    check_table(cells, limits)
    if dataset is None:
        has_scores = family.precalibrated
        size = None if spec.search.max_rows or has_scores else family.max_rows
        spec.data, dataset = prepare(spec, tables, limits, has_scores=has_scores, sample_size=size)
        if has_scores and len(dataset.classes or ()) > limits.max_classes:
            _drop_surface(spec, dataset, limits)
    check_fits(cells, dataset, family, limits)
    spec.search = with_budget(spec, dataset, family, limits)
    check_budget(spec, limits)
    _check_noise(spec, dataset, limits)
    problem = make_problem(spec, dataset)
    _check_problem(problem)
    if problem.searched is not problem:
        _check_problem(problem.searched)
    dataset.warnings.extend(w for w in unused_settings(given, problem) if w not in dataset.warnings)
    return spec, dataset


def extended(spec: JobSpec, done: int, more: int, limits: Limits) -> JobSpec:
    spec = spec.model_copy(deep=True)
    spec.search.generations = done + more
    check_budget(spec, limits)
    return spec


def inherited_stops(spec: JobSpec) -> list[str]:
    """Warnings for an extension, which its parent's settings may end before its generations do."""
    seconds, plateau = spec.search.max_seconds, spec.search.plateau
    stops = [f"`search.max_seconds`, so it stops within another {seconds:g} s"] if seconds else []
    stops += ["`search.plateau`, so it stops if the front gains too little"] if plateau else []
    return [Coded("inherited_stop", f"The extension keeps its parent's {stop}.") for stop in stops]


def _drop_surface(spec: JobSpec, dataset: Dataset, limits: Limits) -> None:
    """Makes the job's front its one model, which selections then set a rule for."""
    spec.problem, n_classes = WITHOUT_SURFACE.model_copy(deep=True), len(dataset.classes or ())
    detail = (
        f"With {n_classes:,} classes, more than {limits.max_classes}, this job has no ROC surface. "
        "Its front is one point: the most probable class, with its error rate and macro F1. "
        "Choose a rule by costs, actions, an aim or limits."
    )
    dataset.warnings.append(Coded("no_surface", detail, classes=n_classes))


def _check_noise(spec: JobSpec, dataset: Dataset, limits: Limits) -> None:
    if not spec.search.noise:
        return
    copies, x = spec.search.noise_copies, dataset.search.x
    if copies * x.size > limits.max_cells or copies * len(x) > _MOST_COUNTED_ROWS:
        raise Refusal(
            "limit_exceeded",
            f"{copies} noisy copies of {len(x):,} rows are past max_cells ({limits.max_cells:,}) "
            f"or {_MOST_COUNTED_ROWS:,} rows. Lower `search.noise_copies` or `search.max_rows`.",
            "search.noise_copies",
        )


def _check_approach(search: SearchSpec) -> None:
    for field, approach in (("weights", "weighted"), ("priorities", "lexicographic")):
        if getattr(search, field) and search.approach != approach:
            detail = f"`{field}` needs `search.approach` to be `{approach}`."
            raise Refusal("unsupported_combination", detail, f"search.{field}")
    if search.weights and not any(search.weights.values()):
        raise Refusal("invalid_request", "Give some objective a weight above 0.", "search.weights")
    if any(priority.standard_errors for priority in search.priorities):
        detail = "A search takes absolute tolerances. Standard errors are for a selection."
        raise Refusal("unsupported_combination", detail, "search.priorities")


def _check_problem(problem: Problem) -> None:
    """What shows only once the problem is built: names of objectives and classes, and folds."""
    dataset = problem.dataset
    problem.check()
    preferred_member(problem, np.zeros((1, len(problem.objectives))))  # checks the names
    if dataset.classes and problem.spec.data.split == "ordered":
        sizes = np.bincount(problem.targets["search"].y, minlength=len(dataset.classes))
        if not sizes.all():
            raise Refusal(
                "class_too_small",
                f"Class {dataset.classes.texts[sizes.argmin()]!r} has rows only at the very start, "
                "where an ordered split has nothing to predict them from. Make it 'random'.",
                "data.split",
            )
