"""A kept model on fresh labelled rows: an audit of it, or a new rule for it."""

from pydantic import Field

from skerry_schema.base import Answer, Id, Label, Request
from skerry_schema.notices import Warned
from skerry_schema.selections import LimitVerdict, Selection, SplitReport, Verdict


class AuditRequest(Request):
    dataset: Id
    target: str | None = Field(None, description="The labels' column. Default: as in training.")


class RetuneRequest(AuditRequest):
    selection: Selection | None = Field(None, description="Default: the model's own.")


class ShareChange(Answer):
    name: str = Field(description="A class or an action.")
    before: float
    now: float
    moved: bool


class MixChange(Answer):
    """Shares of the rows, whatever their weights: when the model was kept, and now."""

    shares: list[ShareChange]
    rows_before: int
    p_value: float = Field(description="Fisher's exact test of each share, Bonferroni-corrected.")
    moved: bool = Field(description="Whether `p_value` is below 0.00025.")


class Audit(SplitReport, Warned):
    """A model's figures on fresh labelled rows, and whether its limits hold there."""

    classes: list[Label] | None
    actions: list[str] = Field(default_factory=list)
    limits: list[LimitVerdict]
    verdict: Verdict | None = Field(
        description="The worst of the limits'. Null with no limits, or if one has no verdict and "
        "none is broken."
    )
    unlabelled_rows: int = Field(0, description="Rows with no label, which are not in `rows`.")
    own_rows: int = Field(0, description="Rows that the model was fitted or tuned on.")
    class_mix: MixChange | None = Field(None, description="Of the true classes.")
    decision_mix: MixChange | None = Field(None, description="Of the model's decisions.")
    explanation: str = Field(description="The findings, in words.")
