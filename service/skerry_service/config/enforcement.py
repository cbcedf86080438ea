"""Errors for requests that exceed one of the server's size limits."""

from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits


def limit_error(
    limits: Limits, name: str, what: str, cure: str, code: str = "limit_exceeded"
) -> Refusal:
    """The error for the setting `name`: `what` says what was found, and `cure` what to do."""
    most = getattr(limits, name)
    detail = f"{what}, past this server's limit of {most:,} (SKERRY_{name.upper()}). {cure}"
    return Refusal(code, detail, context={"limit": name, "max": most})


def require_shape(limits: Limits, rows: int, columns: int) -> None:
    for unit, count in (("rows", rows), ("columns", columns), ("cells", rows * columns)):
        if count > getattr(limits, f"max_{unit}"):
            raise limit_error(limits, f"max_{unit}", f"These are {count:,} {unit}", "Use fewer.")
