"""New comparisons: a batch to run, or jobs that exist already."""

from dataclasses import dataclass

from sqlalchemy import Connection, insert

from skerry_engine.comparison.comparable import check_comparable
from skerry_engine.specs.budget import with_equal_candidates
from skerry_schema.comparisons import ComparisonSpec
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_schema.specs import DataSpec, FamilySpec, JobSpec
from skerry_service.comparisons.names import dataset_names, numbered, on_dataset
from skerry_service.config.enforcement import limit_error
from skerry_service.jobs.submission import NewJob, check, require_queue_room
from skerry_service.queue import lifecycle
from skerry_service.storage import ownership
from skerry_service.storage.backend import Backend
from skerry_service.storage.idempotency import Draft
from skerry_service.storage.ownership import Caller
from skerry_service.storage.schema import comparisons, datasets, jobs, members


@dataclass(frozen=True)
class Member:
    job: NewJob | str
    section: int
    dataset: str
    label: str
    family: str


def draft(backend: Backend, caller: Caller, spec: ComparisonSpec) -> Draft:
    planned = (_plan_jobs if spec.jobs else _plan_batch)(backend, caller, spec)
    new_jobs = [member.job for member in planned if isinstance(member.job, NewJob)]
    row = ownership.new_row("cmp", caller) | {
        "status": "queued",
        "spec": spec.model_dump(mode="json"),
        "warnings": _warnings(backend, planned),
    }

    def store(connection: Connection) -> str:
        require_queue_room(connection, caller, len(new_jobs), backend.settings)
        stored = connection.execute(insert(comparisons).values(row).returning(comparisons)).one()
        lifecycle.announce(connection, comparisons, stored)
        for position, member in enumerate(planned):
            job = _job_id(connection, caller, member.job, stored.id)
            place = {"comparison": stored.id, "position": position, "job": job}
            connection.execute(insert(members), vars(member) | place)
        return stored.id

    return Draft(store)


def unique_labels(families: list[FamilySpec]) -> list[str]:
    """Each family's label or name, numbered from its second use on: `mlp`, `mlp (2)`."""
    return numbered([family.label or family.name for family in families])


def _warnings(backend: Backend, planned: list[Member]) -> list[str]:
    """Those of the new jobs, each once."""
    with backend.database.read() as connection:
        names = dataset_names(connection, [member.dataset for member in planned])
    warnings = (
        on_dataset(names, member.dataset, warning)
        for member in planned
        if isinstance(member.job, NewJob)
        for warning in member.job.warnings
    )
    return list(dict.fromkeys(warnings))


def _job_id(connection: Connection, caller: Caller, job: NewJob | str, batch: str) -> str:
    if isinstance(job, NewJob):
        return job.insert(connection, caller, batch)
    return ownership.find(connection, jobs, caller, job, "jobs").id  # not deleted since


def _plan_jobs(backend: Backend, caller: Caller, spec: ComparisonSpec) -> list[Member]:
    _require_size(len(spec.jobs), backend.settings)
    with backend.database.read() as connection:
        rows = [ownership.find(connection, jobs, caller, id, "jobs") for id in spec.jobs]
    specs = [JobSpec.model_validate(row.spec) for row in rows]
    names = [
        row.name or job.family.label or job.family.name
        for row, job in zip(rows, specs, strict=True)
    ]
    entries = list(zip(spec.jobs, numbered(names), specs, strict=True))
    _check_alike(backend, caller, {f"{label!r} ({id})": job for id, label, job in entries})
    dataset = specs[0].data.dataset
    return [Member(id, 0, dataset, label, job.family.name) for id, label, job in entries]


def _plan_batch(backend: Backend, caller: Caller, spec: ComparisonSpec) -> list[Member]:
    seeds = list(dict.fromkeys(spec.seeds)) or [spec.search.seed]
    size = len(spec.data) * len(spec.families) * len(seeds)
    _require_size(size, backend.settings)
    with backend.database.read() as connection:
        require_queue_room(connection, caller, size, backend.settings)
        found = (
            ownership.find(connection, datasets, caller, data.dataset, "data.dataset")
            for data in spec.data
        )
        names = {row.id: row.name for row in found}
    planned = []
    for section, data in enumerate(spec.data):
        try:
            entries = _entries(backend, caller, spec, data)
        except Refusal as cause:
            detail = on_dataset(names, data.dataset, cause.detail)
            raise Refusal(cause.code, detail, cause.field, cause.context) from cause
        planned += [
            Member(_with_seed(job, seed), section, data.dataset, label, job.spec.family.name)
            for label, job in entries.items()
            for seed in seeds
        ]
    return planned


def _entries(
    backend: Backend, caller: Caller, spec: ComparisonSpec, data: DataSpec
) -> dict[str, NewJob]:
    """One checked job for each family, by label."""
    families = [FamilySpec(name=each) if isinstance(each, str) else each for each in spec.families]
    wanted = {
        label: JobSpec(data=data, problem=spec.problem, family=family, search=spec.search)
        for label, family in zip(unique_labels(families), families, strict=True)
    }
    checked = _check_alike(backend, caller, wanted)
    specs = with_equal_candidates([job.spec for job in checked.values()])
    return {
        label: NewJob(spec, job.warnings)
        for (label, job), spec in zip(checked.items(), specs, strict=True)
    }


def _check_alike(backend: Backend, caller: Caller, specs: dict[str, JobSpec]) -> dict[str, NewJob]:
    """Resolve the specs and check that they are comparable, two data sets in memory at a time."""
    checked, first = {}, None
    for name, wanted in specs.items():
        spec, dataset = check(backend, caller, wanted)
        first = first or {name: (spec, dataset)}
        check_comparable(first | {name: (spec, dataset)})
        checked[name] = NewJob(spec, dataset.warnings)
    return checked


def _with_seed(job: NewJob, seed: int) -> NewJob:
    search = job.spec.search.model_copy(update={"seed": seed})
    return NewJob(job.spec.model_copy(update={"search": search}), job.warnings)


def _require_size(size: int, limits: Limits) -> None:
    if size > limits.max_batch_jobs:
        what = f"This comparison has {size:,} jobs"
        raise limit_error(limits, "max_batch_jobs", what, "Split it up.")
