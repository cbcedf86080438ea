"""Routes of figures and reports."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import HTMLResponse

from skerry_schema.audits import AuditRequest
from skerry_schema.base import Id
from skerry_schema.figures import Figure
from skerry_schema.selections import CurveRequest, LimitCurve
from skerry_service.api import examples
from skerry_service.api.bodies import JsonRoute
from skerry_service.api.dependencies import ComparisonId, JobId, ModelId
from skerry_service.api.downloads import HTML, JSON
from skerry_service.api.heavy import TheHeavy
from skerry_service.comparisons.dependencies import ComparedDataset
from skerry_service.figures import work
from skerry_service.models.work import Fronts

router = APIRouter(prefix="/v1", tags=["figures"], route_class=JsonRoute)


@router.get("/jobs/{id}/figures", response_model=list[Figure])
async def get_job_figures(job: JobId, heavy: TheHeavy) -> Response:
    """The front as plotly charts, most important first. A large front is thinned."""
    return await heavy.respond(JSON, work.figures_of_job, job)


@router.get("/jobs/{id}/report", response_class=HTMLResponse)
async def get_job_report(job: JobId, heavy: TheHeavy) -> Response:
    """The result and its figures as one HTML file that needs no server."""
    return await heavy.respond(HTML, work.report_on_job, job)


@router.get("/models/{id}/report", response_class=HTMLResponse)
async def get_model_report(
    model: ModelId,
    heavy: TheHeavy,
    dataset: Annotated[Id | None, Query(description="Fresh labelled rows to audit it on.")] = None,
    target: Annotated[str | None, Query(description="Their labels' column, if renamed.")] = None,
) -> Response:
    """What the model decides and the evidence for it, as one HTML file for a reviewer."""
    fresh = AuditRequest(dataset=dataset, target=target) if dataset else None
    return await heavy.respond(HTML, work.report_on_model, model, fresh)


@router.get("/comparisons/{id}/figures", response_model=list[Figure])
async def get_comparison_figures(comparison: ComparisonId, heavy: TheHeavy) -> Response:
    """The ranks across data sets; and for each, the measure and, for G, the δ matrix."""
    return await heavy.respond(JSON, work.figures_of_comparison, comparison)


@router.get("/comparisons/{id}/report", response_class=HTMLResponse)
async def get_comparison_report(comparison: ComparisonId, heavy: TheHeavy) -> Response:
    """The verdicts, the figures and each leader's front as one HTML file that needs no server."""
    return await heavy.respond(HTML, work.report_on_comparison, comparison)


@router.post("/jobs/{id}/curve", response_model=LimitCurve)
async def get_job_curve(
    job: JobId, request: Annotated[CurveRequest, examples.CURVE], heavy: TheHeavy
) -> Response:
    """A selection's aim as one of its limits moves. Nothing is stored, and no test row is read."""
    return await heavy.respond(JSON, work.curve, Fronts(job=job), request)


@router.post("/comparisons/{id}/curve", response_model=LimitCurve)
async def get_comparison_curve(
    comparison: ComparisonId,
    request: Annotated[CurveRequest, examples.CURVE],
    heavy: TheHeavy,
    dataset: ComparedDataset = None,
) -> Response:
    """The same, from whichever family does best at each limit."""
    return await heavy.respond(
        JSON, work.curve, Fronts(comparison=comparison, dataset=dataset), request
    )
