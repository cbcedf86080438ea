"""Warnings, as sentences for people and as codes and figures for programs."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field, model_validator

from skerry_schema.base import Answer


class Notice(Answer):
    """A warning with its code and its figures."""

    code: str
    detail: str = Field(description="The sentence, as in `warnings`.")
    figures: dict[str, Any] = Field(default_factory=dict)


class Coded(str):
    """A warning's sentence, which carries its code and figures wherever sentences are passed."""

    notice: Notice

    def __new__(cls, code: str, detail: str, **figures: Any) -> Self:
        coded = super().__new__(cls, detail)
        plain = {name: v.item() if hasattr(v, "item") else v for name, v in figures.items()}
        coded.notice = Notice(code=code, detail=detail, figures=plain)
        return coded

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.notice.code, str(self)), self.notice.figures


def notices_of(warnings: Iterable[str]) -> list[Notice]:
    return [each.notice for each in warnings if isinstance(each, Coded)]


def with_codes(warnings: Iterable[str], notices: Iterable[dict[str, Any]]) -> list[str]:
    """Stored sentences, joined again to their stored notices."""
    coded = {n["detail"]: Coded(n["code"], n["detail"], **n["figures"]) for n in notices}
    return [coded.get(each, each) for each in warnings]


class Warned(Answer):
    """An answer with warnings. Given `Coded` sentences, it fills in their notices."""

    warnings: list[str] = Field(default_factory=list)
    notices: list[Notice] = Field(
        default_factory=list,
        description="The warnings with their codes and figures. Those stored by 0.2.0 have none.",
    )

    @model_validator(mode="before")
    @classmethod
    def _with_notices(cls, given: Any) -> Any:
        if isinstance(given, dict) and not given.get("notices"):
            return given | {"notices": notices_of(given.get("warnings") or ())}
        return given

    def warn(self, warnings: Iterable[str]) -> None:
        added = list(warnings)
        self.warnings, self.notices = self.warnings + added, self.notices + notices_of(added)
