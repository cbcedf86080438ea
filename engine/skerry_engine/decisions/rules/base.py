"""What every kind of decision rule defines."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from skerry_engine.data.columns import ColumnReader, magnitudes
from skerry_engine.data.grouping import Groups
from skerry_engine.decisions.rules.sql import Sql
from skerry_schema.errors import quoted
from skerry_schema.notices import Coded

# Turns a cost matrix (2, 2) into the threshold on a model's one score, if it has one.
Threshold = Callable[[np.ndarray], float | None]


@dataclass(frozen=True, kw_only=True)
class Rule(ABC):
    """Turns a model's outputs into decisions: indices into the classes, and then the `actions`.

    A regression's outputs are (N,), it has no classes, and its decisions are numbers.
    """

    kind: ClassVar[str]  # its name in a model file
    stored: ClassVar[dict[str, str]]  # the keys of its own fields there

    actions: list[str] = field(default_factory=list)
    amounts: list[str] = field(default_factory=list)  # the columns of numbers that it reads
    grouping: Groups | None = None  # if it reads each row's group

    @abstractmethod
    def decide(
        self, outputs: np.ndarray, amounts: np.ndarray | None, groups: np.ndarray | None
    ) -> np.ndarray:
        """(N,), from the outputs (N, Q), the amounts (N, T − 1) and the groups' codes (N,)."""

    @abstractmethod
    def describe(self, n_classes: int, threshold: Threshold | None) -> dict[str, Any]:
        """The fields of a `RuleReport` that state the rule."""

    @abstractmethod
    def to_onnx(self, outputs: Any, n_classes: int, amounts: list[Any], groups: Any) -> Any:
        """`decide` on the `Tensor`s of an ONNX graph, by the same arithmetic."""

    @abstractmethod
    def to_sql(self, sql: Sql, outputs: list[str], amounts: list[str], group: str | None) -> str:
        """`decide` as an SQL expression, from names for the row's outputs, amounts and group."""

    @abstractmethod
    def in_words(self, classes: list[str], threshold: Threshold | None) -> Iterator[str]:
        """Lines from which a person could apply it. A regression has no `classes`."""

    @property
    def columns(self) -> list[str]:
        """The columns that it reads beside the outputs."""
        return [*self.amounts, *(self.grouping.columns if self.grouping else [])]

    @property
    def group_titles(self) -> list[str]:
        """(1 or G + 1,): how each group's line starts, in `in_words`."""
        if self.grouping is None:
            return [""]
        names = [*map(repr, self.grouping.names), "anything else"]
        return [f"Where {', '.join(self.grouping.columns)} is {name}: " for name in names]

    def decide_rows(
        self, batches: Iterable[np.ndarray], columns: ColumnReader
    ) -> tuple[np.ndarray, list[str]]:
        """The decisions (N,) and warnings, from the outputs (n, Q) of consecutive rows."""
        amounts = groups = None
        warnings: list[str] = []
        if self.amounts:
            read = [magnitudes(columns(name, ""), "An amount", None) for name in self.amounts]
            amounts = np.column_stack(read)
        if self.grouping:
            groups = self.grouping.codes(columns)
            if len(unseen := np.flatnonzero(groups == len(self.grouping))):
                detail = (
                    f"{len(unseen):,} of the {len(groups):,} rows are in a group of "
                    f"{quoted(self.grouping.columns)} that the rule has not seen: "
                    f"{self.grouping.values_in(columns, unseen)}. They are decided by the mean of "
                    "the groups' rules, and the limits say nothing about them."
                )
                warnings.append(Coded("unseen_group", detail, rows=len(unseen)))
        decisions, rows = [], slice(0, 0)
        for outputs in batches:
            rows = slice(rows.stop, rows.stop + len(outputs))
            decisions.append(
                self.decide(outputs, *(a if a is None else a[rows] for a in (amounts, groups)))
            )
        return np.concatenate(decisions), warnings
