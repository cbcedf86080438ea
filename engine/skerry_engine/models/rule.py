"""The decision rule: a row gets the decision a with the least Σₖ pₖ · cost[k, a]."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from skerry_engine.data.grouping import Grouping
from skerry_engine.data.source import magnitudes
from skerry_engine.data.table import Table
from skerry_engine.kernels.bayes_rule import decide_many
from skerry_engine.kernels.cells import CellLayout
from skerry_schema.errors import quoted


@dataclass(frozen=True)
class DecisionRule:
    """Costs, with the names of the actions and the columns that they refer to.

    A cell's cost for a row of group g is `costs[g, 0] + Σₜ amountₜ · costs[g, 1 + t]`. A rule that
    does not read the group has one g. One that does has G + 1: the last is for unseen groups.
    """

    costs: np.ndarray  # (1 or G + 1, T, n_cells)
    actions: list[str] = field(default_factory=list)
    amounts: list[str] = field(default_factory=list)
    grouping: Grouping | None = None

    @property
    def columns(self) -> list[str]:
        """Those that the rule reads beside the probabilities."""
        return [*self.amounts, *([self.grouping.column] if self.grouping else [])]

    def matrices(self, n_classes: int) -> np.ndarray:
        """(1 or G + 1, T, Q, A)."""
        return CellLayout(n_classes, len(self.actions)).matrices(self.costs.astype(np.float64))

    def decide(self, batches: Iterable[np.ndarray], table: Table) -> tuple[np.ndarray, list[str]]:
        """Each row's decision (N,), as an index into the classes and actions; and warnings.

        `batches` are the probabilities (n, Q) of the table's rows, in order.
        """
        amounts = groups = None
        warnings = []
        if self.amounts:
            columns = table.matching(self.amounts)
            amounts = np.column_stack([magnitudes(each, "An amount", None) for each in columns])
        if self.grouping:
            (cells,) = table.matching([self.grouping.column])
            groups = self.grouping.codes(cells)
            if len(unseen := np.flatnonzero(groups == len(self.grouping))):
                values = quoted(cells.values.take(unseen).unique().to_pylist(), most=5)
                warnings.append(
                    f"{len(unseen):,} of the {len(groups):,} rows are in a group of "
                    f"{cells.name!r} that the rule has not seen: {values}. They are decided by the "
                    "mean of the groups' costs, and the limits say nothing about them."
                )
        decisions, rows = np.empty(table.n_rows, np.uint8), slice(0, 0)
        for probabilities in batches:
            rows = slice(rows.stop, rows.stop + len(probabilities))
            own = [None if each is None else each[rows] for each in (amounts, groups)]
            decisions[rows] = decide_many(probabilities, self.costs[None], *own)[:, 0]
        return decisions, warnings


def rule_matrices(rule: DecisionRule | None, n_classes: int) -> np.ndarray:
    """(1 or G + 1, T, Q, A). With no rule the most probable class wins, as if mistakes cost 1."""
    return (1 - np.eye(n_classes))[None, None] if rule is None else rule.matrices(n_classes)
