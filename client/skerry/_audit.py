"""A model's figures on fresh labelled rows."""

from typing import Any, Self

from pydantic import PrivateAttr

from skerry._choices import audit_summary
from skerry._errors import warn
from skerry_schema import audits
from skerry_schema.selections import RuleReport


class Audit(audits.Audit):
    """Whether each limit still holds, and whether the mix of classes or decisions has moved."""

    _audited: RuleReport = PrivateAttr()

    @classmethod
    def _of(cls, audited: RuleReport, answer: Any) -> Self:
        audit = cls.model_validate(answer, extra="ignore")
        audit._audited = audited
        warn(audit.warnings)
        return audit

    @property
    def moved(self) -> bool:
        """Whether either mix has moved by more than chance."""
        return any(mix.moved for mix in (self.class_mix, self.decision_mix) if mix)

    def __repr__(self) -> str:
        lacking = "no verdict" if any(not e.is_fact for e in self.limits) else "no limits"
        return f"<Audit of {self.rows:,} rows: {self.verdict or lacking}>"

    def __str__(self) -> str:
        return audit_summary(self, self._audited)

    def _repr_pretty_(self, printer: Any, _cycle: bool) -> None:
        printer.text(str(self))
