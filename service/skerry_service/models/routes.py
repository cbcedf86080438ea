"""Routes of selections and models."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from skerry_schema.audits import Audit, AuditRequest, RetuneRequest
from skerry_schema.base import Id, Page, Renaming
from skerry_schema.outlines import Outline
from skerry_schema.predictions import PredictionRequest, Predictions
from skerry_schema.selections import ModelInfo, Selection
from skerry_service.api import examples
from skerry_service.api.bodies import JsonRoute
from skerry_service.api.bulk import bulk_turn, in_turns
from skerry_service.api.dependencies import (
    ComparisonId,
    JobId,
    ModelId,
    TheBackend,
    TheCaller,
    ThePaging,
)
from skerry_service.api.downloads import JSON, attachment, file_answer
from skerry_service.api.heavy import TheHeavy
from skerry_service.api.streaming import stream_json
from skerry_service.comparisons.dependencies import ComparedDataset
from skerry_service.datasets import store as datasets
from skerry_service.models import predicting, store, work
from skerry_service.models.making import TheMaker

router = APIRouter(prefix="/v1", tags=["models"], route_class=JsonRoute)
prediction_router = APIRouter(prefix="/v1", tags=["models"], route_class=JsonRoute)

MODEL_FILE = "application/octet-stream"
# By format: the file's suffix, its media type, and what writes it.
_EXPORTS: dict[str, tuple[str, str, Callable[..., str | bytes]]] = {
    "onnx": ("onnx", MODEL_FILE, work.export_onnx),
    "text": ("txt", "text/plain", work.export_text),
    "sql": ("sql", "text/plain", work.export_sql),
    "json": ("json", "application/json", work.export_json),
}
_FILES = file_answer(MODEL_FILE, "text/plain")
_FILES[200]["model"] = Outline

_SELECTION: dict[str, Any] = {
    "status_code": 201,
    "response_model": ModelInfo,
    "responses": {200: {"model": ModelInfo, "description": "A preview"}},
}

IsPreview = Annotated[bool, Query(description="Store nothing; give no test figures.")]


@router.post("/jobs/{id}/selections", **_SELECTION)
async def select_from_job(
    job: JobId,
    selection: Annotated[Selection, examples.SELECTION],
    maker: TheMaker,
    preview: IsPreview = False,
) -> Response | ModelInfo:
    """Choose an operating point, and store it as a model."""
    return await maker.select(work.Fronts(job=job), selection, preview)


@router.post("/comparisons/{id}/selections", **_SELECTION)
async def select_from_comparison(
    comparison: ComparisonId,
    selection: Annotated[Selection, examples.SELECTION],
    maker: TheMaker,
    dataset: ComparedDataset = None,
    preview: IsPreview = False,
) -> Response | ModelInfo:
    """Choose the best operating point that any of the compared families has."""
    fronts = work.Fronts(comparison=comparison, dataset=dataset)
    return await maker.select(fronts, selection, preview)


@router.get("/models", response_model=Page[ModelInfo])
def list_models(
    backend: TheBackend, caller: TheCaller, paging: ThePaging, job: Id | None = None
) -> Response:
    return stream_json(store.page(backend, caller, paging, job))


@router.get("/models/{id}")
def get_model(id: str, backend: TheBackend, caller: TheCaller) -> ModelInfo:
    return store.get(backend, caller, id)


@router.patch("/models/{id}")
def rename_model(
    id: str,
    renaming: Annotated[Renaming, examples.RENAMING],
    backend: TheBackend,
    caller: TheCaller,
) -> ModelInfo:
    store.rename(backend, caller, id, renaming.name)
    return store.get(backend, caller, id)


@router.delete("/models/{id}", status_code=204)
def delete_model(id: str, backend: TheBackend, caller: TheCaller) -> None:
    store.delete(backend, caller, id)


@router.get("/models/{id}/file", response_class=Response, responses=_FILES)
async def download_model(
    model: ModelId,
    backend: TheBackend,
    caller: TheCaller,
    heavy: TheHeavy,
    format: Literal["skerry", "onnx", "sql", "text", "json"] = "skerry",
) -> Response:
    """The model as one file that needs no server: for `skerry.load`, for ONNX Runtime, as an SQL
    expression, in words, or as the whole of its `outline`."""
    if format in _EXPORTS:
        suffix, media_type, export = _EXPORTS[format]
        return await heavy.respond(attachment(f"{model}.{suffix}", media_type), export, model)
    file = await run_in_threadpool(store.read_file, backend, caller, model)
    return Response(file, headers=attachment(f"{model}.skerry", MODEL_FILE))


@router.post("/models/{id}/audit", response_model=Audit)
async def audit_model(
    model: ModelId, request: Annotated[AuditRequest, examples.AUDIT], heavy: TheHeavy
) -> Response:
    """The model's figures on fresh labelled rows, and whether each limit holds there."""
    return await heavy.respond(JSON, work.audit_model, model, request)


@router.post("/models/{id}/retune", status_code=201)
async def retune_model(
    model: ModelId, request: Annotated[RetuneRequest, examples.RETUNING], maker: TheMaker
) -> ModelInfo:
    """A new model: the same fit, with its calibration and its rule set afresh on these rows."""
    return await maker.keep(work.retuned_model, model, request)


@prediction_router.post("/models/{id}/predict", response_model=Predictions)
async def predict(
    id: str, asked: Annotated[PredictionRequest, examples.PREDICTION], request: Request
) -> Response:
    """Predict rows, or a stored data set. Columns are matched by name."""
    backend, caller, rows = request.app.state.backend, request.state.caller, request.state.rows
    for row in asked.rows or ():  # under a name written with escapes
        rows.add(row)
    shape = rows.count, len(rows.values)
    if asked.dataset is not None:
        shape = await run_in_threadpool(datasets.shape, backend, caller, asked.dataset)
    answer = partial(predicting.answer, backend, caller, id, asked, rows)
    if predicting.is_small(*shape):
        return Response(await run_in_threadpool(lambda: b"".join(answer())), headers=JSON)
    async with bulk_turn(request):
        parts = await run_in_threadpool(answer)
    return StreamingResponse(in_turns(request, parts), headers=JSON)
