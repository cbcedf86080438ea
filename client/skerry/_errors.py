"""What the SDK raises and warns of."""

import inspect
import warnings
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Self

from skerry._text import printable
from skerry_schema.errors import ProblemDetails, Refusal


class SkerryError(Exception):
    """The root of the SDK's exceptions. `code` is for programs and `detail` for people."""

    def __init__(
        self,
        code: str,
        detail: str,
        field: str | None = None,
        context: dict[str, Any] | None = None,
    ) -> None:
        super().__init__(code, detail, field, context)
        self.code, self.detail, self.field, self.context = code, detail, field, context or {}

    def __str__(self) -> str:
        return printable(self.detail)

    @classmethod
    def _from_problem(cls, problem: ProblemDetails) -> Self:
        return cls(problem.code, problem.detail, problem.field, problem.context)


class InvalidInput(SkerryError, ValueError):
    """The request or its table was refused, and sending it again would change nothing."""


class NotFound(InvalidInput):
    """Nothing has that id, or it belongs to another key."""


class LimitsUnmet(InvalidInput):
    """No operating point meets the limits. `context` holds the nearest that can be had."""


class AccessDenied(SkerryError):
    """The API key is missing or wrong."""


class JobFailed(SkerryError):
    """The job or comparison that was waited for ended as `failed`."""


class ServerError(SkerryError):
    """The server could not do what was asked, through no fault of the request."""


class Unreachable(ServerError):
    """No Skerry server answers at the address."""


class TimedOut(SkerryError, TimeoutError):
    """An answer or a job took longer than allowed. A job goes on at the server."""


class MissingPackage(SkerryError, ImportError):
    """The call needs a package that is not installed. The message says how to get it."""


class SkerryWarning(UserWarning):
    """Something about a table or a result that the server thinks you should know."""


def error_for(problem: ProblemDetails) -> SkerryError:
    kind: type[SkerryError] = InvalidInput
    if problem.code == "limits_unmet":
        kind = LimitsUnmet
    elif problem.status == 404:
        kind = NotFound
    elif problem.status in (401, 403):
        kind = AccessDenied
    elif problem.status == 429 or problem.status >= 500:
        kind = ServerError
    return kind._from_problem(problem)


@contextmanager
def as_sdk_errors() -> Iterator[None]:
    """For calls to the engine in this process, so that they raise what a server's answer would."""
    try:
        yield
    except Refusal as refusal:
        raise error_for(refusal.problem()) from None


def warn(messages: Iterable[str], known: Container[str] = ()) -> None:
    """Issues each new message once, at the line of the user's code that called the SDK."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    for message in dict.fromkeys(each for each in messages if each not in known):
        warnings.warn(printable(message), SkerryWarning, stacklevel=level)
