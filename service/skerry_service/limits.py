"""Refusing what is past one of the server's limits, by name."""

from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits


def past_limit(
    limits: Limits, name: str, what: str, cure: str, code: str = "limit_exceeded"
) -> Refusal:
    most = getattr(limits, name)
    detail = f"{what}, past this server's limit of {most:,} (SKERRY_{name.upper()}). {cure}"
    return Refusal(code, detail, context={"limit": name, "max": most})


def require_shape(limits: Limits, rows: int, columns: int) -> None:
    for unit, count in (("rows", rows), ("columns", columns), ("cells", rows * columns)):
        if count > getattr(limits, f"max_{unit}"):
            raise past_limit(limits, f"max_{unit}", f"These are {count:,} {unit}", "Use fewer.")
