import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event, func, select

from skerry_schema.errors import Refusal
from skerry_service.config.settings import Settings
from skerry_service.storage import blobs
from skerry_service.storage.cache import Cache
from skerry_service.storage.clock import Now
from skerry_service.storage.opening import open_database
from skerry_service.storage.schema import chunks, metadata
from tests.service.helpers import TABLE, api_in_process, refusal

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
        database = open_database(database_url, Path())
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
        open_database(url, Path())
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

    database = open_database(None, tmp_path)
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

    database = open_database(None, tmp_path)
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


def test_the_cache_lets_go_of_what_was_used_longest_ago():
    cache, loads = Cache(capacity=10), []

    def get(key, size=4):
        return cache.get(key, lambda: (loads.append(key) or key.upper(), size))

    assert [get(key) for key in "abacab"] == list("ABACAB")
    assert loads == list("abcb")
    assert [get("huge", 11), get("a"), get("huge", 11)] == ["HUGE", "A", "HUGE"]
    assert loads[4:] == ["huge", "huge"]
    for key, size, reloaded in [("a", 9, []), ("new", 2, []), ("new", 3, ["a"])]:
        cache.make_way(key, lambda size=size: size)
        assert get("a") == "A" and loads[6:] == reloaded


def test_a_delete_does_not_wait_for_an_open_reader(tmp_path):
    database = open_database(None, tmp_path)
    database.migrate()
    blob_id = store(database, LARGE)
    with database.read() as reader:
        reader.exec_driver_sql("BEGIN")
        assert blobs.get(reader, blob_id) == LARGE
        with ThreadPoolExecutor() as pool:
            with database.write() as connection:
                blobs.drop(connection, blob_id)
            pool.submit(database.free_space).result(timeout=60)  # SQLite itself would wait 120 s
        assert blobs.get(reader, blob_id) == LARGE
    database.free_space()
    assert (tmp_path / "skerry.db").stat().st_size < len(LARGE) / 2


def test_an_old_sqlite_is_named_at_start(tmp_path, monkeypatch):
    monkeypatch.setattr("sqlite3.sqlite_version_info", (3, 34, 1))
    with pytest.raises(Refusal, match=r"needs 3\.35"):
        open_database(None, tmp_path).migrate()


def test_a_file_that_is_no_database_is_named_at_start(tmp_path):
    (tmp_path / "skerry.db").write_text("x,y\n1,2\n" * 100)
    with pytest.raises(Refusal, match=r"skerry\.db: file is not a database"):
        open_database(None, tmp_path).migrate()


def test_on_a_full_disk_only_cancelling_and_deleting_work(tmp_path, monkeypatch):
    """`benchmarks.disk` does this on a file system that is really full."""
    with api_in_process(Settings(data_dir=tmp_path, port=0)) as api:
        job, usage = api.submit(), shutil.disk_usage(tmp_path)
        with monkeypatch.context() as patch:
            patch.setattr(shutil, "disk_usage", lambda _: usage._replace(free=0))
            assert "disk is full" in refusal(api.http.get("/readyz"), "unavailable")
            assert not (tmp_path / "skerry.db-reserve").exists()
            refusal(api.http.post("/v1/datasets", content=TABLE), "storage_full")
            assert api.post(f"{job}/cancel")["status"] == "cancelled"
            assert api.http.delete(job).status_code == 204
        assert api.upload() and (tmp_path / "skerry.db-reserve").exists()
