"""A comparison's tables, from those of its jobs that have a front."""

from collections.abc import Callable, Sequence
from itertools import groupby

from sqlalchemy import Row

from skerry_engine.comparison.tables import compare
from skerry_engine.search.outcome import Outcome
from skerry_schema.comparisons import ComparisonTable, Entry
from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import Coded
from skerry_service.comparisons.names import dataset_names, on_dataset
from skerry_service.comparisons.store import members_of
from skerry_service.comparisons.stored_fronts import StoredFronts
from skerry_service.config.enforcement import limit_error
from skerry_service.jobs.store import why_no_front
from skerry_service.storage import blobs, ownership
from skerry_service.storage.backend import Backend
from skerry_service.storage.ownership import Caller
from skerry_service.storage.schema import UNFINISHED, comparisons


def rank(
    backend: Backend, id: str, on_progress: Callable[[float], None]
) -> tuple[list[ComparisonTable], list[str]]:
    """Rank the comparison's fronts. Also returns a warning for each job that did not succeed."""
    members = _members(backend, id)
    warnings = _warnings(members, _names(backend, members))
    outcomes = StoredFronts(backend, filter(_has_front, members), on_progress)
    tables = [
        table
        for section in _sections(members)
        for table in compare(section[0].dataset, _entries(section), outcomes)
    ]
    if not tables:
        raise Refusal("search_failed", " ".join(["No job has a front to compare.", *warnings[:3]]))
    return tables, warnings


def outcomes_to_choose_from(
    backend: Backend, caller: Caller, id: str, dataset: str | None
) -> dict[str, Outcome]:
    """The outcomes of the jobs on one data set, which can go unnamed if it is the only one."""
    with backend.database.read() as connection:
        status = ownership.find(connection, comparisons, caller, id).status
    if status in UNFINISHED:
        raise Refusal("not_ready", f"Comparison {id!r} is {status}. Wait for it.")
    sections = _sections(_members(backend, id))
    wanted = [section for section in sections if dataset in (None, section[0].dataset)]
    if len(wanted) == 1:
        return _outcomes(backend, wanted[0])
    if not sections:
        raise Refusal("not_ready", f"No job of comparison {id!r} has a front to choose from.")
    if wanted and len({section[0].dataset for section in wanted}) == 1:
        detail = "This data set enters the comparison twice. Compare the jobs of one, by `jobs`."
    else:
        names = _names(backend, [section[0] for section in sections])
        choices = quoted(f"{id} ({name})" for id, name in names.items())
        detail = f"Set `dataset` to the id of one of this comparison's data sets: {choices}."
    raise Refusal("invalid_request", detail, "dataset")


def _members(backend: Backend, id: str) -> Sequence[Row]:
    with backend.database.read() as connection:
        return members_of(connection, id, "status", "error", "result", "outcome")


def _has_front(member: Row) -> bool:
    return member.outcome is not None and member.result["front_size"] > 0


def _sections(members: Sequence[Row]) -> list[list[Row]]:
    usable = filter(_has_front, members)
    return [list(section) for _, section in groupby(usable, lambda member: member.section)]


def _entries(section: list[Row]) -> list[Entry]:
    return [
        Entry(label=label, family=family, jobs=[member.job for member in seeds])
        for (label, family), seeds in groupby(section, lambda each: (each.label, each.family))
    ]


def _outcomes(backend: Backend, section: list[Row]) -> dict[str, Outcome]:
    """All of them at once, if they fit: choosing takes as much memory again."""
    with backend.database.read() as connection:
        needed = 2 * blobs.total_bytes(connection, [member.outcome for member in section])
    if needed > backend.settings.max_comparison_bytes:
        what = f"Choosing among these fronts takes about {needed:,} bytes"
        cure = "Choose from one of its jobs, or from a comparison of fewer."
        raise limit_error(backend.settings, "max_comparison_bytes", what, cure)
    return {member.job: backend.load_front(member.outcome) for member in section}


def _names(backend: Backend, members: Sequence[Row]) -> dict[str, str]:
    with backend.database.read() as connection:
        return dataset_names(connection, [member.dataset for member in members])


def _warnings(members: Sequence[Row], names: dict[str, str]) -> list[str]:
    unfinished = [member for member in members if member.status != "succeeded"]
    return [on_dataset(names, member.dataset, _warning(member)) for member in unfinished]


def _warning(member: Row) -> str:
    name = f"{member.label!r} (job {member.job})"
    if _has_front(member):
        return Coded(
            "job_cancelled",
            f"{name} was cancelled, and enters the search table with the front it had by then.",
            job=member.job,
            label=member.label,
        )
    return Coded(
        "job_left_out",
        f"{name} is left out: {why_no_front(member)}",
        job=member.job,
        label=member.label,
    )
