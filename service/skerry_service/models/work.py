"""What the heavy routes of models work out. `api/heavy.py` runs each of these in a worker."""

from collections.abc import Mapping
from dataclasses import dataclass

from skerry_engine.auditing.audit import audit
from skerry_engine.auditing.retune import retune
from skerry_engine.readable.outline import outline_of
from skerry_engine.readable.sql.model import to_sql
from skerry_engine.search.outcome import Outcome
from skerry_engine.selection import select_among
from skerry_schema.audits import AuditRequest, RetuneRequest
from skerry_schema.selections import ModelInfo, Selection
from skerry_service.comparisons.ranking import outcomes_to_choose_from
from skerry_service.jobs.store import load_outcome
from skerry_service.models import store
from skerry_service.models.kept import KeptModel
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller


@dataclass(frozen=True)
class Fronts:
    """The fronts to choose from: a job's, or those of a comparison on one data set."""

    job: str | None = None
    comparison: str | None = None
    dataset: str | None = None

    def load(self, backend: Backend, caller: Caller) -> Mapping[str, Outcome]:
        if self.job is not None:
            return {self.job: load_outcome(backend, caller, self.job)}
        assert self.comparison is not None
        return outcomes_to_choose_from(backend, caller, self.comparison, self.dataset)


def preview(backend: Backend, caller: Caller, fronts: Fronts, selection: Selection) -> str:
    job, choice, predictor = select_among(fronts.load(backend, caller), selection, preview=True)
    info = ModelInfo(**dict(choice), id=None, job=job, comparison=fronts.comparison)
    info.outline = outline_of(predictor, short=True)
    return info.model_dump_json()


def chosen_model(
    backend: Backend, caller: Caller, fronts: Fronts, selection: Selection
) -> store.NewModel:
    job, choice, predictor = select_among(fronts.load(backend, caller), selection)
    return store.NewModel.of(job, choice, predictor, fronts.comparison)


def retuned_model(
    backend: Backend, caller: Caller, id: str, request: RetuneRequest
) -> store.NewModel:
    kept = KeptModel(id, backend, caller)
    predictor = retune(kept.predictor, kept.read(request), request.selection)
    assert predictor.choice is not None
    origin = {"retuned_from": id, "retuned_on": request.dataset}
    origin["retuned_on_name"] = kept.dataset(request.dataset).name
    return store.NewModel.of(kept.info.job, predictor.choice, predictor, None, **origin)


def audit_model(backend: Backend, caller: Caller, id: str, request: AuditRequest) -> str:
    kept = KeptModel(id, backend, caller)
    return audit(kept.predictor, kept.read(request)).model_dump_json()


def export_text(backend: Backend, caller: Caller, id: str) -> str:
    return outline_of(store.load_predictor(backend, caller, id)).text


def export_json(backend: Backend, caller: Caller, id: str) -> str:
    return outline_of(store.load_predictor(backend, caller, id)).model_dump_json()


def export_sql(backend: Backend, caller: Caller, id: str) -> str:
    return to_sql(store.load_predictor(backend, caller, id))


def export_onnx(backend: Backend, caller: Caller, id: str) -> bytes:
    from skerry_engine.export.model import to_onnx  # few servers ever need ONNX loaded

    return to_onnx(store.load_predictor(backend, caller, id))
