"""The arguments of a selection."""

from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

# A number, a column, or {"column": …, "times": …, "plus": …}.
Cost = float | str | Mapping[str, Any]


class SelectionOptions(TypedDict, total=False):
    costs: Mapping[Any, Mapping[Any, Cost]]
    actions: Mapping[str, Cost]
    aim: Mapping[str, Any] | None
    by: str | Mapping[str, Any] | None
    rule_by_group: bool
    priors: Mapping[Any, float] | None
    limits: Sequence[Mapping[str, Any]]
    confidence: float | None
    weights: Mapping[str, float]
    priorities: Sequence[Mapping[str, Any]]
    member: int | None
    ensemble: int
