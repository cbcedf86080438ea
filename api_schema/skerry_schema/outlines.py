"""A model for people to read, in its table's own names, units and levels."""

from pydantic import Field

from skerry_schema.base import Answer


class TreeNode(Answer):
    parent: int | None = Field(description="Its place among the nodes. Null for the root.")
    condition: str | None = Field(description="In words: which of its parent's rows come here.")
    column: str | None = Field(description="The one that the condition is on.")
    rows: int | None = Field(description="That it was fitted on. Null if from 0.2.0 or before.")
    means: list[float] | None = Field(description="Those rows' class shares, or their mean target.")
    leaves: int = Field(description="Under it, with siblings that decide alike merged.")
    outcome: str | None = Field(description="For a leaf, in words.")


class Term(Answer):
    term: str = Field(description="In words.")
    column: str | None = Field(description="Null for the constant.")
    coefficients: list[float] = Field(description="One for each of `scores`.")
    note: str = ""


class Outline(Answer):
    """All its text is plain. An ensemble, and a family that is not readable, has only words."""

    text: str = Field(description="All of this, laid out for a terminal.")
    is_cut: bool = Field(False, description="Whether a long model has been cut short.")
    about: str | None = Field(None, description="The model in words, without `nodes` or `terms`.")
    nodes: list[TreeNode] | None = Field(
        None, description="A tree, depth first. Where it is cut, a node has `leaves` but no child."
    )
    outcomes: str | None = Field(None, description="What its leaves give, as `decision`.")
    scores: list[str] | None = Field(None, description="What a linear model's terms add up to.")
    terms: list[Term] | None = Field(None, description="Those that matter most come first.")
    rule: list[str] = Field(default_factory=list, description="Lines, unless the leaves say it.")
