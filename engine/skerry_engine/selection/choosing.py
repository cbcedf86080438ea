"""A selection from start to finish."""

from collections.abc import Mapping

from skerry_engine.families.registry import BUILT_IN, family_class
from skerry_engine.outcome import Outcome
from skerry_engine.predictor import Predictor
from skerry_engine.selection.arguments import with_method
from skerry_engine.selection.chooser import Chooser
from skerry_engine.selection.reports import choice_of, predictor_of
from skerry_schema.errors import Refusal
from skerry_schema.selections import Choice, Selection


def select(
    outcome: Outcome, selection: Selection, *, preview: bool = False
) -> tuple[Choice, Predictor | None]:
    """A preview has no test figures and no predictor."""
    return select_among({"": outcome}, selection, preview=preview)[1:]


def select_among(
    outcomes: Mapping[str, Outcome], selection: Selection, *, preview: bool = False
) -> tuple[str, Choice, Predictor | None]:
    """The best point of any of these comparable jobs, after the id of its job."""
    usable = {job: outcome for job, outcome in outcomes.items() if len(outcome.members)}
    if not usable:
        detail = "The job was cancelled before it had a front to choose from. Run it again."
        raise Refusal("not_ready", detail)
    jobs = list(usable.values())
    chosen = Chooser(jobs, with_method(selection, jobs)).choose()
    job = next(job for job, outcome in usable.items() if outcome is chosen.point.front.outcome)
    return job, choice_of(chosen, preview), None if preview else predictor_of(chosen.point)


def warm_up() -> None:
    """Loads what the first selection would otherwise wait for."""
    for name in BUILT_IN:
        family_class(name)
