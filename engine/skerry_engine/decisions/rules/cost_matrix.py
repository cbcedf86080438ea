"""The Bayes rule: a row gets the decision a with the least Σₖ pₖ · cost[k, a]."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from skerry_engine.decisions.rules.base import Rule, Threshold
from skerry_engine.decisions.rules.sql import Sql
from skerry_engine.kernels.bayes_rule import decide_many
from skerry_engine.kernels.cells import CellLayout
from skerry_schema.selections import CostRule


@dataclass(frozen=True)
class CostMatrixRule(Rule):
    """A cell's cost for a row of group g is `costs[g, 0] + Σₜ amountₜ · costs[g, 1 + t]`.

    A rule that does not read the group has one g. One that does has G + 1: the last is for unseen
    groups.
    """

    kind = "cost_matrix"
    stored: ClassVar = {"costs": "costs"}

    costs: np.ndarray  # (1 or G + 1, T, n_cells)

    @classmethod
    def most_probable(cls, n_classes: int) -> "CostMatrixRule":
        return cls(np.ones((1, 1, n_classes * (n_classes - 1))))

    def matrices(self, n_classes: int) -> np.ndarray:
        """(1 or G + 1, T, Q, A)."""
        return CellLayout(n_classes, len(self.actions)).matrices(self.costs.astype(np.float64))

    def decide(
        self, outputs: np.ndarray, amounts: np.ndarray | None, groups: np.ndarray | None
    ) -> np.ndarray:
        return decide_many(outputs, self.costs[None], amounts, groups)[:, 0]

    def describe(self, n_classes: int, threshold: Threshold | None) -> dict[str, Any]:
        """One plain matrix is given as that alone, so that nobody applies a part of a rule."""
        names = [*(self.grouping.names if self.grouping else ()), None]
        parts = [
            CostRule(
                group=group,
                cost_matrix=flat.tolist(),
                by_amount={name: m.tolist() for name, m in zip(self.amounts, rest, strict=True)},
                threshold=threshold(flat) if threshold and not (rest or self.actions) else None,
            )
            for group, (flat, *rest) in zip(names, self.matrices(n_classes), strict=True)
        ]
        if self.columns:
            return {"rules": parts}
        return parts[0].model_dump(include={"cost_matrix", "threshold"})

    def to_onnx(self, outputs: Any, n_classes: int, amounts: list[Any], groups: Any) -> Any:
        if self.costs.shape == (1, 1, 2):
            false_alarm, miss = self.costs[0, 0].tolist()
            odds = outputs.take(1, axis=1) / outputs.take(0, axis=1)
            return (odds > (false_alarm / miss if miss > 0 else np.inf)).astype(np.int64)
        graph, p = outputs.graph, outputs.astype(np.float32)
        terms = graph.concatenate([p, *(p * a.astype(np.float32).expand_dims(1) for a in amounts)])
        matrices = self.matrices(n_classes)
        costs = graph.constant(matrices.reshape(len(matrices), -1, matrices.shape[-1]), np.float32)
        risks = terms.expand_dims(2) * (costs if groups is None else costs.take(groups))
        return risks.sum_in_order(1).apply("ArgMin", axis=1, keepdims=0, dtype=np.int64)

    def to_sql(self, sql: Sql, outputs: list[str], amounts: list[str], group: str | None) -> str:
        if self.costs.shape == (1, 1, 2):
            false_alarm, miss = self.costs[0, 0].tolist()
            odds = sql.number(false_alarm / miss if miss > 0 else np.inf)
            return f"CASE WHEN {outputs[1]} / {outputs[0]} > {odds} THEN 1 ELSE 0 END"
        matrices = self.matrices(len(outputs))
        terms = [*outputs, *(f"{p} * {amount}" for amount in amounts for p in outputs)]
        costs = [
            [sql.pick(group, list(map(sql.number, by_group))) for by_group in of_decision]
            for of_decision in matrices.reshape(len(matrices), len(terms), -1).T.tolist()
        ]
        risks = sql.weighted_sums(terms, costs)
        return sql.extreme(risks, "<=", list(map(str, range(len(risks)))))

    def in_words(self, classes: list[str], threshold: Threshold | None) -> Iterator[str]:
        for title, matrices in zip(self.group_titles, self.matrices(len(classes)), strict=True):
            flat = matrices[0]
            if matrices.shape == (1, 2, 2) and (both := flat[0, 1] + flat[1, 0]) > 0:
                on_score = threshold(flat) if threshold else None
                with np.errstate(divide="ignore"):
                    log_odds = np.log(flat[0, 1]) - np.log(flat[1, 0])
                at = (
                    f"log-odds of {log_odds:.6g}"
                    if on_score is None
                    else f"a score of {on_score:.6g}"
                )
                yield (
                    f"{title}Decide {classes[1]!r} if its probability is above "
                    f"{flat[0, 1] / both:.6g} ({at}), and otherwise {classes[0]!r}."
                )
            elif not (self.actions or self.columns or np.ptp(self.costs)):
                yield "Decide the most probable class."
            else:
                yield f"{title}Decide whichever has the least expected cost:"
                for name, costs in zip([*classes, *self.actions], matrices.T, strict=True):
                    yield f"  {name!r}: {self._expected_cost(classes, costs)}"

    def _expected_cost(self, classes: list[str], costs: np.ndarray) -> str:
        """Of one decision, from its costs (Q, T)."""
        factors = ["", *(f" × {amount}" for amount in self.amounts)]
        terms = (
            f"{cost:.6g}{factor} × P({name!r})"
            for name, own in zip(classes, costs.tolist(), strict=True)
            for cost, factor in zip(own, factors, strict=True)
            if cost
        )
        return " + ".join(terms) or "0"
