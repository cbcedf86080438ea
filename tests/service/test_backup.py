import shutil
import subprocess

import pytest
from sqlalchemy import make_url

from benchmarks.server_process import scratch_postgres
from skerry_cli.main import main
from skerry_service.config.settings import Settings
from tests.service.helpers import ENDLESS, Api, api_in_process, job_spec


def skerry(*arguments):
    with pytest.raises(SystemExit) as caught:
        main([str(each) for each in arguments])
    return caught.value.code


def back_up_beside_a_running_job(server, file, *source):
    api = Api(server.http)
    finished, running = api.submit(), api.submit(job_spec(api.upload(), generations=ENDLESS))
    api.wait(finished), api.wait_for_progress(running)
    assert skerry("backup", file, *source) == 0
    api.post(f"{running}/cancel")
    return finished, api.front(finished), running


def assert_restored(settings, finished, front, running):
    with api_in_process(settings) as api:
        assert api.front(finished) == front
        assert api.get(running)["status"] == "running"  # until its lease runs out
        assert api.upload()


def test_a_sqlite_backup_is_served_as_it_is(server, tmp_path):
    source = "--data-dir", server.settings["data_dir"]
    saved = back_up_beside_a_running_job(server, tmp_path / "skerry.db", *source)
    assert [file.name for file in tmp_path.iterdir()] == ["skerry.db"]
    assert_restored(Settings(data_dir=tmp_path, port=0), *saved)


def test_a_postgres_backup_is_restored(server_on_postgres, postgres_server, tmp_path):
    source = "--database-url", server_on_postgres.settings["database_url"]
    saved = back_up_beside_a_running_job(server_on_postgres, tmp_path / "dump", *source)
    with scratch_postgres(postgres_server) as url:
        subprocess.run(["pg_restore", "--dbname", url, tmp_path / "dump"], check=True)
        assert_restored(Settings(database_url=url, port=0), *saved)


def test_no_secret_is_on_the_command_line_of_pg_dump(postgres_url, tmp_path, monkeypatch):
    spy = tmp_path / "pg_dump"
    spy.write_text(
        f'#!/bin/sh\necho "$@" >{tmp_path}/arguments; cp "$PGSERVICEFILE" {tmp_path}/service\n'
        f'exec {shutil.which("pg_dump")} "$@"\n'
    )
    spy.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    url = make_url(postgres_url).update_query_dict({"sslpassword": "of-the-key"})
    url = url.set(password=url.password or "of-the-role")
    assert skerry("backup", tmp_path / "dump", "--database-url", url.render_as_string(False)) == 0
    arguments = (tmp_path / "arguments").read_text()
    assert url.database in arguments and "password=" not in arguments
    assert "sslpassword=of-the-key" in (tmp_path / "service").read_text()


def test_a_backup_overwrites_nothing_and_invents_no_database(tmp_path, capsys):
    (tmp_path / "old").write_text("precious")
    assert skerry("backup", tmp_path / "old", "--data-dir", tmp_path) != 0
    assert skerry("backup", tmp_path / "new", "--data-dir", tmp_path / "typo") != 0
    assert "There is no database" in capsys.readouterr().err
    assert [file.read_text() for file in tmp_path.iterdir()] == ["precious"]
