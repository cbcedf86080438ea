"""Choosing an operating point, and the model that comes of it."""

from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from skerry_schema.base import Answer, Estimate, Id, Label, Parameters, Request, Rows, Split
from skerry_schema.specs import Magnitude, Priority

Method = Literal[
    "min_cost",
    "farthest",
    "weighted_sum",
    "weighted_product",
    "lexicographic",
    "most_dominating",
    "knee",
    "best_validation",
    "member",
]


class Limit(Request):
    """A bound on one mistake's rate, on a class's total error, or on a named objective."""

    true: Label | None = None
    predicted: Label | None = None
    objective: str | None = None
    label: Label | None = Field(None, alias="class")
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _bounds_one_thing(self) -> Self:
        if (self.true is None) == (self.objective is None):
            raise ValueError("a limit names either `true` or `objective`")
        if self.predicted is not None and self.true is None:
            raise ValueError("`predicted` goes with `true`")
        if self.label is not None and self.objective is None:
            raise ValueError("`class` goes with `objective`")
        if self.min is None and self.max is None:
            raise ValueError("a limit needs `min` or `max`")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self


class Selection(Request):
    method: Method | None = Field(
        None, description="Default: the method whose arguments are given, or else `farthest`."
    )
    costs: dict[str, dict[str, Magnitude]] = Field(
        default_factory=dict, description="`costs[true][predicted]`; mistakes not named cost 1."
    )
    priors: dict[str, Magnitude] | None = Field(None, description="Class shares expected in use.")
    limits: list[Limit] = Field(default_factory=list, max_length=200)
    confidence: Annotated[float, Field(ge=0.5, lt=1)] | None = Field(
        0.95, description="Limits on rates must hold at this confidence; null for plain estimates."
    )
    weights: dict[str, Magnitude] = Field(default_factory=dict, description="By objective.")
    priorities: list[Priority] = Field(default_factory=list, max_length=200)
    member: int | None = Field(None, ge=0)
    ensemble: int = Field(1, ge=1, le=100, description="For `best_validation`.")


class SplitReport(Answer):
    """How a model does on one split. Matrices have the true class in rows."""

    rows: int
    objectives: dict[str, Estimate]
    confusion: list[list[int]] | None = None
    rates: list[list[Estimate]] | None = None
    error_rate: Estimate | None = None
    cost: Estimate | None = Field(None, description="Expected cost of a row, under `min_cost`.")


class LimitReport(Answer):
    limit: Limit
    value: float | None = Field(description="On the search rows.")
    bound: float | None = Field(description="The figure that was held to the limit.")
    met: bool


class Choice(Answer):
    """An operating point. A preview is this, with no test figures."""

    selection: Selection
    family: str
    classes: list[Label] | None
    member: int | None = Field(description="Null for a point that is not on the stored front.")
    ensemble: list[int] | None = Field(None, description="The members that are averaged.")
    parameters: Parameters
    features: list[str] = Field(description="The columns that a prediction needs.")
    cost_matrix: list[list[float]] | None = Field(
        None, description="Predict the j with the least Σₖ pₖ · cost_matrix[k][j]."
    )
    threshold: float | None = Field(None, description="For `scores` with a single column.")
    estimates: dict[Split, SplitReport]
    limits: list[LimitReport] = Field(default_factory=list)
    explanation: str = Field(description="How the point was chosen.")
    warnings: list[str] = Field(default_factory=list)


class ModelInfo(Choice):
    id: str | None = Field(description="Null for a preview.")
    name: str | None = None
    job: str
    comparison: str | None = Field(None, description="The one that it was chosen from, if any.")
    created_at: datetime | None = None


class PredictionRequest(Request):
    dataset: Id | None = None
    rows: Rows | None = None
    probabilities: bool = False

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.dataset is None) == (self.rows is None):
            raise ValueError("give either `dataset` or `rows`")
        return self


class Predictions(Answer):
    predictions: list[Label]
    probabilities: list[list[float]] | None = Field(None, description="In the order of `classes`.")
    classes: list[Label] | None = None
