"""Error codes, and the one exception that carries them from any layer to the user."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any

from pydantic import Field, computed_field

from skerry_schema.base import Answer
from skerry_schema.plain import plain

# The codes are public: add to them, never rename one.
STATUS_OF_CODE = {
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "method_not_allowed": 405,
    "not_ready": 409,
    "in_use": 409,
    "too_large": 413,
    "invalid_request": 422,
    "idempotency_mismatch": 422,
    "unreadable_table": 422,
    "empty_table": 422,
    "unknown_column": 422,
    "unknown_class": 422,
    "unknown_family": 422,
    "unknown_objective": 422,
    "unsuitable_target": 422,
    "too_few_classes": 422,
    "class_too_small": 422,
    "no_features": 422,
    "invalid_value": 422,
    "invalid_probabilities": 422,
    "unsupported_combination": 422,
    "limit_exceeded": 422,
    "not_comparable": 422,
    "limits_unmet": 422,
    "unreadable_model": 422,
    "queue_full": 429,
    "busy": 429,
    "search_failed": 500,
    "internal_error": 500,
    "unavailable": 503,
    "storage_full": 507,
}


class ProblemDetails(Answer):
    """An error, after RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    code: str = Field(description="Stable, for programs.")
    detail: str = Field(description="The cause and the cure, for people.")
    field: str | None = Field(None, description="The request's field at fault, as `data.target`.")
    context: dict[str, Any] = Field(default_factory=dict, description="Figures behind the error.")

    @computed_field  # type: ignore[prop-decorator]
    @property
    def plain(self) -> str:
        """`detail` without the API's names, as the page shows it."""
        return plain(self.detail)


class Refusal(Exception):
    """Something that Skerry will not do, with the reason in the user's terms."""

    def __init__(
        self,
        code: str,
        detail: str,
        field: str | None = None,
        context: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(code, detail, field, context)
        self.code, self.detail, self.field, self.context = code, detail, field, context or {}
        self.status = STATUS_OF_CODE[code]

    def __str__(self) -> str:
        return self.detail

    def problem(self) -> ProblemDetails:
        return ProblemDetails(
            title=self.code.replace("_", " ").capitalize(),
            status=self.status,
            code=self.code,
            detail=self.detail,
            field=self.field,
            context=self.context,
        )


def quoted(names: Iterable[object], most: int = 12) -> str:
    """Names for a message: quoted, and cut short when there are many."""
    shown = [repr(name) for name in names]
    more = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + more


def suggestion(given: str, known: Iterable[str]) -> str:
    """The sentence that follows an unknown name: its near matches, or else the choices."""
    known = list(known)
    close = get_close_matches(given.casefold(), [name.casefold() for name in known])
    near = [name for name in known if name.casefold() in close]
    return f"Did you mean {quoted(near)}?" if near else f"Choose from {quoted(known)}."


def choices(given: str, known: Iterable[str]) -> str:
    """As `suggestion`, for a list that is short enough to give in full beside the near matches."""
    known = list(known)
    near = suggestion(given, known)
    listed = f"Choose from {quoted(known, most=30)}."
    return listed if near.startswith("Choose") else f"{near} {listed}"
