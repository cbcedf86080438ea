"""Warnings, as sentences for people and as codes and figures for programs."""

from collections.abc import Iterable
from typing import Any, Self

from pydantic import Field, computed_field, model_validator

from skerry_schema.base import Answer
from skerry_schema.plain import plain


class Notice(Answer):
    """A warning with its code and its figures."""

    code: str
    detail: str = Field(description="The sentence, as in `warnings`.")
    figures: dict[str, Any] = Field(default_factory=dict)

    @computed_field  # type: ignore[prop-decorator]
    @property
    def plain(self) -> str:
        """`detail` without the API's names, as the page and the reports show it."""
        return plain(self.detail)


class Coded(str):
    """A warning's sentence, which carries its code and figures wherever sentences are passed."""

    notice: Notice

    def __new__(cls, code: str, detail: str, /, **figures: Any) -> Self:
        coded = super().__new__(cls, detail)
        plain = {name: v.item() if hasattr(v, "item") else v for name, v in figures.items()}
        coded.notice = Notice(code=code, detail=detail, figures=plain)
        return coded

    def __getnewargs_ex__(self) -> tuple[tuple[str, str], dict[str, Any]]:
        return (self.notice.code, str(self)), self.notice.figures


def notices_of(warnings: Iterable[str]) -> list[Notice]:
    return [each.notice for each in warnings if isinstance(each, Coded)]


def prefixed(prefix: str, message: str, **figures: Any) -> str:
    """The message after a prefix. A warning keeps its code, and gains these figures."""
    if not isinstance(message, Coded):
        return prefix + message
    return Coded(message.notice.code, prefix + message, **message.notice.figures | figures)


def dump_warnings(warnings: Iterable[str]) -> list[Any]:
    """Warnings as they are stored: each a notice, or a sentence if its release gave it no code."""
    return [
        each.notice.model_dump(exclude={"plain"}) if isinstance(each, Coded) else each
        for each in warnings
    ]


def load_warnings(stored: Iterable[Any]) -> list[str]:
    return [
        each if isinstance(each, str) else Coded(each["code"], each["detail"], **each["figures"])
        for each in stored
    ]


class Warned(Answer):
    """An answer with warnings. They are `Coded` wherever it has their notices."""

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

    @model_validator(mode="after")
    def _with_codes(self) -> Self:
        coded = {n.detail: Coded(n.code, n.detail, **n.figures) for n in self.notices}
        self.warnings[:] = [coded.get(each, each) for each in self.warnings]
        return self

    def warn(self, warnings: Iterable[str]) -> None:
        added = list(warnings)
        self.warnings, self.notices = self.warnings + added, self.notices + notices_of(added)
