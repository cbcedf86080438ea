"""The arguments of a selection."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

from pydantic import ValidationError

from skerry._api import plain
from skerry._errors import InvalidInput
from skerry_schema.selections import Selection

# A number, a column, or {"column": …, "times": …, "plus": …}. An action may also be
# {"answer": …, "cost": …}.
Cost = float | str | Mapping[str, Any]


class SelectionOptions(TypedDict, total=False):
    costs: Mapping[Any, Mapping[Any, Cost]]
    under_cost: Cost | None
    over_cost: Cost | None
    actions: Mapping[str, Cost]
    never: Sequence[Any]
    aim: Mapping[str, Any] | None
    by: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] | None
    rule_by_group: bool
    priors: Mapping[Any, float] | None
    limits: Sequence[Mapping[str, Any]]
    confidence: float | None
    weights: Mapping[str, float]
    priorities: Sequence[Mapping[str, Any]]
    member: int | None
    ensemble: int


def selection_of(options: Mapping[str, Any]) -> Selection:
    """The selection that a server would read from these arguments."""
    try:
        return Selection.model_validate(json.loads(json.dumps(plain(options), default=str)))
    except ValidationError as error:
        first = error.errors()[0]
        field = ".".join(map(str, first["loc"]))
        detail = f"{field}: {first['msg'].removeprefix('Value error, ')}."
        raise InvalidInput("invalid_request", detail, field) from None
