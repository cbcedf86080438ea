"""Rows to predict, and their answers."""

from typing import Self

from pydantic import Field, model_validator

from skerry_schema.base import Id, Label, Request, Rows
from skerry_schema.notices import Warned


class PredictionRequest(Request):
    dataset: Id | None = None
    rows: Rows | None = None
    probabilities: bool = False

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.dataset is None) == (self.rows is None):
            raise ValueError("give either `dataset` or `rows`")
        return self


class Predictions(Warned):
    predictions: list[Label] = Field(description="A class, an action or a number for each row.")
    probabilities: list[list[float]] | None = Field(None, description="In the order of `classes`.")
    classes: list[Label] | None = None
