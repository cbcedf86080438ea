"""The points of one front that meet the limits, stored or solved for."""

import numpy as np

from skerry_engine.selection.front import Points
from skerry_engine.selection.limits import Limits
from skerry_engine.selection.solving import solve


class Gathering:
    """The best of many points that meet a bound is often one that met it by luck.

    So only the best model is held to the plain bound. Its rivals need room to spare.
    """

    def __init__(self, limits: Limits) -> None:
        self.limits, self.front = limits, limits.front
        self.tried: list[Points] = []
        outcome = self.front.outcome
        is_one_curve = len(outcome.members.models) == 1 and len(outcome.result.objectives) == 2
        self._has_rivals = self.front.is_roc and not is_one_curve

    def given(self, point: Points) -> list[Points]:
        return self._meeting(point, with_room=False)

    def stored(self) -> list[Points]:
        return self._meeting(self.front.members, with_room=self._has_rivals)

    def admits(self, member: Points) -> bool:
        return bool(self.limits.met_by(member, with_room=self._has_rivals))

    def solved(self, models: Points, aim: np.ndarray) -> list[Points]:
        """For each model that can meet the limits, the best model first."""
        pools: list[Points] = []
        for points in solve(models, aim, self.limits):
            pools += self._meeting(points, with_room=self._has_rivals and bool(pools))
        return pools

    def last_resort(self) -> list[Points]:
        """Members that meet the limits without room to spare."""
        return self.given(self.front.members) if self._has_rivals and self.limits.risk else []

    def _meeting(self, points: Points, *, with_room: bool) -> list[Points]:
        """As a pool, or as none."""
        if not any(points is earlier for earlier in self.tried):
            self.tried.append(points)
        met = self.limits.met_by(points, with_room=with_room)
        return [met] if met else []
