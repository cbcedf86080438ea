"""A margin on a regression: its prediction, plus some multiple of a usual error there."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from skerry_engine.decisions.rules.base import Rule, Threshold
from skerry_engine.metrics.signed import unit_costs
from skerry_schema.margins import GroupMargin, Margin


@dataclass(frozen=True)
class MarginRule(Rule):
    """A prediction p of group g becomes p + (`margins[g]` + step) · scale, or else `floor`.

    The scale is interpolated in p. The step is 0, unless the two costs stand in a ratio that
    differs from row to row: then it is interpolated in under / (under + over). As in
    `CostMatrixRule`, there is one g, or else one for each group and a last for unseen groups.
    """

    kind = "margin"
    stored: ClassVar = {
        name: name for name in ("floor", "margins", "knots", "scales", "costs", "ratios", "steps")
    }

    floor: float | None = None
    margins: np.ndarray = field(default_factory=lambda: np.zeros(1))  # (1 or G + 1,)
    knots: np.ndarray = field(default_factory=lambda: np.zeros(1))  # (K,), rising
    scales: np.ndarray = field(default_factory=lambda: np.ones(1))  # (K,)
    # If it reads amounts: the two costs' terms (2, T), rising ratios (L,), and their steps (L,).
    costs: np.ndarray = field(default_factory=lambda: np.empty((2, 0)))
    ratios: np.ndarray = field(default_factory=lambda: np.empty(0))
    steps: np.ndarray = field(default_factory=lambda: np.empty(0))

    @property
    def moves(self) -> bool:
        """Whether it is more than a floor."""
        return bool(self.margins.any() or self.columns)

    def decide(
        self, outputs: np.ndarray, amounts: np.ndarray | None, groups: np.ndarray | None
    ) -> np.ndarray:
        moved = outputs + self.multiples(amounts, groups) * self.scale(outputs)
        return moved if self.floor is None else np.maximum(moved, self.floor)

    def scale(self, outputs: np.ndarray) -> np.ndarray:
        return np.interp(outputs, self.knots, self.scales)

    def multiples(self, amounts: np.ndarray | None, groups: np.ndarray | None) -> np.ndarray:
        """(N or 1,): each row's margin and step together."""
        margins = self.margins[groups] if self.grouping and groups is not None else self.margins
        if not self.amounts:
            return margins
        return margins + np.interp(cost_ratios(self.costs, amounts), self.ratios, self.steps)

    def describe(self, n_classes: int, threshold: Threshold | None) -> dict[str, Any]:
        names = [*(self.grouping.names if self.grouping else ()), None]
        margins = zip(names, self.margins.tolist(), strict=True)
        return {
            "margin": Margin(
                margins=[GroupMargin(group=name, margin=margin) for name, margin in margins],
                **{n: getattr(self, n).tolist() for n in ("knots", "scales", "ratios", "steps")},
                floor=self.floor,
            )
        }

    def to_onnx(self, outputs: Any, n_classes: int, amounts: list[Any], groups: Any) -> Any:
        def interp(x: Any, knots: np.ndarray, values: np.ndarray) -> Any:
            parts = _segments(knots, values)
            rises = ((x.clip(low, high) - low) * slope for low, high, slope in parts)
            return sum(rises, x.like(values[0]))

        moved = outputs = outputs.astype(np.float64)
        multiples = outputs.like(self.margins).take(0 if groups is None else groups)
        if self.amounts:
            under, over = (
                sum((a * c for a, c in zip(amounts, rest, strict=True)), outputs.like(flat))
                for flat, *rest in self.costs
            )
            ratios = (under / (under + over)).replace((under + over).equals(0), 0.5)
            multiples = multiples + interp(ratios, self.ratios, self.steps)
        if self.moves:
            moved = outputs + multiples * interp(outputs, self.knots, self.scales)
        return moved if self.floor is None else moved.maximum(self.floor)


def cost_ratios(costs: np.ndarray, amounts: np.ndarray | None) -> np.ndarray:
    """(N or 1,): under / (under + over), which is the quantile that is cheapest to predict."""
    under, over = unit_costs(costs, amounts)
    return np.divide(under, under + over, out=np.full(len(under), 0.5), where=under + over > 0)


def _segments(knots: np.ndarray, values: np.ndarray) -> list[list[float]]:
    """The start, the end and the slope of each straight piece."""
    return np.column_stack([knots[:-1], knots[1:], np.diff(values) / np.diff(knots)]).tolist()
