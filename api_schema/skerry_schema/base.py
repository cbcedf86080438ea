"""What every request and every answer is built on."""

import json
from typing import Annotated, Any, Generic, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictInt, StrictStr

# A class label keeps the type that it has in the user's table.
Label = StrictBool | StrictInt | Annotated[float, Field(strict=True)] | StrictStr
Id = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Name = Annotated[str, Field(min_length=1, max_length=200, pattern=r"^[^\x00]*$")]
Split = Literal["search", "validation", "test"]
Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Measure = Literal["G", "M", "hypervolume"]
Parameters = dict[str, Any]
Rows = Annotated[list[dict[str, Any]], Field(fail_fast=True)]

FINAL_STATUSES: tuple[Status, ...] = ("succeeded", "failed", "cancelled")

Item = TypeVar("Item")


def text_of(value: object) -> str:
    """A value as JSON writes it, without quotes."""
    if isinstance(value, bool | list | dict):
        return json.dumps(value, default=str)
    return str(value)


class Request(BaseModel):
    """Input: a misspelt field or a NaN is an error, not something to ignore."""

    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, validate_by_name=True, serialize_by_alias=True
    )


class Renaming(Request):
    name: Name | None = Field(description="Null takes the name away.")


class Answer(BaseModel):
    """Output: unknown fields are ignored, so that an old client can read a newer server."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)


class Page(Answer, Generic[Item]):
    items: list[Item]
    total: int
    offset: int
    limit: int


class Estimate(Answer):
    """A figure with its 95% interval. `value` is null where the figure is undefined."""

    value: float | None
    low: float | None
    high: float | None
    covers: Literal["monte_carlo", "rows", "nothing"] = Field(
        description="The error that the interval covers: of the Monte Carlo samples, of the "
        "sampling of rows, or nothing, when the interval is the value itself."
    )
    log10: float | None = Field(
        None, description="For G and δ, which can be below the smallest float. Null at zero."
    )

    @classmethod
    def exact(cls, value: float | None) -> "Estimate":
        return cls(value=value, low=value, high=value, covers="nothing")
