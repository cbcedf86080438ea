"""Results go to standard output; progress, warnings and errors to standard error."""

import json
import sys
from typing import Any

FAILED, MISTAKE, LIMITS_UNMET, NO_ACCESS, MOVED = 1, 2, 3, 4, 5
# The server words its cure for HTTP. This says the same for the command line.
HINTS = {"unauthorized": "The command line takes the key from SKERRY_API_KEY."}


def print_result(result: Any, as_json: bool) -> None:
    print(_json(result) if as_json else result)


def print_note(text: object) -> None:
    from skerry._text import printable

    print(printable(text), file=sys.stderr)


def print_warning(text: object) -> None:
    print_note(f"Warning: {text}")


def print_error(error: Exception, as_json: bool) -> None:
    from skerry_schema.errors import Refusal

    if isinstance(error, OSError) and error.strerror:
        detail = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
        error = Refusal("invalid_value", detail)
    print_note(f"Error: {error}")
    if hint := HINTS.get(getattr(error, "code", "")):
        print_note(hint)
    if as_json:
        fields = ("code", "detail", "field", "context")
        print(_json({"error": {name: getattr(error, name, None) for name in fields}}))


def with_cure(error: Exception) -> Exception:
    """A failed import as an error that says what to install. Any other is unchanged."""
    from skerry._packages import missing_package

    return missing_package("This command", error) or error


def exit_code_for(error: Exception) -> int | None:
    """None for a bug, which keeps its traceback."""
    import skerry
    from skerry_schema.errors import Refusal

    codes = {
        skerry.LimitsUnmet: LIMITS_UNMET,
        skerry.InvalidInput: MISTAKE,
        skerry.Unreachable: NO_ACCESS,
        skerry.AccessDenied: NO_ACCESS,
        skerry.SkerryError: FAILED,
        Refusal: MISTAKE,
        OSError: MISTAKE,
    }
    return next((code for kind, code in codes.items() if isinstance(error, kind)), None)


def _json(value: Any) -> str:
    from pydantic_core import to_jsonable_python

    return json.dumps(to_jsonable_python(value, by_alias=True), indent=2)
