"""Settings that are legal but have no effect on a job. Each gets a warning."""

from collections.abc import Iterator

from skerry_engine.families.base import MemoryFamily
from skerry_engine.learning.genomes import evolves_weights
from skerry_engine.problems.base import Problem
from skerry_engine.problems.objectives import objective_specs
from skerry_engine.specs.budget import MUTATION
from skerry_schema.notices import Coded
from skerry_schema.specs import JobSpec, SearchSpec


def unused_settings(given: JobSpec, problem: Problem) -> list[str]:
    """A warning for each setting of `given` that the resolved job, `problem`, does not use."""
    reasons = [*_of_search(given.search, problem), *_of_others(given)]
    return [
        Coded("unused_setting", f"`{field}` has no effect: {reason}.", field=field)
        for field, reason in reasons
    ]


def _of_search(given: SearchSpec, problem: Problem) -> Iterator[tuple[str, str]]:
    spec, family = problem.spec, problem.learner.family
    used = spec.search
    if given.folds and not used.folds:
        reason = f"{family.name!r} is not fitted"
        yield "search.folds", reason if family.precalibrated else "`paper` does not cross-validate"
    leaves_one_out = isinstance(family, MemoryFamily) and spec.data.split != "ordered"
    if leaves_one_out and used.folds not in (None, family.folds):
        yield "search.folds", f"{family.name!r} leaves out one row at a time"
    if given.cost_samples and not used.cost_samples:
        yield "search.cost_samples", "only a `roc` problem of three classes or more samples costs"
    if given.max_front and not used.max_front:
        yield "search.max_front", f"a `{spec.problem.kind}` front is never thinned"
    if given.noise_copies != SearchSpec().noise_copies and not given.noise:
        yield "search.noise_copies", "`search.noise` is 0"
    if given.plateau and given.plateau.generations >= (used.generations or 0):
        yield "search.plateau", f"the search ends after {used.generations:,} generations"
    has_range = any(isinstance(each, tuple) for each in spec.family.ranges.values())
    if not (has_range or evolves_weights(spec, type(family))):
        for field, default in zip(("mutation_probability", "mutation_sd"), MUTATION, strict=True):
            if getattr(given, field) not in (None, default):
                yield f"search.{field}", "no hyperparameter has a range to move in"


def _of_others(given: JobSpec) -> Iterator[tuple[str, str]]:
    for role in ("test", "validation"):
        if getattr(given.data, f"{role}_fraction") and getattr(given.data, f"{role}_dataset"):
            yield f"data.{role}_fraction", f"the {role} rows are those of `data.{role}_dataset`"
    if given.family.hidden and given.family.ranges.get("hidden") not in (None, given.family.hidden):
        yield "family.ranges.hidden", "`family.hidden` fixes the number of units"
    names = [objective.name for objective in objective_specs(given.problem)]
    if given.problem.prices and "feature_cost" not in names:
        yield "problem.prices", "the search has no objective `feature_cost`"
