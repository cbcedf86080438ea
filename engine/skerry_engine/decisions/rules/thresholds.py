"""A threshold for each class: a row keeps its first choice if the model is sure enough of it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from skerry_engine.decisions.rules.base import Rule, Threshold
from skerry_engine.decisions.rules.sql import Sql
from skerry_engine.kernels.cells import MOST_IN_A_MATRIX
from skerry_schema.selections import ClassThresholds, Sureness

# The threshold that every row passes. An infinite one rules its class out.
ALWAYS: dict[Sureness, float] = {"probability": 0.0, "ratio": 0.0, "saving": -1e30}
_CELLS_AT_ONCE = 500_000
_IN_WORDS: dict[Sureness, str] = {
    "probability": "its probability",
    "ratio": "its probability over the largest of the others",
    "saving": "the action's expected cost less its own",
}


class Choices(NamedTuple):
    """What a rule makes of N rows before its thresholds. Each array is (N,)."""

    first: np.ndarray  # the class with the least expected cost
    action: np.ndarray  # the decision if the model is not sure enough of that
    sureness: dict[Sureness, np.ndarray]


@dataclass(frozen=True)
class ThresholdRule(Rule):
    """The first choice is the class with the least expected cost under pₖ · `weights[g, k]`.

    A row gets it if its sureness is at least `thresholds[g, first]`, and otherwise an action. With
    no action, a class that is ruled out is never the first choice. As in `CostMatrixRule`, there
    is one g, or else one for each group and a last for unseen groups.

    A mistake costs 1, and an action `action_costs`. Only the costs that differ from those are kept:
    `extra[t, u, v]` is added for the true class `true[u]` and the decision `decided[v]`.
    """

    kind = "thresholds"
    stored: ClassVar = {
        name: name
        for name in (
            *("weights", "thresholds", "measure", "action"),
            *("action_costs", "true", "decided", "extra"),
        )
    }

    weights: np.ndarray  # (1 or G + 1, Q)
    thresholds: np.ndarray  # (1 or G + 1, Q)
    measure: Sureness
    action: int | None  # which of the actions it gives, or None for the cheapest for each row
    action_costs: np.ndarray  # (T, n_actions)
    true: np.ndarray  # (U,)
    decided: np.ndarray  # (V,)
    extra: np.ndarray  # (T, U, V)

    @property
    def ruled_out(self) -> np.ndarray:
        return np.isinf(self.thresholds)

    def decide(
        self, outputs: np.ndarray, amounts: np.ndarray | None, groups: np.ndarray | None
    ) -> np.ndarray:
        first, action, sureness = self.choices(outputs, amounts, groups)
        least = self.thresholds[groups if self.grouping and groups is not None else 0, first]
        return np.where(sureness[self.measure] >= least, first, action)

    def choices(
        self, outputs: np.ndarray, amounts: np.ndarray | None, groups: np.ndarray | None
    ) -> Choices:
        """From the same arrays as `decide`, a batch at a time so that none is copied whole."""
        terms = np.ones((len(outputs), 1))
        terms = np.hstack([terms, amounts]) if self.amounts and amounts is not None else terms
        step, parts = max(1, _CELLS_AT_ONCE // outputs.shape[1]), []
        for start in range(0, max(len(outputs), 1), step):
            rows = slice(start, start + step)
            group = groups[rows] if self.grouping and groups is not None else 0
            parts.append(self._choices(outputs[rows], terms[rows], group))
        first, action, *sureness = map(np.concatenate, zip(*parts, strict=True))
        return Choices(first, action, dict(zip(ALWAYS, sureness, strict=True)))

    def _choices(
        self, p: np.ndarray, terms: np.ndarray, group: np.ndarray | int
    ) -> tuple[np.ndarray, ...]:
        """A decision's gain is what it saves against a sure mistake."""
        rows, q = np.arange(len(p)), p.shape[1]
        gains = p * self.weights.astype(p.dtype)[group]
        of_actions = gains.sum(axis=1, dtype=np.float64)[:, None] * (1 - terms @ self.action_costs)
        if self.extra.size:
            named = gains[:, self.true].astype(np.float64)
            gains = np.hstack([gains, of_actions])
            for term, extra in zip(terms.T, self.extra, strict=True):
                gains[:, self.decided] -= term[:, None] * (named @ extra)
            gains, of_actions = gains[:, :q], gains[:, q:]
        if not self.actions:
            first = np.where(self.ruled_out[group], -np.inf, gains).argmax(axis=1)
            return first, first, *np.zeros((len(ALWAYS), len(p)))
        first, others = gains.argmax(axis=1), p.copy()
        action = of_actions.argmax(axis=1) if self.action is None else np.full(len(p), self.action)
        own, others[rows, first] = p[rows, first].astype(np.float64), 0
        saving = gains[rows, first] - of_actions[rows, action]
        return first, q + action, own, own / others.max(axis=1), saving

    def describe(self, n_classes: int, threshold: Threshold | None) -> dict[str, Any]:
        names = [*(self.grouping.names if self.grouping else ()), None]
        action = 0 if len(self.actions) == 1 else self.action
        parts = [
            ClassThresholds(
                group=group,
                weights=weights.tolist(),
                measure=self.measure,
                thresholds=[None if np.isinf(each) else each for each in thresholds.tolist()],
                action=None if action is None else self.actions[action],
            )
            for group, weights, thresholds in zip(names, self.weights, self.thresholds, strict=True)
        ]
        return {"class_thresholds": parts, "cost_matrix": self._as_matrix(n_classes)}

    def _as_matrix(self, n_classes: int) -> list[list[float]] | None:
        """One threshold t on the top probability is the matrix in which the action costs 1 − t."""
        is_one = np.ptp(self.weights) == 0 and (self.thresholds == self.thresholds[0, 0]).all()
        is_plain = len(self.actions) == 1 and not (self.columns or self.extra.size)
        if not (is_one and is_plain and self.measure == "probability"):
            return None
        if n_classes > MOST_IN_A_MATRIX or self.ruled_out.any():
            return None
        action = np.full(n_classes, 1 - self.thresholds[0, 0])
        return np.column_stack([1 - np.eye(n_classes), action]).tolist()

    def to_onnx(self, outputs: Any, n_classes: int, amounts: list[Any], groups: Any) -> Any:
        graph, classes = outputs.graph, np.arange(n_classes)

        def of_group(table: np.ndarray, dtype: Any) -> Any:
            return graph.constant(table, dtype).take([0] if groups is None else groups)

        def at(values: Any, places: Any) -> Any:
            return values.apply("GatherElements", places.expand_dims(1), axis=1).take(0, axis=1)

        weighted = (outputs * of_group(self.weights, outputs.dtype)).astype(np.float64)
        terms = [1.0, *(each.expand_dims(1) for each in amounts)]
        gains = weighted
        if self.actions:
            total = weighted.sum(1, keepdims=True)
            flat, *by_amount = self.action_costs
            costs = sum(
                (t * c for t, c in zip(terms[1:], by_amount, strict=True)), total.like(flat)
            )
            gains = graph.concatenate([weighted, total * (1 - costs)])
        if self.extra.size:
            # Each decision takes its own column of the named costs, or else the last, of zeros.
            places = np.full(n_classes + len(self.actions), len(self.decided))
            places[self.decided] = np.arange(len(self.decided))
            named = weighted.take(self.true, axis=1)
            for term, extra in zip(terms, self.extra, strict=True):
                gains = gains - (named @ np.pad(extra, [(0, 0), (0, 1)]) * term).take(
                    places, axis=1
                )
        if not self.actions:
            return (gains + of_group(np.where(self.ruled_out, -np.inf, 0), np.float64)).argmax(1)
        first, p = gains.take(classes, axis=1).argmax(1), outputs.astype(np.float64)
        action = first * 0 + n_classes + (self.action or 0)
        if self.action is None:
            action = action + gains.take(n_classes + np.arange(len(self.actions)), axis=1).argmax(1)
        sureness = (
            at(gains, first) - at(gains, action) if self.measure == "saving" else at(p, first)
        )
        if self.measure == "ratio":
            others = p.replace(first.expand_dims(1).equals(classes), 0)
            sureness = sureness / others.max(1).take(0, axis=1)
        places = first if groups is None else groups * n_classes + first
        return first.replace(
            sureness < graph.constant(self.thresholds.ravel()).take(places), action
        )

    def to_sql(self, sql: Sql, outputs: list[str], amounts: list[str], group: str | None) -> str:
        def of_group(table: np.ndarray) -> list[str]:
            return [sql.pick(group, list(map(sql.number, each))) for each in table.T.tolist()]

        def less(gain: str, values: list[str], costs: np.ndarray) -> str:
            """`costs` (T, len(values)) are by each value, and then by each amount too."""
            factors = ["", *(f" * {amount}" for amount in amounts)]
            charges = [
                f"{values[u]}{factors[t]} * {sql.number(costs[t, u])}"
                for t, u in np.argwhere(costs)
            ]
            return f"{gain} - ({sql.total(charges)})" if charges else gain

        q, gains = len(outputs), list(outputs)
        places = list(map(str, range(q + len(self.actions))))
        if (self.weights != 1).any():
            gains = sql.let(map("{} * {}".format, outputs, of_group(self.weights)))
        named, (total,) = [gains[k] for k in self.true], sql.let([sql.total(gains)])
        gains += [less(total, [total], costs[:, None]) for costs in self.action_costs.T]
        for v, decided in enumerate(self.decided):
            gains[decided] = less(gains[decided], named, self.extra[:, :, v])
        if not self.actions:
            bars = of_group(np.where(self.ruled_out, ALWAYS["saving"], 0))
            return sql.extreme(sql.let(map("{} + {}".format, gains, bars)), ">=", places)
        gains = sql.let(gains)
        cheapest = sql.extreme(gains[q:], ">=", places[q:])
        first, action = sql.let(
            [
                sql.extreme(gains[:q], ">=", places[:q]),
                cheapest if self.action is None else places[q + self.action],
            ]
        )
        sureness = sql.pick(first, outputs)
        if self.measure == "saving":
            sureness = f"{sql.pick(first, gains)} - {sql.pick(action, gains)}"
        elif self.measure == "ratio":
            others = sql.let(
                f"CASE WHEN {first} = {k} THEN 0 ELSE {p} END" for k, p in enumerate(outputs)
            )
            sureness = f"{sureness} / {sql.extreme(others, '>=', others)}"
        least = sql.pick(first, of_group(self.thresholds))
        return f"CASE WHEN {sureness} >= {least} THEN {first} ELSE {action} END"

    def in_words(self, classes: list[str], threshold: Threshold | None) -> Iterator[str]:
        names, factors = [*classes, *self.actions], ["", *(f" × {each}" for each in self.amounts)]

        def cost(terms: np.ndarray) -> str:
            return " + ".join(f"{c:.6g}{f}" for c, f in zip(terms, factors, strict=True) if c)

        is_weighted = bool((self.weights != 1).any())
        first = "with the least expected cost" if self.extra.size else "that is most probable"
        first += ", once each probability is multiplied by its weight" * is_weighted
        if self.actions:
            chosen = 0 if len(self.actions) == 1 else self.action
            action = "the cheapest action" if chosen is None else repr(self.actions[chosen])
            yield (
                f"Take the class {first}. Decide it if {_IN_WORDS[self.measure]} is at least its "
                f"threshold, and otherwise {action}."
            )
        else:
            yield f"Decide the class {first}."
        if self.extra.size or len(self.actions) > (self.measure != "saving"):
            yield "A mistake costs 1."
            for name, terms in zip(self.actions, self.action_costs.T, strict=True):
                yield f"{name!r} costs {cost(terms) or 0}."
        for u, v in np.argwhere(self.extra.any(axis=0)):
            decided, true = names[self.decided[v]], names[self.true[u]]
            yield f"{decided!r} for a true {true!r} costs a further {cost(self.extra[:, u, v])}."
        for title, *rows in zip(self.group_titles, self.weights, self.thresholds, strict=True):
            lines = []
            for weight, least in zip(*rows, strict=True):
                facts = [f"weight {weight:.6g}"] * is_weighted
                if np.isinf(least):
                    facts.append("never given")
                elif self.actions:
                    facts.append("always" if least == ALWAYS[self.measure] else f"{least:.6g}")
                lines.append(", ".join(facts))
            usual, count = Counter(lines).most_common(1)[0]
            shared = usual if count > 2 else ""
            for name, line in zip(classes, lines, strict=True):
                yield from [f"  {title}{name!r}: {line}"] * (line not in ("", shared))
            if shared:
                yield f"  {title}every {'other ' * (count < len(lines))}class: {shared}"
