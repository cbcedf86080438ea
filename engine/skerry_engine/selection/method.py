"""What the methods that need a front define, and the simplest of them."""

from abc import ABC, abstractmethod

from skerry_engine.decisions.feasible import FeasibleSet
from skerry_engine.decisions.solve import Solution, nearest
from skerry_engine.metrics import Metric
from skerry_engine.metrics.classification import ErrorRate
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection.front import Front
from skerry_engine.selection.points import Points
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection


class Method(ABC):
    """A way to pick one of the feasible points of one job, or of several comparable ones."""

    def __init__(self, selection: Selection, feasible_sets: list[FeasibleSet[Points]]) -> None:
        self.selection, self.feasible_sets = selection, feasible_sets
        self.problem = feasible_sets[0].members.front.problem

    @classmethod
    def obstacle(cls, outcomes: list[Outcome]) -> str | None:
        """Why it cannot be used on these jobs, if it cannot."""
        return None

    @abstractmethod
    def choose(self) -> tuple[Points, str] | None:
        """The one chosen point and the reason for it, or None if no point is feasible."""

    def aim(self, front: Front) -> Metric | None:
        """The figure that limits are priced by: the one made best, or else the error."""
        if front.objectives_are_rates:
            return ErrorRate()
        return next(metric for metric in front.problem.objectives if metric.task)

    @property
    def subject(self) -> str | None:
        """What a refusal calls the point, if the user has asked for one alone."""
        return None

    def solve(self) -> Solution:
        """The choice or, if there is none, the nearest of all the points that were tried."""
        point, reason = self.choose() or (nearest(self.feasible_sets)[0], None)
        assert isinstance(point, Points)
        source = next(each for each in self.feasible_sets if each.members.front is point.front)
        return Solution(point, source, self.aim(point.front), reason, self.subject)


class GivenMember(Method):
    """The member that the user names, if it meets the limits."""

    @classmethod
    def obstacle(cls, outcomes: list[Outcome]) -> str | None:
        if len(outcomes) > 1:
            return "needs a single job, since each job numbers its own members"
        return None

    def aim(self, front: Front) -> None:
        return None

    @property
    def subject(self) -> str:
        return f"Member {self.selection.member}"

    def choose(self) -> tuple[Points, str] | None:
        member, feasible = self.selection.member, self.feasible_sets[0]
        if member is None or member >= len(feasible.members):
            fault = (
                "The method 'member' needs `member`" if member is None else f"No member {member}"
            )
            detail = f"{fault}. Give one from 0 to {len(feasible.members) - 1}."
            raise Refusal("invalid_request", detail, "member")
        point = feasible.members.at(member)
        return (point, f"Member {member}, as asked") if feasible.among(point) else None
