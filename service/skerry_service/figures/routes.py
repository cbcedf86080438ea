"""Routes of figures and reports."""

from fastapi import APIRouter
from fastapi.responses import HTMLResponse

from skerry_schema.comparisons import Comparison
from skerry_schema.datasets import DatasetInfo
from skerry_schema.errors import Refusal
from skerry_schema.figures import Figure
from skerry_service.api.dependencies import TheBackend, TheCaller
from skerry_service.comparisons.dependencies import TheComparison
from skerry_service.datasets import store as datasets
from skerry_service.figures import report
from skerry_service.figures.comparison import by_dataset, comparison_figures
from skerry_service.figures.fronts import front_figures
from skerry_service.jobs import store as jobs
from skerry_service.jobs.dependencies import TheJob, TheOutcome
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller

router = APIRouter(prefix="/v1", tags=["figures"])


@router.get("/jobs/{id}/figures")
def get_job_figures(id: str, outcome: TheOutcome, backend: TheBackend) -> list[Figure]:
    """The front as plotly charts, most important first. A large front is thinned."""
    return backend.remember(f"{id}/figures", lambda: front_figures(outcome))


@router.get("/jobs/{id}/report", response_class=HTMLResponse)
def get_job_report(job: TheJob, outcome: TheOutcome, backend: TheBackend, caller: TheCaller) -> str:
    """The result and its figures as one HTML file that needs no server."""
    table = datasets.get(backend, caller, job.spec.data.dataset)
    return report.job_report(job, outcome, table)


@router.get("/comparisons/{id}/figures")
def get_comparison_figures(
    comparison: TheComparison, backend: TheBackend, caller: TheCaller
) -> list[Figure]:
    """For each data set, the measure with its intervals and, for G, the δ matrix."""
    tables = _tables(backend, caller, comparison)
    return comparison_figures(comparison, {table.id: table.name for table in tables})


@router.get("/comparisons/{id}/report", response_class=HTMLResponse)
def get_comparison_report(comparison: TheComparison, backend: TheBackend, caller: TheCaller) -> str:
    """The verdicts, the figures and each leader's front as one HTML file that needs no server."""
    tables = _tables(backend, caller, comparison)
    leaders = {
        dataset: front_figures(jobs.load_outcome(backend, caller, report.leader(ranked[0]).jobs[0]))
        for dataset, ranked in by_dataset(comparison).items()
    }
    return report.comparison_report(comparison, tables, leaders)


def _tables(backend: Backend, caller: Caller, comparison: Comparison) -> list[DatasetInfo]:
    if not comparison.tables:
        cure = "Wait for it." if comparison.finished_at is None else "Submit it again."
        detail = f"Comparison {comparison.id!r} has no result: it is {comparison.status}. {cure}"
        raise Refusal("not_ready", detail)
    return [datasets.get(backend, caller, id) for id in by_dataset(comparison)]
