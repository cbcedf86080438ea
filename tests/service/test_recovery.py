"""Servers that are stopped, frozen and killed."""

import os
import signal
from collections import Counter
from ipaddress import ip_address

import psutil
import psycopg
import pytest

from benchmarks import faults, sleeping
from benchmarks.server_process import ServerProcess, wait_for
from skerry_service.storage.postgres import WRITERS_LOCK
from tests.service.helpers import ENDLESS, Api, batch_spec, id_of, job_spec


@pytest.fixture(scope="module")
def mortal(tmp_path_factory):
    if not os.getenv("SKERRY_TEST_CLUSTER"):
        pytest.skip("restarts Ray for minutes: set SKERRY_TEST_CLUSTER=1")
    folder = tmp_path_factory.mktemp("mortal")
    plugins = sleeping.plugin_environment(folder)
    with ServerProcess(folder, plugins, max_cpus=1, **faults.QUICK_RECOVERY) as server:
        yield server.wait_until_ready()


def descendants(server):
    return psutil.Process(server.process.pid).children(recursive=True)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_server_and_its_ray_keep_to_loopback(server):
    processes = [psutil.Process(server.process.pid), *descendants(server)]
    sockets = [
        each for process in filter(is_alive, processes) for each in process.net_connections()
    ]
    hosts = {ip_address(end.ip) for each in sockets for end in (each.laddr, each.raddr) if end}
    assert sum(each.status == psutil.CONN_LISTEN for each in sockets) > 3
    assert all((getattr(host, "ipv4_mapped", None) or host).is_loopback for host in hosts), hosts


@pytest.fixture(scope="module")
def trial(mortal):
    return faults.prepare(mortal, [("knn", {"preset": "paper", "generations": 20_000})])


@pytest.mark.parametrize("victim", faults.VICTIMS)
def test_a_job_resumes_and_ends_with_the_undisturbed_front_whatever_is_killed(trial, victim):
    crashed, resumed = trial.count_crashed(), trial.count_resumed()
    for _ in range(4):  # a kill can come before the first checkpoint, or after the job's end
        trial.keep_busy()
        trial.keep_busy()  # progress is reported less often than checkpoints are stored
        trial.kill(victim)
        assert trial.wrong_jobs() == []
        if trial.count_resumed() > resumed:
            break
    assert trial.count_resumed() > resumed and trial.count_crashed() > crashed


def test_a_job_that_keeps_crashing_fails_and_the_one_beside_it_does_not(mortal):
    api = Api(mortal.http)
    dataset, brief = api.upload(), {"preset": "standard", "generations": 1, "islands": 1}
    healthy = api.submit(job_spec(dataset, "sleeping", **brief))
    crashing = api.submit(job_spec(dataset, "crashing", **brief))
    assert "crashed 5 times in a row" in api.wait(crashing, "failed")["error"]["detail"]
    api.wait(healthy)
    assert id_of(healthy) in [line.get("job") for line in mortal.logged("work.crashed")]


def test_sigterm_checkpoints_and_leaves_nothing_behind(mortal):
    api = Api(mortal.http)
    finished = api.submit()
    before = api.wait(finished), api.front(finished), list(api.events(finished))
    job = api.submit(job_spec(api.upload(), generations=ENDLESS))
    done = api.wait_for_progress(job)
    stream, rays = api.events(job), descendants(mortal)
    seen = [next(stream)]

    mortal.process.terminate()
    seen += stream
    assert mortal.process.wait() == 0
    wait_for(lambda: not any(map(is_alive, rays)), seconds=20)

    mortal.stop()
    api = Api(mortal.start().http)
    assert (api.get(finished), api.front(finished), list(api.events(finished))) == before
    assert api.get(job)["status"] == "queued"
    api.post(f"{job}/cancel")
    assert api.wait(job, "cancelled")["result"]["generations"] >= done
    assert seen + list(api.events(job, after=seen[-1]["id"])) == list(api.events(job))


def freeze_in_mid_write(runner):
    """Freeze one of two runners while both wait for the writers' lock, and let them have it."""
    waiting = (
        "SELECT count(*) FROM pg_stat_activity "
        "WHERE datname = current_database() AND wait_event = 'advisory'"
    )
    with psycopg.connect(runner.settings["database_url"], autocommit=True) as connection:
        connection.execute("SELECT pg_advisory_lock(%s)", [WRITERS_LOCK])
        wait_for(lambda: connection.execute(waiting).fetchone()[0] >= 2)
        runner.process.send_signal(signal.SIGSTOP)


def test_runners_share_postgres_and_take_over_from_a_frozen_one(server_on_postgres, tmp_path):
    first, api = server_on_postgres, Api(server_on_postgres.http)
    settings = {"database_url": first.settings["database_url"], "role": "runner", "max_cpus": 1}

    def started(server):
        return [line["job"] for line in server.logged("job.started")]

    with ServerProcess(tmp_path, **settings, **faults.QUICK_RECOVERY) as second:
        assert second.wait_until_ready().http.get("/v1/jobs").status_code == 404
        dataset = api.upload()
        batch = api.wait(api.compare(batch_spec([dataset], ["knn"], seeds=list(range(12)))))
        assert set(started(second)) & set(batch["jobs"])
        runs = Counter(started(first) + started(second))
        assert [runs[job] for job in batch["jobs"]] == [1] * 12

        endless = [api.submit(job_spec(dataset, generations=ENDLESS)) for _ in range(3)]
        victim = wait_for(lambda: [job for job in endless if id_of(job) in started(second)])[0]
        api.wait_for_progress(victim)
        freeze_in_mid_write(second)
        try:
            for job in endless:
                api.post(f"{job}/cancel")
            ended = api.wait(victim, "cancelled")
        finally:
            second.process.send_signal(signal.SIGCONT)
        wait_for(
            lambda: id_of(victim) in [line["job"] for line in second.logged("work.lease_lost")]
        )
        assert id_of(victim) in started(first) and api.get(victim) == ended
