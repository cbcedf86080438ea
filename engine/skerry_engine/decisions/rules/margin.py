"""A margin on a regression: its prediction, plus some multiple of a usual error there."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from skerry_engine.decisions.rules.base import Rule, Threshold
from skerry_engine.decisions.rules.sql import Sql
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
            parts = _pieces(knots, values)
            rises = ((x.clip(low, high) - low) * slope for low, high, slope, _ in parts)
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

    def to_sql(self, sql: Sql, outputs: list[str], amounts: list[str], group: str | None) -> str:
        def interp(x: str, knots: np.ndarray, values: np.ndarray) -> str:
            first, last = sql.number(values[0]), sql.number(values[-1])
            pieces = (
                "WHEN {x} < {1} THEN {3} + ({x} - {0}) * {2}".format(*map(sql.number, each), x=x)
                for each in _pieces(knots, values)
            )
            start = f"WHEN {x} <= {sql.number(knots[0])} THEN {first}"
            return f"CASE {start} {' '.join(pieces)} ELSE {last} END"

        (moved,), multiple = outputs, sql.pick(group, list(map(sql.number, self.margins)))
        if self.amounts:
            factors = ["", *(f" * {amount}" for amount in amounts)]
            under, over = sql.let(
                sql.total([sql.number(c) + f for c, f in zip(terms, factors, strict=True)])
                for terms in self.costs
            )
            both = f"({under} + {over})"
            (ratio,) = sql.let([f"CASE WHEN {both} > 0 THEN {under} / {both} ELSE 0.5e0 END"])
            multiple += f" + {interp(ratio, self.ratios, self.steps)}"
        if self.moves:
            scale = interp(moved, self.knots, self.scales)
            (moved,) = sql.let([f"{moved} + ({multiple}) * {scale}"])
        if self.floor is None:
            return moved
        floor = sql.number(self.floor)
        return f"CASE WHEN {moved} < {floor} THEN {floor} ELSE {moved} END"

    def in_words(self, classes: list[str], threshold: Threshold | None) -> Iterator[str]:
        def line(knots: np.ndarray, values: np.ndarray) -> str:
            if len(knots) == 1:
                return f"{values[0]:.6g}."
            points = ", ".join(f"{v:.6g} at {k:.6g}" for k, v in zip(knots, values, strict=True))
            return f"{points}; in straight lines between, and level beyond."

        if self.moves:
            step = " + step" * bool(self.amounts)
            for title, margin in zip(self.group_titles, self.margins, strict=True):
                yield f"{title}Add ({margin:.6g}{step}) × scale to the prediction."
            yield f"The scale, by the prediction, is {line(self.knots, self.scales)}"
        if self.amounts:
            factors = ["", *(f" × {amount}" for amount in self.amounts)]
            under, over = (
                " + ".join(f"{c:.6g}{f}" for c, f in zip(terms, factors, strict=True) if c) or "0"
                for terms in self.costs
            )
            yield f"A unit too low costs u = {under}, and a unit too high o = {over}."
            yield f"The step, by u / (u + o), is {line(self.ratios, self.steps)}"
        if self.floor is not None:
            yield f"A prediction below {self.floor:g} becomes {self.floor:g}."


def cost_ratios(costs: np.ndarray, amounts: np.ndarray | None) -> np.ndarray:
    """(N or 1,): under / (under + over), which is the quantile that is cheapest to predict."""
    under, over = unit_costs(costs, amounts)
    return np.divide(under, under + over, out=np.full(len(under), 0.5), where=under + over > 0)


def _pieces(knots: np.ndarray, values: np.ndarray) -> list[list[float]]:
    """The start, the end, the slope and the first value of each straight piece."""
    slopes = np.diff(values) / np.diff(knots)
    return np.column_stack([knots[:-1], knots[1:], slopes, values[:-1]]).tolist()
