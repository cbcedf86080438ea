"""Charts of a result, the same for the web page, the SDK and the report."""

from typing import Any

from pydantic import Field

from skerry_schema.base import Answer


class Figure(Answer):
    name: str = Field(description="Unique among the figures of a job or a comparison.")
    title: str = Field(description="Plain text. It is not repeated inside `figure`.")
    caption: str = Field(description="Plain text: how to read it, and what was left out.")
    figure: dict[str, Any] = Field(description="Plotly JSON: `data` and `layout`.")
    names: dict[str, str] = Field(
        default_factory=dict, description="The full name for each short form in the figure."
    )
