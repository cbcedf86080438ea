"""Routes of figures and reports."""

from typing import Annotated

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from skerry_engine.search.outcome import Outcome
from skerry_engine.selection import curve_among
from skerry_schema.audits import AuditRequest
from skerry_schema.base import Id
from skerry_schema.comparisons import Comparison
from skerry_schema.errors import Refusal
from skerry_schema.figures import Figure
from skerry_schema.selections import CurveRequest, LimitCurve
from skerry_service.api import examples
from skerry_service.api.bodies import JsonRoute
from skerry_service.api.dependencies import TheBackend, TheCaller
from skerry_service.comparisons.dependencies import TheComparedOutcomes, TheComparison
from skerry_service.datasets import store as datasets
from skerry_service.figures import report
from skerry_service.figures.comparison import comparison_figures
from skerry_service.figures.fronts import front_figures
from skerry_service.figures.limit_curve import limit_curve_figure
from skerry_service.figures.model_report import model_report
from skerry_service.jobs import store as jobs
from skerry_service.jobs.dependencies import TheJob, TheOutcome
from skerry_service.models.dependencies import TheModel

router = APIRouter(prefix="/v1", tags=["figures"], route_class=JsonRoute)


@router.get("/jobs/{id}/figures")
def get_job_figures(id: str, outcome: TheOutcome, backend: TheBackend) -> list[Figure]:
    """The front as plotly charts, most important first. A large front is thinned."""
    return backend.remember(f"{id}/figures", lambda: front_figures(outcome))


@router.get("/jobs/{id}/report", response_class=HTMLResponse)
def get_job_report(job: TheJob, outcome: TheOutcome, backend: TheBackend, caller: TheCaller) -> str:
    """The result and its figures as one HTML file that needs no server."""
    table = datasets.get(backend, caller, job.spec.data.dataset)
    return report.job_report(job, outcome, table)


@router.get("/models/{id}/report", response_class=HTMLResponse)
def get_model_report(
    kept: TheModel,
    dataset: Annotated[Id | None, Query(description="Fresh labelled rows to audit it on.")] = None,
    target: Annotated[str | None, Query(description="Their labels' column, if renamed.")] = None,
) -> str:
    """What the model decides and the evidence for it, as one HTML file for a reviewer."""
    return model_report(kept, AuditRequest(dataset=dataset, target=target) if dataset else None)


@router.get("/comparisons/{id}/figures")
def get_comparison_figures(comparison: TheComparison) -> list[Figure]:
    """The ranks across data sets; and for each, the measure and, for G, the δ matrix."""
    _require_tables(comparison)
    return comparison_figures(comparison)


@router.get("/comparisons/{id}/report", response_class=HTMLResponse)
def get_comparison_report(comparison: TheComparison, backend: TheBackend, caller: TheCaller) -> str:
    """The verdicts, the figures and each leader's front as one HTML file that needs no server."""
    _require_tables(comparison)
    ids = dict.fromkeys(table.dataset for table in comparison.tables)
    reading = [warning for id in ids for warning in datasets.get(backend, caller, id).warnings]
    return report.comparison_report(
        comparison, reading, lambda job: front_figures(jobs.load_outcome(backend, caller, job))
    )


@router.post("/jobs/{id}/curve")
def get_job_curve(
    request: Annotated[CurveRequest, examples.CURVE], outcome: TheOutcome
) -> LimitCurve:
    """A selection's aim as one of its limits moves. Nothing is stored, and no test row is read."""
    return _curve({"": outcome}, request)


@router.post("/comparisons/{id}/curve")
def get_comparison_curve(
    request: Annotated[CurveRequest, examples.CURVE], outcomes: TheComparedOutcomes
) -> LimitCurve:
    """The same, from whichever family does best at each limit."""
    return _curve(outcomes, request)


def _curve(outcomes: dict[str, Outcome], request: CurveRequest) -> LimitCurve:
    curve = curve_among(outcomes, request)
    return curve.model_copy(update={"chart": limit_curve_figure(curve)})


def _require_tables(comparison: Comparison) -> None:
    if not comparison.tables:
        cure = "Wait for it." if comparison.finished_at is None else "Submit it again."
        detail = f"Comparison {comparison.id!r} has no result: it is {comparison.status}. {cure}"
        raise Refusal("not_ready", detail)
