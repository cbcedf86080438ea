"""Routes of data sets."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from skerry_engine.data.examples import EXAMPLES, example_table
from skerry_schema.base import Name, Page
from skerry_schema.datasets import DatasetInfo, ExampleInfo, ReadOptions
from skerry_service.api.bulk import IN_TURN
from skerry_service.api.dependencies import TheBackend, TheCaller, TheCreation, ThePaging
from skerry_service.api.streaming import stream_json
from skerry_service.config.enforcement import require_shape
from skerry_service.datasets import spooling, store
from skerry_service.storage.idempotency import Draft
from skerry_service.tables import read_table

router = APIRouter(prefix="/v1", tags=["data sets"])

_FILE = {"type": "string", "format": "binary"}
_UPLOAD_BODY = {
    "required": True,
    "content": {
        "application/octet-stream": {"schema": _FILE, "example": "width,kind\n1.4,a\n4.7,b\n"},
        "multipart/form-data": {
            "schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}
        },
    },
}


class UploadOptions(ReadOptions):
    name: Name | None = Field(None, description="Default: the name of the form's file.")


@router.post("/datasets", status_code=201, openapi_extra={"requestBody": _UPLOAD_BODY})
async def upload_dataset(
    request: Request,
    options: Annotated[UploadOptions, Query()],
    backend: TheBackend,
    creation: TheCreation,
) -> DatasetInfo:
    """Store a table, sent as the body or as a form's file. The answer shows how it was read."""

    def draft(upload: spooling.SpooledFile) -> Draft:
        table, warnings = read_table(upload.path, options, backend.settings)
        name = options.name or upload.filename or "table"
        return store.draft(creation.caller, name, table, warnings)

    def create(upload: spooling.SpooledFile) -> DatasetInfo:
        id = creation.once(upload.digest(), lambda: draft(upload))
        return store.get(backend, creation.caller, id)

    async with spooling.spool(request) as upload:
        return await to_thread.run_sync(create, upload, limiter=request.app.state.table_readers)


@router.get("/datasets", response_model=Page[DatasetInfo])
def list_datasets(backend: TheBackend, caller: TheCaller, paging: ThePaging) -> Response:
    return stream_json(store.page(backend, caller, paging))


@router.get("/datasets/{id}")
def get_dataset(id: str, backend: TheBackend, caller: TheCaller) -> DatasetInfo:
    return store.get(backend, caller, id)


@router.delete("/datasets/{id}", status_code=204)
def delete_dataset(id: str, backend: TheBackend, caller: TheCaller) -> None:
    """Refused while a job uses the data set."""
    store.delete(backend, caller, id)


@router.get("/examples")
def list_examples() -> list[ExampleInfo]:
    return list(EXAMPLES.values())


@router.post("/examples/{name}", status_code=201, dependencies=IN_TURN)
def load_example(
    name: str,
    backend: TheBackend,
    creation: TheCreation,
    rows: Annotated[int | None, Query(ge=1)] = None,
    seed: Annotated[int, Query(ge=0, lt=2**32)] = 0,
) -> DatasetInfo:
    """Store a built-in table as a data set."""

    def draft() -> Draft:
        table = example_table(name, rows, seed)
        require_shape(backend.settings, table.n_rows, len(table.columns))
        return store.draft(creation.caller, name, table, [])

    return store.get(backend, creation.caller, creation.once("", draft))
