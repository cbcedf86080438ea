"""Routes of selections and models."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Response

from skerry_engine.auditing.audit import audit
from skerry_engine.auditing.retune import retune
from skerry_engine.data.table import Table
from skerry_engine.models.predictor import Predictor
from skerry_engine.selection import select, select_among
from skerry_schema.audits import Audit, AuditRequest, RetuneRequest
from skerry_schema.base import Id, Page, Renaming
from skerry_schema.selections import Choice, ModelInfo, PredictionRequest, Predictions, Selection
from skerry_service.api import examples
from skerry_service.api.bodies import JsonRoute
from skerry_service.api.dependencies import TheBackend, TheCaller, TheCreation, ThePaging
from skerry_service.api.downloads import attachment, file_answer
from skerry_service.api.streaming import in_pieces, stream_json
from skerry_service.comparisons.dependencies import TheComparedOutcomes
from skerry_service.config.enforcement import limit_error, require_shape
from skerry_service.datasets.store import load_table
from skerry_service.jobs.dependencies import TheOutcome
from skerry_service.models import store
from skerry_service.models.dependencies import KeptModel, TheModel
from skerry_service.storage.idempotency import Draft

router = APIRouter(prefix="/v1", tags=["models"], route_class=JsonRoute)

MODEL_FILE = "application/octet-stream"

_PREVIEW: dict[int | str, dict[str, Any]] = {200: {"model": ModelInfo, "description": "A preview"}}


@dataclass
class SelectionHandler:
    """Answers a selection request with a stored model, or with a preview."""

    backend: TheBackend
    creation: TheCreation
    response: Response
    preview: Annotated[bool, Query(description="Store nothing; give no test figures.")] = False

    def answer(
        self,
        selection: Selection,
        choose: Callable[[], tuple[str, Choice, Predictor | None]],
        comparison: str | None = None,
    ) -> ModelInfo:
        if self.preview:
            job, choice, _ = choose()
            self.response.status_code = 200
            return ModelInfo(**dict(choice), id=None, job=job, comparison=comparison)

        def draft() -> Draft:
            job, choice, predictor = choose()
            assert predictor is not None
            return store.draft(self.creation.caller, job, choice, predictor, comparison)

        id = self.creation.once(selection.model_dump_json(), draft)
        return store.get(self.backend, self.creation.caller, id)


@router.post("/jobs/{id}/selections", status_code=201, responses=_PREVIEW)
def select_from_job(
    id: str,
    selection: Annotated[Selection, examples.SELECTION],
    outcome: TheOutcome,
    handler: Annotated[SelectionHandler, Depends()],
) -> ModelInfo:
    """Choose an operating point, and store it as a model."""
    preview = handler.preview
    return handler.answer(selection, lambda: (id, *select(outcome, selection, preview=preview)))


@router.post("/comparisons/{id}/selections", status_code=201, responses=_PREVIEW)
def select_from_comparison(
    selection: Annotated[Selection, examples.SELECTION],
    id: str,
    outcomes: TheComparedOutcomes,
    handler: Annotated[SelectionHandler, Depends()],
) -> ModelInfo:
    """Choose the best operating point that any of the compared families has."""
    preview = handler.preview
    return handler.answer(selection, lambda: select_among(outcomes, selection, preview=preview), id)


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


@router.get("/models/{id}/file", response_class=Response, responses=file_answer(MODEL_FILE))
def download_model(
    id: str, backend: TheBackend, caller: TheCaller, format: Literal["skerry", "onnx"] = "skerry"
) -> Response:
    """The model as one file that needs no server: for `skerry.load`, or for any ONNX runtime."""
    read = store.export_onnx if format == "onnx" else store.read_file
    data = read(backend, caller, id)
    return Response(data, media_type=MODEL_FILE, headers=attachment(f"{id}.{format}"))


@router.post("/models/{id}/audit")
def audit_model(request: Annotated[AuditRequest, examples.AUDIT], kept: TheModel) -> Audit:
    """The model's figures on fresh labelled rows, and whether each limit holds there."""
    return audit(kept.predictor, kept.read(request))


@router.post("/models/{id}/retune", status_code=201)
def retune_model(
    id: str,
    request: Annotated[RetuneRequest, examples.RETUNING],
    backend: TheBackend,
    caller: TheCaller,
    creation: TheCreation,
) -> ModelInfo:
    """A new model: the same fit, with its calibration and its rule set afresh on these rows."""

    def draft() -> Draft:
        kept = KeptModel(id, backend, caller)
        predictor = retune(kept.predictor, kept.read(request), request.selection)
        assert predictor.choice is not None
        origin = {"retuned_from": id, "retuned_on": request.dataset}
        origin["retuned_on_name"] = kept.dataset(request.dataset).name
        return store.draft(caller, kept.info.job, predictor.choice, predictor, None, **origin)

    return store.get(backend, caller, creation.once(request.model_dump_json(), draft))


@router.post("/models/{id}/predict", response_model=Predictions)
def predict(
    id: str,
    request: Annotated[PredictionRequest, examples.PREDICTION],
    backend: TheBackend,
    caller: TheCaller,
) -> Response:
    """Predict rows, or a stored data set. Columns are matched by name."""
    predictor = store.load_predictor(backend, caller, id)
    if request.dataset is not None:
        table = load_table(backend, caller, request.dataset, "dataset")
    else:
        rows = request.rows or []
        require_shape(backend.settings, len(rows), len(set().union(*rows)))
        table = Table.from_records(rows)
    classes = predictor.classes.labels if predictor.classes else None
    if (cells := table.n_rows * len(classes or ())) > backend.settings.max_cells:
        what = f"These rows have {cells:,} probabilities"
        raise limit_error(backend.settings, "max_cells", what, "Predict fewer at a time.")
    probabilities = None
    if request.probabilities:  # worked out as they are sent, since they can be gigabytes
        probabilities = chain.from_iterable(map(in_pieces, predictor.probability_batches(table)))
    predictions, warnings = predictor.predict_with_warnings(table)
    return stream_json(
        {
            "predictions": in_pieces(predictions),
            "probabilities": probabilities,
            "classes": classes,
            "warnings": warnings,
        }
    )
