"""The FastAPI dependency that looks up the comparison named by the path's `{id}`."""

from typing import Annotated

from fastapi import Depends

from skerry_schema.comparisons import Comparison
from skerry_service.api.dependencies import TheBackend, TheCaller
from skerry_service.comparisons import store


def _comparison(id: str, backend: TheBackend, caller: TheCaller) -> Comparison:
    return store.get(backend, caller, id)


TheComparison = Annotated[Comparison, Depends(_comparison)]
