"""Headers and OpenAPI entries of answers that are not JSON."""

from typing import Any


def attachment(filename: str) -> dict[str, str]:
    """`filename` must be Skerry's own, as an id is, and never a user's text."""
    return {"Content-Disposition": f'attachment; filename="{filename}"'}


def file_answer(*media_types: str) -> dict[int | str, dict[str, Any]]:
    schema = {"type": "string", "format": "binary"}
    return {200: {"content": {media_type: {"schema": schema} for media_type in media_types}}}
