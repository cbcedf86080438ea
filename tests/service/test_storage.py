import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, func, make_url, select

from skerry_schema.errors import Refusal
from skerry_service.storage import blobs
from skerry_service.storage.cache import Cache
from skerry_service.storage.clock import Now
from skerry_service.storage.database import Database, locate
from skerry_service.storage.schema import chunks, metadata

LARGE = np.random.default_rng(0).bytes(2 * blobs.CHUNK_BYTES + 1)


def store(database, data):
    blob = blobs.Blob(data)
    with database.write(blob):
        return blob.id


def count_chunks(database):
    with database.read() as connection:
        return connection.scalar(select(func.count()).select_from(chunks))


def test_the_migrations_produce_the_declared_tables(backend):
    with backend.database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_servers_that_start_together_all_get_their_tables(database_url):
    def start(_):
        database = Database(locate(database_url, Path()))
        database.migrate()
        count = count_chunks(database)
        database.close()
        return count

    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(start, range(6))) == [0] * 6


def test_a_database_of_a_later_release_is_refused(backend):
    with backend.database.write() as connection:
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Refusal, match="later release"):
        backend.database.migrate()


@pytest.mark.parametrize("url", ["mysql://ann:hunter2@db/x", "sqlite://", "hunter2"])
def test_an_unusable_database_url_is_refused_without_being_shown(url):
    with pytest.raises(Refusal, match="postgresql://") as caught:
        locate(url, Path())
    assert "hunter2" not in caught.value.detail


def test_the_clock_tells_seconds_since_1970(backend):
    with backend.database.read() as connection:
        assert connection.scalar(select(Now())) == pytest.approx(time.time(), abs=600)


def test_a_large_blob_is_kept_in_chunks(backend):
    blob_id = store(backend.database, LARGE)
    assert count_chunks(backend.database) == 3
    assert backend.read_blob(blob_id) == LARGE


def test_a_write_that_fails_leaves_no_chunks(backend):
    with pytest.raises(ZeroDivisionError), backend.database.write(blobs.Blob(LARGE)):
        raise ZeroDivisionError
    assert count_chunks(backend.database) == 0


def test_deleting_shrinks_the_files_of_sqlite(tmp_path):
    def bytes_on_disk():
        database.free_space()
        return sum(file.stat().st_size for file in tmp_path.iterdir())

    database = Database(locate(None, tmp_path))
    database.migrate()
    empty = bytes_on_disk()
    blob_id = store(database, LARGE)
    assert bytes_on_disk() > empty + 0.9 * len(LARGE)
    with database.write() as connection:
        blobs.drop(connection, blob_id)
    assert bytes_on_disk() == empty


def test_a_full_disk_is_a_clear_error_and_harms_nothing(tmp_path):
    def leave_too_little_room(raw, _):
        (page_bytes,) = raw.execute("PRAGMA page_size").fetchone()
        raw.execute(f"PRAGMA max_page_count = {len(LARGE) // page_bytes}")

    database = Database(locate(None, tmp_path))
    event.listen(database.engine, "connect", leave_too_little_room)
    database.migrate()
    before = store(database, b"before")
    with pytest.raises(Refusal, match="disk is full") as caught:
        store(database, LARGE)
    assert caught.value.status == 507
    after = store(database, b"after")
    with database.read() as connection:
        assert [blobs.get(connection, each) for each in (before, after)] == [b"before", b"after"]
        assert connection.exec_driver_sql("PRAGMA integrity_check").scalar() == "ok"
    assert count_chunks(database) == 2


def test_postgres_is_waited_for_while_it_is_away(postgres_server, postgres_url):
    database, name = Database(locate(postgres_url, Path())), make_url(postgres_url).database
    database.migrate()
    with psycopg.connect(postgres_server, autocommit=True) as admin, ThreadPoolExecutor() as pool:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        admin.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
            [name],
        )
        writing = pool.submit(store, database, b"patience")
        with pytest.raises(TimeoutError):
            writing.result(timeout=0.5)
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        writing.result()
    assert count_chunks(database) == 1
    database.close()


def test_the_cache_lets_go_of_what_was_used_longest_ago():
    cache, loads = Cache(capacity=10), []

    def get(key, size=4):
        return cache.get(key, lambda: (loads.append(key) or key.upper(), size))

    assert [get(key) for key in "abacab"] == list("ABACAB")
    assert loads == list("abcb")
    assert [get("huge", 11), get("a"), get("huge", 11)] == ["HUGE", "A", "HUGE"]
    assert loads[4:] == ["huge", "huge"]
