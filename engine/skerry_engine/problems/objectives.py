"""The objectives in a `tradeoff`'s spec: checking them, and turning them into metrics."""

from skerry_engine.data.classes import Classes
from skerry_engine.families.base import Family, Task
from skerry_engine.learning.genomes import evolves_weights
from skerry_engine.metrics import METRICS, Metric
from skerry_engine.metrics.naming import DecisionNames, MetricName
from skerry_schema.errors import Refusal, choices, quoted
from skerry_schema.specs import JobSpec, ObjectiveSpec, ProblemSpec

_FIELD = "problem.objectives"
# What a `scores` job becomes when its classes are too many for figures on each pair of them.
WITHOUT_SURFACE = ProblemSpec(
    kind="tradeoff", objectives=["error_rate", "macro_f1"], task="classification"
)


def objective_specs(problem: ProblemSpec) -> list[ObjectiveSpec]:
    return [ObjectiveSpec(name=o) if isinstance(o, str) else o for o in problem.objectives]


def objective_metrics(problem: ProblemSpec, classes: Classes | None) -> list[Metric]:
    """Each objective of a resolved spec, bound to its argument."""
    metrics, names = [], DecisionNames(classes) if classes else None
    for objective in objective_specs(problem):
        parsed = _checked(objective)
        given = objective.model_dump().get(parsed.metric.argument or "")
        metrics.append(parsed.bind(given, objective.beta, names, _FIELD))
    return metrics


def objective_classes(problem: ProblemSpec) -> list[type[Metric]]:
    """Each objective's metric, or for a gap the metric that it is a gap in."""
    return [_checked(objective).metric for objective in objective_specs(problem)]


def resolve_objectives(spec: JobSpec, family: type[Family]) -> ProblemSpec:
    """The spec's `problem`, with the task and the feature selection that its objectives imply."""
    problem = spec.problem.model_copy()
    _check_names(problem)
    metrics = objective_classes(problem)
    if any(_checked(each).is_gap for each in objective_specs(problem)) != (problem.by is not None):
        detail = "`problem.by` names the groups of a gap, such as 'error_rate_gap'. Give both."
        raise Refusal("invalid_request", detail, "problem.by")
    problem.select_features |= any(metric.selects_features for metric in metrics)
    problem.task = _task(metrics, problem.task)
    family.require(problem.task)
    if family.precalibrated and problem != WITHOUT_SURFACE:
        detail = (
            f"Family {family.name!r} is one fixed model with no features, so it has no `tradeoff`. "
            "Use `roc` or `separability`."
        )
        raise Refusal("unsupported_combination", detail, "family.name")
    _check_complexities(spec.model_copy(update={"problem": problem}), family)
    return problem


def _suitable(task: Task | None) -> list[str]:
    """The objectives that a search can have for this task, or else for either."""
    usable = (metric for metric in METRICS.values() if not metric.needs_selection)
    return [metric.name for metric in usable if task is None or metric.task in (None, task)]


def _check_names(problem: ProblemSpec) -> None:
    """Refuses an unknown objective with those that suit the task, as far as the others tell it."""
    parsed = (MetricName.parse(each.name) for each in objective_specs(problem))
    task = problem.task or next((p.metric.task for p in parsed if p and p.metric.task), None)
    for objective in objective_specs(problem):
        _checked(objective, task)


def _checked(objective: ObjectiveSpec, task: Task | None = None) -> MetricName:
    if (parsed := MetricName.parse(objective.name)) is None:
        detail = (
            f"There is no objective {objective.name!r}. {choices(objective.name, _suitable(task))}"
        )
        name = objective.name.partition(":")[0]  # results call one with an argument `recall:fraud`
        if (known := MetricName.parse(name)) and (needed := known.metric.argument):
            detail = f'Write {objective.name!r} as {{"name": "{name}", "{needed}": …}}.'
        raise Refusal("unknown_objective", detail, _FIELD)
    if (metric := parsed.metric).needs_selection:
        detail = f"{objective.name!r} depends on a selection's costs, so it is an `aim` or a limit."
        raise Refusal("unsupported_combination", detail, _FIELD)
    if parsed.is_gap and metric.task == "regression":
        detail = f"{objective.name!r} is closed by a margin, so it is an `aim` or a limit."
        raise Refusal("unsupported_combination", detail, _FIELD)
    if fault := parsed.beta_fault(objective.beta):
        raise Refusal("invalid_request", f"Objective {objective.name!r} {fault}.", _FIELD)
    for field, value in objective.model_dump(exclude={"name", "beta"}).items():
        if (is_given := value is not None) != (field == metric.argument):
            example = f'{{"name": "{objective.name}", "{field}": …}}'
            fault = f"takes no `{field}`" if is_given else f"needs a `{field}`, as {example}"
            raise Refusal("invalid_request", f"Objective {objective.name!r} {fault}.", _FIELD)
    return parsed


def _task(metrics: list[type[Metric]], given: Task | None) -> Task:
    if len(metrics) < 2:
        names = quoted(_suitable(given or next((m.task for m in metrics), None)), most=len(METRICS))
        detail = f"A `tradeoff` needs two objectives or more, from {names}."
        raise Refusal("invalid_request", detail, _FIELD)
    tasks = [metric.task for metric in metrics if metric.task]
    if not tasks:
        detail = "Add an error, such as 'mse' or 'error_rate', to trade complexity against."
        raise Refusal("unsupported_combination", detail, _FIELD)
    task = given or tasks[0]
    if set(tasks) != {task}:
        suitable = quoted(_suitable(task), most=len(METRICS))
        detail = f"These objectives are not all for {task}, which has {suitable}."
        raise Refusal("unsupported_combination", detail, _FIELD)
    return task


def _check_complexities(spec: JobSpec, family: type[Family]) -> None:
    fixed = ("model_size",) if evolves_weights(spec, family) else ()  # as the weights are
    suitable = [
        name
        for name, metric in METRICS.items()
        if metric.task in (None, spec.problem.task)
        and not metric.needs_selection
        and (not metric.needs_fit or (name in family.complexities and name not in fixed))
    ]
    for objective in objective_classes(spec.problem):
        if objective.name not in suitable:
            detail = (
                f"Family {family.name!r} has no {objective.name!r} to vary under the "
                f"`{spec.search.preset}` preset. It can use {quoted(suitable, most=len(suitable))}."
            )
            raise Refusal("unsupported_combination", detail, _FIELD)
