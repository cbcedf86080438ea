"""A selection from start to finish, and the one place where its method is looked up."""

from collections.abc import Mapping
from functools import partial

from skerry_engine.decisions.description import feasible_solution
from skerry_engine.decisions.price import Solution, limit_curve
from skerry_engine.models.predictor import Predictor
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection import ranking
from skerry_engine.selection.aim import Aim
from skerry_engine.selection.choice import choice_of, predictor_of
from skerry_engine.selection.feasible import FeasibleSet
from skerry_engine.selection.front import Front
from skerry_engine.selection.method import GivenMember, Method
from skerry_engine.selection.min_cost import MinCost
from skerry_engine.selection.points import Points
from skerry_engine.selection.validation import BestValidation
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import Choice, CurveRequest, LimitCurve, Selection

# Arguments imply the first method that takes them all.
METHODS: dict[str, type[Method]] = {
    "min_cost": MinCost,
    "aim": Aim,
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
) -> tuple[Choice, Predictor | None]:
    """The chosen point and its predictor. A preview has no test figures and no predictor."""
    return select_among({"": outcome}, selection, preview=preview)[1:]


def select_among(
    outcomes: Mapping[str, Outcome], selection: Selection, *, preview: bool = False
) -> tuple[str, Choice, Predictor | None]:
    """The best point of any of these comparable jobs, with the id of its job first."""
    usable = _usable(outcomes)
    solve = partial(solution_of, list(usable.values()))
    solution = feasible_solution(solve, selection)
    point = solution.point
    assert isinstance(point, Points)
    job = next(job for job, outcome in usable.items() if outcome is point.front.outcome)
    choice = choice_of(point, solution, solve, len(usable), preview)
    return job, choice, None if preview else predictor_of(point, choice)


def curve_among(outcomes: Mapping[str, Outcome], request: CurveRequest) -> LimitCurve:
    """The aim of the selection as one of its limits moves."""
    solve = partial(solution_of, list(_usable(outcomes).values()))
    return limit_curve(solve, request.selection, request.limit, request.values)


def _usable(outcomes: Mapping[str, Outcome]) -> dict[str, Outcome]:
    if usable := {job: outcome for job, outcome in outcomes.items() if len(outcome.members)}:
        return usable
    detail = "The job was cancelled before it had a front to choose from. Run it again."
    raise Refusal("not_ready", detail)


def solution_of(outcomes: list[Outcome], selection: Selection) -> Solution:
    """The method's point alone, with no report."""
    name = _method_name(selection, outcomes)
    selection = selection.model_copy(update={"method": name})
    feasible_sets = [FeasibleSet(Front.of(outcome, selection)) for outcome in outcomes]
    return METHODS[name](selection, feasible_sets).solve()


def _method_name(selection: Selection, outcomes: list[Outcome]) -> str:
    """The method that is named or implied, if it takes the arguments and suits every job."""
    blank, takers = Selection(), dict[str, list[str]]()
    for name, method in METHODS.items():
        for argument in method.arguments:
            if getattr(selection, argument) != getattr(blank, argument):
                takers.setdefault(argument, []).append(name)
    common = [name for name in METHODS if takers and all(name in each for each in takers.values())]
    implied = common or [names[0] for names in takers.values()]
    chosen = selection.method or (implied[0] if implied else _default(outcomes))
    for argument, names in takers.items():
        if chosen not in names:
            owners = " or ".join(map(repr, names))
            detail = f"`{argument}` goes with the method {owners}, not {chosen!r}. Leave one out."
            raise Refusal("invalid_request", detail, argument)
    if obstacle := METHODS[chosen].obstacle(outcomes):
        usable = [name for name, method in METHODS.items() if not method.obstacle(outcomes)]
        detail = f"The method {chosen!r} {obstacle}. Use one of {quoted(usable)}."
        raise Refusal("unsupported_combination", detail, "method")
    return chosen


def _default(outcomes: list[Outcome]) -> str:
    defaults = outcomes[0].problem.defaults
    has_validation = all("validation" in outcome.splits for outcome in outcomes)
    return defaults.method_with_validation if has_validation else defaults.method
