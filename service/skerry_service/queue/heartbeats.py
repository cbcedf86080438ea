"""Each runner's last heartbeat, from which any API process can tell why jobs wait."""

from sqlalchemy import Connection, delete, func, insert, select

from skerry_service.storage.clock import Now
from skerry_service.storage.schema import runners

_ALIVE = runners.c.lease_until > Now()


def report(
    connection: Connection, runner: str, workers: int, trouble: str | None, seconds: float
) -> None:
    withdraw(connection, runner)
    row = {"id": runner, "workers": workers, "trouble": trouble, "lease_until": Now() + seconds}
    connection.execute(insert(runners).values(row))


def withdraw(connection: Connection, runner: str) -> None:
    connection.execute(delete(runners).where((runners.c.id == runner) | ~_ALIVE))


def unready_reason(connection: Connection) -> str | None:
    """Why no job can start, or None if some runner is ready."""
    troubles = connection.scalars(select(runners.c.trouble).where(_ALIVE)).all()
    if not troubles:
        return "No runner is connected to the database. Start a server with the role all or runner."
    return None if None in troubles else troubles[0]


def workers(connection: Connection) -> int:
    return connection.scalar(select(func.sum(runners.c.workers)).where(_ALIVE)) or 0


def count_alive(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(runners).where(_ALIVE)).scalar_one()
