"""A selection on finished jobs, from start to finish."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from skerry_engine.decisions.margins.asking import asks_for_margin
from skerry_engine.decisions.methods import ARGUMENTS, SOLVED, given_arguments, with_method
from skerry_engine.decisions.price import limit_curve
from skerry_engine.decisions.solve import Solution, solve
from skerry_engine.decisions.unmet import priced_choice
from skerry_engine.models.predictor import Predictor
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection import ranking
from skerry_engine.selection.choice import choice_of, labelling_of, left_out, predictor_of
from skerry_engine.selection.front import Front
from skerry_engine.selection.method import GivenMember, Method
from skerry_engine.selection.points import Points, feasible_set
from skerry_engine.selection.tailoring import tailored_trees
from skerry_engine.selection.validation import BestValidation
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import Choice, CurveRequest, FigureName, LimitCurve, Selection

_AMONG_MEMBERS: dict[str | None, type[Method]] = {
    "farthest": ranking.Farthest,
    "weighted_sum": ranking.WeightedSum,
    "weighted_product": ranking.WeightedProduct,
    "lexicographic": ranking.Lexicographic,
    "most_dominating": ranking.MostDominating,
    "knee": ranking.Knee,
    "member": GivenMember,
    "best_validation": BestValidation,
}


def select(
    outcome: Outcome, selection: Selection, *, preview: bool = False
) -> tuple[Choice, Predictor]:
    """The chosen point and its predictor. A preview has no test figures, and can't be audited."""
    return select_among({"": outcome}, selection, preview=preview)[1:]


def select_among(
    outcomes: Mapping[str, Outcome], selection: Selection, *, preview: bool = False
) -> tuple[str, Choice, Predictor]:
    """The best point of any of these comparable jobs, with the id of its job first."""
    usable = _usable(outcomes)
    offered = _with_tailored(usable, selection)
    try:
        chosen = priced_choice(partial(solution_of, [outcome for _, outcome in offered]), selection)
    except Refusal as refusal:
        unused = [each for outcome in usable.values() for each in left_out(outcome)]
        if refusal.code != "limits_unmet" or not unused:
            raise
        context = (refusal.context or {}) | {"rows_left_out": unused[0].notice.figures}
        detail = f"{refusal.detail} {unused[0]}"
        raise Refusal(refusal.code, detail, refusal.field, context) from None
    point = chosen.solution.point
    assert isinstance(point, Points)
    job = next(job for job, outcome in offered if outcome is point.front.outcome)
    predictor = predictor_of(point)
    choice = choice_of(point, predictor, chosen, len(usable), preview)
    if point.front.outcome is not usable[job]:
        choice.member = None
        choice.parameters["searched_for"] = "this selection"
    labelling = None if preview else labelling_of(point.front, predictor)
    return job, choice, replace(predictor, choice=choice, labelling=labelling)


def curve_among(outcomes: Mapping[str, Outcome], request: CurveRequest) -> LimitCurve:
    """The aim of the selection as one of its limits moves."""
    offered = _with_tailored(_usable(outcomes), request.selection)
    solve_one = partial(solution_of, [outcome for _, outcome in offered])
    return limit_curve(solve_one, request.selection, request.limit, request.values)


def _usable(outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
    if usable := {job: outcome for job, outcome in outcomes.items() if len(outcome.members)}:
        return usable
    detail = "The job was cancelled before it had a front to choose from. Run it again."
    raise Refusal("not_ready", detail)


def _with_tailored(outcomes: dict[str, Outcome], selection: Selection) -> list[tuple[str, Outcome]]:
    """Each job's front, and any trees made for this selection, with the job's id."""
    return [
        (job, each)
        for job, outcome in outcomes.items()
        for each in (outcome, *tailored_trees(outcome, selection, solution_of))
    ]


def solution_of(outcomes: list[Outcome], selection: Selection) -> Solution:
    """The method's point alone, with no report."""
    problem = outcomes[0].problem
    has_validation = all("validation" in outcome.splits for outcome in outcomes)
    default = problem.defaults.method_with_validation if has_validation else problem.defaults.method
    if problem.targets["search"].is_listed and not problem.members_have_costs:
        default = "min_cost"
    is_bare = not (selection.method or given_arguments(selection))
    is_bare &= not asks_for_margin(selection)
    if is_bare and selection.limits and problem.layout is None:  # a regression's fewest mistakes
        error = FigureName(objective=next(m for m in problem.objectives if m.task).full_name)
        selection = selection.model_copy(
            update={"method": default} if has_validation else {"aim": error}
        )
    selection = with_method(selection, default)
    if obstacle := _obstacle(selection.method, outcomes):
        usable = [name for name in ARGUMENTS if not _obstacle(name, outcomes)]
        detail = f"The method {selection.method!r} {obstacle}. Use one of {quoted(usable)}."
        raise Refusal("unsupported_combination", detail, "method")
    sources = [feasible_set(Front.of(outcome, selection)) for outcome in outcomes]
    # Under limits, one model's members add nothing to solving for it as the estimators do.
    is_one_model = selection.limits and all(s.is_surface and len(s.models) == 1 for s in sources)
    has_matrix = not any(source.criteria.against_matrix for source in sources)
    is_solved = selection.method in SOLVED and (is_one_model or not has_matrix)
    if selection.method not in _AMONG_MEMBERS or is_solved:
        return solve(sources)
    for source in sources:
        source.criteria.require_matrix()
    return _AMONG_MEMBERS[selection.method](selection, sources).solve()


def _obstacle(method: str | None, outcomes: list[Outcome]) -> str | None:
    """Why the method cannot be used on these jobs, if it cannot."""
    if method == "farthest" and outcomes[0].dataset.classes is None:
        return "needs classes, and this job predicts numbers"
    return _AMONG_MEMBERS[method].obstacle(outcomes) if method in _AMONG_MEMBERS else None
