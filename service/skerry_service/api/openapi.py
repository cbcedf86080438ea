"""The OpenAPI document: FastAPI's own, with Skerry's errors, events and keys."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from skerry_schema.errors import ProblemDetails
from skerry_schema.jobs import Event
from skerry_service.api.errors import PROBLEM_JSON

_REFERENCE = "#/components/schemas/{model}"
_PROBLEM = {
    "description": "An error. Its `code` is stable; its `detail` names the cause and the cure.",
    "content": {PROBLEM_JSON: {"schema": {"$ref": _REFERENCE.format(model="ProblemDetails")}}},
}


def complete_document(app: FastAPI) -> None:
    generate = app.openapi
    app.openapi = lambda: app.openapi_schema or _completed(generate())  # type: ignore[method-assign]


def _completed(document: dict[str, Any]) -> dict[str, Any]:
    _, extra = models_json_schema(
        [(ProblemDetails, "serialization"), (Event, "serialization")], ref_template=_REFERENCE
    )
    schemas = extra["$defs"] | document["components"]["schemas"]
    for unused in ("HTTPValidationError", "ValidationError"):
        schemas.pop(unused, None)
    key = {"type": "http", "scheme": "bearer", "description": "Needed if the server has keys."}
    document["components"] = {"schemas": schemas, "securitySchemes": {"key": key}}
    document["security"] = [{"key": []}, {}]
    for path in document["paths"].values():
        for operation in path.values():
            operation["responses"].pop("422", None)
            operation["responses"]["default"] = _PROBLEM
    return document
