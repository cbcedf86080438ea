"""What every method of selection defines, and the simplest of them."""

from abc import ABC, abstractmethod
from typing import ClassVar

from skerry_engine.decisions.price import Solution
from skerry_engine.metrics import Metric
from skerry_engine.metrics.classification import ErrorRate
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection.feasible import FeasibleSet
from skerry_engine.selection.front import Front
from skerry_engine.selection.points import Points
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection


class Method(ABC):
    """A way to pick one of the feasible points of one job, or of several comparable ones."""

    arguments: ClassVar[tuple[str, ...]] = ()  # the fields of a selection that only some take
    needs_classes: ClassVar[bool] = False

    def __init__(self, selection: Selection, feasible_sets: list[FeasibleSet]) -> None:
        self.selection, self.feasible_sets = selection, feasible_sets
        self.problem = feasible_sets[0].front.problem

    @classmethod
    def obstacle(cls, outcomes: list[Outcome]) -> str | None:
        """Why it cannot be used on these jobs, if it cannot."""
        lacks_classes = cls.needs_classes and outcomes[0].dataset.classes is None
        return "needs classes, and this job predicts numbers" if lacks_classes else None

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
        chosen, sets = self.choose(), self.feasible_sets
        if chosen is None:
            near = [each.constraints.nearest(points) for each in sets for points in each.tried]
        point, reason = chosen or (min(near, key=lambda pair: pair[0])[1], None)
        tried = next(each.tried for each in sets if each.front is point.front)
        criteria, aim = point.front.criteria, self.aim(point.front)
        return Solution(point, criteria, aim, reason, tried, self.subject)


class GivenMember(Method):
    """The member that the user names, if it meets the limits."""

    arguments = ("member",)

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
