"""Which problems and objectives go with which families."""

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Family, Task
from skerry_engine.learning.genomes import evolves_weights
from skerry_engine.problems.objectives import KINDS
from skerry_engine.problems.tradeoff import as_spec
from skerry_schema.errors import Refusal, quoted, suggestion
from skerry_schema.specs import JobSpec, ObjectiveSpec, ProblemSpec

_FEATURE_OBJECTIVES = ("n_features", "feature_cost")
_ARGUMENT_FIELDS = {"label": "class", "quantile": "quantile", "tolerance": "tolerance"}


def resolved_problem(spec: JobSpec, family: type[Family]) -> ProblemSpec:
    problem = spec.problem.model_copy()
    if problem.kind == "tradeoff":
        names = [_checked(as_spec(objective)) for objective in problem.objectives]
        # Counting the features only makes sense if the search may change them.
        problem.select_features |= any(name in _FEATURE_OBJECTIVES for name in names)
        problem.task = _task(names, problem.task)
    else:
        _check_plain(problem)
        problem.task = "classification"
    if problem.task not in family.tasks:
        cure = {"mlr": " Use `linear`.", "linear": " Use `mlr`."}.get(family.name, "")
        raise _unsupported(
            f"Family {family.name!r} does not do {problem.task}.{cure}", "family.name"
        )
    if family.precalibrated and (problem.kind == "tradeoff" or spec.search.noise):
        raise _unsupported(
            f"Family {family.name!r} is one fixed model with no features, so it has no `tradeoff` "
            "and takes no `search.noise`. Use `roc` or `separability`.",
            "family.name",
        )
    if problem.kind == "tradeoff":
        _check_complexities(spec.model_copy(update={"problem": problem}), family)
    _check_approach(spec)
    return problem


def check_prices(spec: JobSpec, dataset: Dataset) -> None:
    features = dataset.encoder.features
    for column in spec.problem.prices:
        if column not in features:
            detail = f"{column!r} has a price but is not a feature. {suggestion(column, features)}"
            raise Refusal("unknown_column", detail, "problem.prices")


def _checked(objective: ObjectiveSpec) -> str:
    if (kind := KINDS.get(objective.name)) is None:
        detail = f"There is no objective {objective.name!r}. {suggestion(objective.name, KINDS)}"
        name = objective.name.partition(":")[0]  # results call one with an argument `recall:fraud`
        if name in KINDS and (needed := KINDS[name].argument):
            example = f'{{"name": "{name}", "{_ARGUMENT_FIELDS[needed]}": …}}'
            detail = f"Write {objective.name!r} as {example}."
        raise Refusal("unknown_objective", detail, "problem.objectives")
    for argument, field in _ARGUMENT_FIELDS.items():
        is_given = getattr(objective, argument) is not None
        if is_given != (argument == kind.argument):
            example = f'{{"name": "{objective.name}", "{field}": …}}'
            fault = f"takes no `{field}`" if is_given else f"needs a `{field}`, as {example}"
            detail = f"Objective {objective.name!r} {fault}."
            raise Refusal("invalid_request", detail, "problem.objectives")
    return objective.name


def _task(names: list[str], given: Task | None) -> Task:
    if len(names) < 2:
        detail = (
            f"A `tradeoff` needs two objectives or more, from {quoted(KINDS, most=len(KINDS))}."
        )
        raise Refusal("invalid_request", detail, "problem.objectives")
    tasks = [task for name in names if (task := KINDS[name].task)]
    if not tasks:
        raise _unsupported(
            "Add an error, such as 'mse' or 'error_rate', to trade complexity against."
        )
    task = given or tasks[0]
    if set(tasks) != {task}:
        suitable = [name for name, kind in KINDS.items() if kind.task == task]
        raise _unsupported(
            f"These objectives are not all for {task}, which has {quoted(suitable)}."
        )
    return task


def _check_complexities(spec: JobSpec, family: type[Family]) -> None:
    fixed = ("model_size",) if evolves_weights(spec, family) else ()  # as the weights are
    suitable = [
        name
        for name, kind in KINDS.items()
        if kind.task in (None, spec.problem.task)
        and (not kind.needs_fit or (name in family.complexities and name not in fixed))
    ]
    for objective in map(as_spec, spec.problem.objectives):
        if objective.name not in suitable:
            raise _unsupported(
                f"Family {family.name!r} has no {objective.name!r} to vary under the "
                f"`{spec.search.preset}` preset. It can use {quoted(suitable, most=len(suitable))}."
            )


def _check_plain(problem: ProblemSpec) -> None:
    for field in ("objectives", "select_features", "prices", "reference"):
        if getattr(problem, field):
            detail = f"`{field}` belongs to a `tradeoff`. Set `problem.kind`, or leave it out."
            raise _unsupported(detail, f"problem.{field}")
    if problem.task == "regression":
        raise _unsupported("Regression needs `problem.kind` to be `tradeoff`.", "problem.task")


def _check_approach(spec: JobSpec) -> None:
    search = spec.search
    if search.approach != "pareto" and spec.problem.kind == "separability":
        raise _unsupported(
            "`separability` has one objective, M, so no approach.", "search.approach"
        )
    for field, approach in (("weights", "weighted"), ("priorities", "lexicographic")):
        if getattr(search, field) and search.approach != approach:
            detail = f"`{field}` needs `search.approach` to be `{approach}`."
            raise _unsupported(detail, f"search.{field}")
    if search.weights and not any(search.weights.values()):
        raise Refusal("invalid_request", "Give some objective a weight above 0.", "search.weights")
    if any(priority.standard_errors for priority in search.priorities):
        detail = "A search takes absolute tolerances. Standard errors are for a selection."
        raise _unsupported(detail, "search.priorities")


def _unsupported(detail: str, field: str = "problem.objectives") -> Refusal:
    return Refusal("unsupported_combination", detail, field)
