"""Holding operating points to a selection's limits."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.selection.front import Front, Points
from skerry_engine.selection.gauges import Gauge, gauge_of
from skerry_schema.errors import Refusal
from skerry_schema.selections import LimitReport, Selection

_ROUNDING = 1e-12
_ROOM_FOR_LUCK = 4  # divides the risk for a point that is picked as the best of many
_NEAR_POINTS = 2_000  # when nothing qualifies, bounds are worked out for this many


@dataclass(frozen=True, eq=False)
class Side:
    """The `min` or the `max` of a limit."""

    number: int  # of the limit in the request
    gauge: Gauge
    edge: float
    is_max: bool

    @property
    def is_uncertain(self) -> bool:
        """Whether the sampling of rows could break it."""
        return self.gauge.counts_rows and (self.edge < 1 if self.is_max else self.edge > 0)

    def figure(self, points: Points, risk: float | None) -> np.ndarray:
        """What is held to the limit."""
        if risk is None or not self.is_uncertain:
            return self.gauge.value(points)
        return self.gauge.bound(points, risk, upper=self.is_max)

    def excess(self, points: Points, risk: float | None) -> np.ndarray:
        """How far past the limit each point is. An undefined figure is as bad as a share can be."""
        past = (self.figure(points, risk) - self.edge) * (1 if self.is_max else -1)
        if not self.gauge.counts_rows:
            past /= abs(self.edge) or 1
        return np.where(np.isnan(past), 1, past - _ROUNDING)


class Limits:
    def __init__(self, front: Front, selection: Selection) -> None:
        self.front, self.selection = front, selection
        self.sides = [side for n in range(len(selection.limits)) for side in self._sides_of(n)]
        uncertain = sum(side.is_uncertain for side in self.sides)
        # Bonferroni's split of the risk, so that the limits hold together.
        is_plain = selection.confidence is None or not uncertain
        self.risk = None if is_plain else (1 - (selection.confidence or 0)) / uncertain

    def _sides_of(self, number: int) -> list[Side]:
        limit, field = self.selection.limits[number], f"limits.{number}"
        gauge = gauge_of(self.front, limit, field)
        edges = [
            (e, is_max) for e, is_max in ((limit.min, False), (limit.max, True)) if e is not None
        ]
        for edge, is_max in edges:
            if gauge.counts_rows and not 0 <= edge <= 1:
                detail = (
                    f"A limit on {gauge.name} is a share from 0 to 1, as 0.02 for 2%, not {edge:g}."
                )
                raise Refusal("invalid_request", detail, f"{field}.{'max' if is_max else 'min'}")
        return [Side(number, gauge, edge, is_max) for edge, is_max in edges]

    def met_by(self, points: Points, *, with_room: bool = False) -> Points:
        """What fails on its estimate fails on its bound, so dear bounds wait for the survivors."""
        risk = self.risk and self.risk / (_ROOM_FOR_LUCK if with_room else 1)
        dear = [s for s in self.sides if s.gauge.rate and not s.gauge.rate.has_fixed_trials]
        cheap = [side for side in self.sides if side not in dear]
        points = _passing(_passing(points, cheap, risk), dear, None)
        return points if risk is None else _passing(points, dear, risk)

    def within_reach(self, points: Points) -> Points:
        """Those that meet the limits that no costs could change."""
        return _passing(points, [side for side in self.sides if not side.gauge.rate], self.risk)

    def shortfall(self, points: Points, risk: float | None) -> np.ndarray:
        excesses = (side.excess(points, risk).clip(min=0) for side in self.sides)
        return sum(excesses, np.zeros(len(points)))

    def nearest(self, points: Points) -> tuple[float, Points]:
        """The point that is least past the limits in total, after that total."""
        if len(points) > _NEAR_POINTS:
            plain = self.shortfall(points, None)
            points = points.take(np.argpartition(plain, _NEAR_POINTS)[:_NEAR_POINTS])
        shortfall = self.shortfall(points, self.risk)
        return float(shortfall.min()), points.take([int(shortfall.argmin())])

    def worst_sides(self, point: Points) -> list[Side]:
        """For each limit, the side that the point is nearer to breaking."""
        ranked = sorted(self.sides, key=lambda side: side.excess(point, self.risk)[0])
        worst = {side.number: side for side in ranked}
        return [worst[number] for number in sorted(worst)]

    def reports(self, point: Points) -> list[LimitReport]:
        return [
            LimitReport(
                limit=self.selection.limits[side.number],
                value=defined(side.gauge.value(point)[0]),
                bound=defined(side.figure(point, self.risk)[0]),
                met=bool(side.excess(point, self.risk)[0] <= 0),
            )
            for side in self.worst_sides(point)
        ]


def _passing(points: Points, sides: list[Side], risk: float | None) -> Points:
    kept = np.ones(len(points), bool)
    for side in sides:
        kept &= side.excess(points, risk) <= 0
        if kept.sum() < len(kept) / 2:  # copying the points costs as much as a few more passes
            points = points.take(np.flatnonzero(kept))
            kept = np.ones(len(points), bool)
    return points if kept.all() else points.take(np.flatnonzero(kept))


def defined(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
