"""Choose and claim the next job or comparison, by fair share.

Keys take turns. Within a key, so do its lanes: one for each batch, and one for its single jobs.
Within a lane the oldest job goes first.
"""

from collections import Counter

from sqlalchemy import Connection, Row, exists, func, select

from skerry_service.queue import leases, lifecycle
from skerry_service.storage.clock import Now
from skerry_service.storage.schema import UNFINISHED, comparisons, jobs, members

_MOST_EXTRA_JOBS = 8  # each costs the memory of an archive actor

_started = jobs.alias("started")
_last_start = select(func.max(_started.c.started_at)).where(_started.c.owner == jobs.c.owner)
_WAITING_LANES = (
    select(
        jobs.c.owner,
        jobs.c.batch,
        func.min(jobs.c.serial).label("oldest"),
        _last_start.scalar_subquery().label("owner_served"),
        _last_start.where(_started.c.batch == jobs.c.batch).scalar_subquery().label("lane_served"),
    )
    .where(jobs.c.status == "queued")
    .group_by(jobs.c.owner, jobs.c.batch)
)
_RUNNING_LANES = select(jobs.c.owner, jobs.c.batch).filter_by(status="running")
_QUEUED = select(func.count()).select_from(jobs).filter_by(status="queued")
_CANCELLING = select(jobs.c.id).filter_by(status="queued", cancelling=True).limit(1)
_has_unfinished_jobs = exists().where(
    members.c.comparison == comparisons.c.id,
    members.c.job == jobs.c.id,
    jobs.c.status.in_(UNFINISHED),
)
_ranked = comparisons.alias("ranked")
_RANKING_OWNERS = select(_ranked.c.owner).where(_ranked.c.lease_until.is_not(None))
_READY_COMPARISON = (
    select(comparisons.c.id)
    .filter_by(lease_until=None, cancelling=False)
    .where(comparisons.c.status.in_(UNFINISHED), ~_has_unfinished_jobs)
    .where(comparisons.c.owner.not_in(_RANKING_OWNERS))
    .order_by(comparisons.c.serial)
    .limit(1)
)
_UNRANKED = select(comparisons.c.id).filter_by(lease_until=None, status="running").limit(1)


def next_job(connection: Connection, free_slots: int | None) -> str | None:
    """The job to start now. With `free_slots` None, only one that waits to be cancelled.

    With no slot free, one more may start for a lane that has none running, and several more for
    keys that have none. So a small job does not wait for somebody's long one to end.
    """
    if cancelling := connection.scalar(_CANCELLING):
        return cancelling
    if free_slots is None or free_slots <= -_MOST_EXTRA_JOBS:
        return None
    if not (lanes := connection.execute(_WAITING_LANES).all()):
        return None
    running = Counter((row.owner, row.batch) for row in connection.execute(_RUNNING_LANES))
    if free_slots == 0:
        lanes = [lane for lane in lanes if not running[lane.owner, lane.batch]]
    elif free_slots < 0:
        lanes = [lane for lane in lanes if all(owner != lane.owner for owner, _ in running)]
    if not lanes:
        return None
    first = min(lanes, key=lambda lane: _rank(lane, running))
    return connection.scalar(select(jobs.c.id).filter_by(serial=first.oldest))


def count_queued(connection: Connection) -> int:
    return connection.execute(_QUEUED).scalar_one()


def _rank(lane: Row, running: Counter[tuple[str, str]]) -> tuple[float, ...]:
    of_owner = sum(count for (owner, _), count in running.items() if owner == lane.owner)
    of_lane = running[lane.owner, lane.batch]
    return of_owner, lane.owner_served or 0, of_lane, lane.lane_served or 0, lane.oldest


def next_comparison(connection: Connection) -> str | None:
    """The oldest whose jobs have all ended, of a key that has none being ranked."""
    return connection.scalar(_READY_COMPARISON)


def has_running_batch(connection: Connection) -> bool:
    return connection.scalar(_UNRANKED) is not None


def claim_job(
    connection: Connection, free_slots: int | None, seconds: float
) -> leases.Lease | None:
    if (job_id := next_job(connection, free_slots)) is None:
        return None
    started_at = func.coalesce(jobs.c.started_at, Now())
    job = lifecycle.set_status(connection, jobs, job_id, "running", started_at=started_at)
    _mark_running(connection, job.batch)
    return leases.take(connection, jobs, job_id, seconds)


def claim_comparison(connection: Connection, seconds: float) -> leases.Lease | None:
    if (comparison_id := next_comparison(connection)) is None:
        return None
    _mark_running(connection, comparison_id)
    return leases.take(connection, comparisons, comparison_id, seconds)


def _mark_running(connection: Connection, comparison_id: str) -> None:
    if connection.scalar(select(comparisons.c.id).filter_by(id=comparison_id, status="queued")):
        lifecycle.set_status(connection, comparisons, comparison_id, "running")
