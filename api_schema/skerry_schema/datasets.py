"""Uploaded tables."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from skerry_schema.base import Answer, Label, Name, Request
from skerry_schema.notices import Warned


class ReadOptions(Request):
    """Settles what a file leaves open. Anything left out is found from the file."""

    encoding: Name | None = Field(None, description="As `utf-8`, `utf-16` or `cp1252`.")
    delimiter: str | None = Field(None, min_length=1, max_length=4)
    decimal: Literal[".", ","] | None = None
    header: int | None = Field(
        None, ge=0, le=10_000, description="The line with the column names, from 1; 0 for none."
    )
    sheet: Name | None = Field(None, description="The sheet of a workbook.")


class Column(Answer):
    name: str
    kind: str = Field(description="An open set: `number`, `category`, `date`, `id`, `text`, …")
    missing: int
    distinct: int
    examples: list[Label] = Field(default_factory=list, description="A few values, as read.")


class DatasetInfo(Warned):
    id: str
    name: str
    rows: int
    columns: list[Column]
    encoding: str | None = Field(
        None, description="What a text file was read as. Null for other formats."
    )
    created_at: datetime


class ExampleInfo(Answer):
    """A built-in table, with the target that it is meant for."""

    name: str
    description: str
    target: str
    task: Literal["classification", "regression"]
