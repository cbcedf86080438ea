"""The objectives in a `tradeoff`'s spec: checking them, and turning them into metrics."""

from skerry_engine.data.classes import Classes
from skerry_engine.families.base import Family, Task
from skerry_engine.learning.genomes import evolves_weights
from skerry_engine.metrics import METRICS, Metric
from skerry_schema.errors import Refusal, quoted, suggestion
from skerry_schema.specs import JobSpec, ObjectiveSpec, ProblemSpec

_FIELD = "problem.objectives"


def objective_specs(problem: ProblemSpec) -> list[ObjectiveSpec]:
    return [ObjectiveSpec(name=o) if isinstance(o, str) else o for o in problem.objectives]


def objective_metrics(problem: ProblemSpec, classes: Classes | None) -> list[Metric]:
    """Each objective of a resolved spec, bound to its argument."""
    metrics = []
    for objective in objective_specs(problem):
        metric = METRICS[objective.name]
        given = text = objective.model_dump()[metric.argument] if metric.argument else None
        if metric.argument == "class" and classes and given is not None:
            given = classes.index(given, _FIELD)
            text = classes.texts[given]
        metrics.append(metric(given, text))
    return metrics


def resolve_objectives(spec: JobSpec, family: type[Family]) -> ProblemSpec:
    """The spec's `problem`, with the task and the feature selection that its objectives imply."""
    problem = spec.problem.model_copy()
    metrics = [_checked(objective) for objective in objective_specs(problem)]
    problem.select_features |= any(metric.selects_features for metric in metrics)
    problem.task = _task(metrics, problem.task)
    family.require(problem.task)
    if family.precalibrated:
        detail = (
            f"Family {family.name!r} is one fixed model with no features, so it has no `tradeoff`. "
            "Use `roc` or `separability`."
        )
        raise Refusal("unsupported_combination", detail, "family.name")
    _check_complexities(spec.model_copy(update={"problem": problem}), family)
    return problem


def _checked(objective: ObjectiveSpec) -> type[Metric]:
    if (metric := METRICS.get(objective.name)) is None:
        detail = f"There is no objective {objective.name!r}. {suggestion(objective.name, METRICS)}"
        name = objective.name.partition(":")[0]  # results call one with an argument `recall:fraud`
        if name in METRICS and (needed := METRICS[name].argument):
            detail = f'Write {objective.name!r} as {{"name": "{name}", "{needed}": …}}.'
        raise Refusal("unknown_objective", detail, _FIELD)
    for field, value in objective.model_dump(exclude={"name"}).items():
        if (is_given := value is not None) != (field == metric.argument):
            example = f'{{"name": "{objective.name}", "{field}": …}}'
            fault = f"takes no `{field}`" if is_given else f"needs a `{field}`, as {example}"
            raise Refusal("invalid_request", f"Objective {objective.name!r} {fault}.", _FIELD)
    return metric


def _task(metrics: list[type[Metric]], given: Task | None) -> Task:
    if len(metrics) < 2:
        names = quoted(METRICS, most=len(METRICS))
        detail = f"A `tradeoff` needs two objectives or more, from {names}."
        raise Refusal("invalid_request", detail, _FIELD)
    tasks = [metric.task for metric in metrics if metric.task]
    if not tasks:
        detail = "Add an error, such as 'mse' or 'error_rate', to trade complexity against."
        raise Refusal("unsupported_combination", detail, _FIELD)
    task = given or tasks[0]
    if set(tasks) != {task}:
        suitable = [name for name, metric in METRICS.items() if metric.task == task]
        detail = f"These objectives are not all for {task}, which has {quoted(suitable)}."
        raise Refusal("unsupported_combination", detail, _FIELD)
    return task


def _check_complexities(spec: JobSpec, family: type[Family]) -> None:
    fixed = ("model_size",) if evolves_weights(spec, family) else ()  # as the weights are
    suitable = [
        name
        for name, metric in METRICS.items()
        if metric.task in (None, spec.problem.task)
        and (not metric.needs_fit or (name in family.complexities and name not in fixed))
    ]
    for objective in objective_specs(spec.problem):
        if objective.name not in suitable:
            detail = (
                f"Family {family.name!r} has no {objective.name!r} to vary under the "
                f"`{spec.search.preset}` preset. It can use {quoted(suitable, most=len(suitable))}."
            )
            raise Refusal("unsupported_combination", detail, _FIELD)
