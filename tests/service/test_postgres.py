"""PostgreSQL when it is set up wrongly, away or frozen."""

import os
import secrets
import signal
import threading
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import func, make_url, select, text

from skerry_schema.errors import Refusal
from skerry_service.storage import postgres
from skerry_service.storage.opening import open_database


@pytest.fixture
def admin(postgres_server):
    with psycopg.connect(postgres_server, autocommit=True) as connection:
        yield connection


@pytest.fixture
def database(postgres_url):
    with closing(open_database(postgres_url, Path())) as database:
        database.migrate()
        yield database


@pytest.fixture
def role(admin):
    name = f"skerry_{secrets.token_hex(6)}"
    admin.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'right'")
    yield name
    admin.execute(f"DROP ROLE {name}")


def why_not(url, **changes):
    changed = make_url(url).set(**changes).render_as_string(hide_password=False)
    with closing(open_database(changed, Path())) as database, pytest.raises(Refusal) as caught:
        database.migrate()
    return caught.value.detail


def backend_pid(database):
    with database.read() as connection:
        return connection.scalar(select(func.pg_backend_pid()))


@contextmanager
def frozen(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def test_a_missing_database_is_named(postgres_server):
    assert '"absent" does not exist' in why_not(postgres_server, database="absent")


def test_a_refused_login_is_named_without_its_password(postgres_server):
    detail = why_not(postgres_server, username="nobody", password="hunter2")
    assert '"nobody"' in detail and "hunter2" not in detail


def test_a_missing_right_is_named(role, postgres_url):
    detail = why_not(postgres_url, username=role, password="right")
    assert "permission denied for schema public" in detail and "GRANT" in detail


def test_sql_ascii_is_named(admin, postgres_server):
    name = f"skerry_{secrets.token_hex(6)}"
    admin.execute(f"CREATE DATABASE {name} ENCODING 'SQL_ASCII' LOCALE 'C' TEMPLATE template0")
    try:
        assert "SQL_ASCII" in why_not(postgres_server, database=name)
    finally:
        admin.execute(f"DROP DATABASE {name} WITH (FORCE)")


def test_it_is_waited_for_while_it_is_away(admin, database):
    name, first = database.engine.url.database, backend_pid(database)
    admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    admin.execute("SELECT pg_terminate_backend(%s, 5000)", [first])
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(backend_pid, database)
        with pytest.raises(TimeoutError):
            reading.result(timeout=0.5)
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        assert reading.result() != first


def test_a_frozen_backend_is_replaced_or_answered_with_503(database, monkeypatch):
    monkeypatch.setattr(postgres._TimedConnection, "silence_seconds", 1)
    with frozen(first := backend_pid(database)):
        second = backend_pid(database)
    assert second != first
    with pytest.raises(Refusal) as caught, database.read() as connection, frozen(second):
        connection.scalar(select(1))
    assert caught.value.status == 503
    assert backend_pid(database) not in (first, second)


def write_name(database, name, pause=lambda: None):
    with database.write() as connection:
        connection.execute(text("CREATE TABLE IF NOT EXISTS written (name text)"))
        connection.execute(text("INSERT INTO written VALUES (:name)"), {"name": name})
        pause()


def written_names(database):
    with database.read() as connection:
        return set(connection.scalars(text("SELECT name FROM written")))


def test_a_process_that_freezes_in_mid_write_makes_no_other_write_fail(database, postgres_url):
    entered, woken = threading.Event(), threading.Event()

    def freeze():
        entered.set()
        woken.wait()

    with closing(open_database(postgres_url, Path())) as other, ThreadPoolExecutor(4) as pool:
        try:
            interrupted = pool.submit(write_name, other, "interrupted", freeze)
            entered.wait()
            behind = [pool.submit(write_name, other, "behind", freeze) for _ in range(3)]
            assert not wait(behind, timeout=0.5).done
            write_name(database, "healthy")
        finally:
            woken.set()
        assert interrupted.exception().status == 503
        write_name(other, "woken")
    assert written_names(database) - {"behind"} == {"healthy", "woken"}


def test_a_write_behind_a_lock_that_is_never_given_up_gets_503(database, postgres_url, monkeypatch):
    monkeypatch.setattr(postgres, "WAIT_SECONDS", 0.3)
    with psycopg.connect(postgres_url) as holder, ThreadPoolExecutor(3) as pool:
        holder.execute("SELECT pg_advisory_xact_lock(%s)", [postgres.WRITERS_LOCK])
        writes = [pool.submit(write_name, database, "refused") for _ in range(3)]
        assert [write.exception().status for write in writes] == [503] * 3
    write_name(database, "accepted")
    assert written_names(database) == {"accepted"}
