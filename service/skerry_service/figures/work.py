"""What the routes of figures work out. `api/heavy.py` runs each of these in a worker."""

from pydantic_core import to_json

from skerry_engine.selection import curve_among
from skerry_schema.audits import AuditRequest
from skerry_schema.comparisons import Comparison
from skerry_schema.errors import Refusal
from skerry_schema.selections import CurveRequest
from skerry_service.comparisons import store as comparisons
from skerry_service.datasets import store as datasets
from skerry_service.figures import report
from skerry_service.figures.comparison import comparison_figures
from skerry_service.figures.fronts import front_figures
from skerry_service.figures.limit_curve import limit_curve_figure
from skerry_service.figures.model_report import model_report
from skerry_service.jobs import store as jobs
from skerry_service.models.kept import KeptModel
from skerry_service.models.work import Fronts
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller


def figures_of_job(backend: Backend, caller: Caller, id: str) -> bytes:
    outcome = jobs.load_outcome(backend, caller, id)
    figures = backend.remember(f"{id}/figures", lambda: front_figures(outcome))
    return to_json(figures, inf_nan_mode="null")


def figures_of_comparison(backend: Backend, caller: Caller, id: str) -> bytes:
    return to_json(comparison_figures(_ranked(backend, caller, id)), inf_nan_mode="null")


def report_on_job(backend: Backend, caller: Caller, id: str) -> str:
    job, outcome = jobs.get(backend, caller, id), jobs.load_outcome(backend, caller, id)
    return report.job_report(job, outcome, datasets.get(backend, caller, job.spec.data.dataset))


def report_on_comparison(backend: Backend, caller: Caller, id: str) -> str:
    comparison = _ranked(backend, caller, id)
    ids = dict.fromkeys(table.dataset for table in comparison.tables)
    reading = [warning for id in ids for warning in datasets.get(backend, caller, id).warnings]
    return report.comparison_report(
        comparison, reading, lambda job: front_figures(jobs.load_outcome(backend, caller, job))
    )


def report_on_model(backend: Backend, caller: Caller, id: str, fresh: AuditRequest | None) -> str:
    return model_report(KeptModel(id, backend, caller), fresh)


def curve(backend: Backend, caller: Caller, fronts: Fronts, request: CurveRequest) -> str:
    found = curve_among(fronts.load(backend, caller), request)
    chart = limit_curve_figure(found, request.selection.limits[request.limit])
    return found.model_copy(update={"chart": chart}).model_dump_json()


def _ranked(backend: Backend, caller: Caller, id: str) -> Comparison:
    comparison = comparisons.get(backend, caller, id)
    if not comparison.tables:
        cure = "Wait for it." if comparison.finished_at is None else "Submit it again."
        detail = f"Comparison {id!r} has no result: it is {comparison.status}. {cure}"
        raise Refusal("not_ready", detail)
    return comparison
