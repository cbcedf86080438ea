"""Headers and OpenAPI entries of answers that a route sends as bytes."""

from typing import Any

JSON = {"Content-Type": "application/json"}
HTML = {"Content-Type": "text/html; charset=utf-8"}


def attachment(filename: str, media_type: str) -> dict[str, str]:
    """`filename` must be Skerry's own, as an id is, and never a user's text."""
    charset = "; charset=utf-8" if media_type.startswith("text/") else ""
    return {
        "Content-Type": media_type + charset,
        "Content-Disposition": f'attachment; filename="{filename}"',
    }


def file_answer(*media_types: str) -> dict[int | str, dict[str, Any]]:
    schema = {"type": "string", "format": "binary"}
    return {200: {"content": {media_type: {"schema": schema} for media_type in media_types}}}
