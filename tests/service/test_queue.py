"""Turns and leases, with the test in the part of the runners."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from skerry_schema.errors import Refusal
from skerry_service.queue import fair_share, leases, lifecycle
from skerry_service.runner.attempts import ComparisonAttempt, JobAttempt
from skerry_service.runner.ranking_process import RankingProcess
from skerry_service.storage.backend import Backend
from skerry_service.storage.schema import comparisons, jobs
from tests.service.helpers import batch_spec, id_of, job_spec

LONG, EXPIRED = 600, -1


def claim(backend, free_slots=1, seconds=LONG):
    with backend.database.write() as connection:
        return fair_share.claim_job(connection, free_slots, seconds)


def end(backend, lease):
    with backend.database.write() as connection:
        lifecycle.fail(connection, jobs, lease.id, Refusal("search_failed", "The test says so."))


def recover(backend, max_attempts=5):
    with backend.database.write() as connection:
        for lease in leases.expired(connection):
            leases.record_crash(connection, lease, "its runner vanished", max_attempts)


def one_at_a_time(backend):
    while lease := claim(backend):
        end(backend, lease)
        yield lease.id


def submit_batch(api, size):
    path = api.compare(batch_spec([api.upload()], ["knn"], seeds=list(range(size))))
    return api.get(path)["jobs"]


def test_single_jobs_go_in_the_order_they_came(api, backend):
    submitted = [id_of(api.submit()) for _ in range(3)]
    assert list(one_at_a_time(backend)) == submitted


def test_batches_do_not_starve_a_small_job(api, backend):
    first, second, small = submit_batch(api, 5), submit_batch(api, 5), id_of(api.submit())
    assert list(one_at_a_time(backend))[:5] == [first[0], second[0], small, first[1], second[1]]


def test_a_small_job_starts_though_a_batch_fills_every_slot(api, backend):
    submit_batch(api, 5)
    assert claim(backend, free_slots=2) and claim(backend, free_slots=1)
    assert claim(backend, free_slots=0) is None
    small = id_of(api.submit())
    assert claim(backend, free_slots=-1) is None
    assert claim(backend, free_slots=0).id == small


def test_a_key_with_nothing_running_starts_though_others_exceed_the_slots(start_api, backend):
    api = start_api(api_keys=f"ann:{'a' * 16},bob:{'b' * 16}")
    api.http.headers["Authorization"] = f"Bearer {'a' * 16}"
    api.submit(), submit_batch(api, 1)
    assert claim(backend) and claim(backend, free_slots=-1) is None
    api.http.headers["Authorization"] = f"Bearer {'b' * 16}"
    bobs = id_of(api.submit())
    assert claim(backend, free_slots=None) is None
    assert claim(backend, free_slots=-1).id == bobs


def test_keys_take_turns_however_many_batches_they_have(start_api, backend):
    api = start_api(api_keys=f"ann:{'a' * 16},bob:{'b' * 16}")
    api.http.headers["Authorization"] = f"Bearer {'a' * 16}"
    anns = [job for _ in range(3) for job in submit_batch(api, 2)]
    api.http.headers["Authorization"] = f"Bearer {'b' * 16}"
    submit_batch(api, 3)
    turns = ["ann" if job in anns else "bob" for job in one_at_a_time(backend)]
    assert turns == ["ann", "bob"] * 3 + ["ann"] * 3


def test_racing_runners_never_claim_the_same_job(api, backend):
    submitted = submit_batch(api, 40)

    def drain(_):
        own = Backend(backend.settings)
        claimed = [lease.id for lease in iter(lambda: claim(own), None)]
        own.database.close()
        return claimed

    with ThreadPoolExecutor(4) as pool:
        claimed = [job for share in pool.map(drain, range(4)) for job in share]
    assert sorted(claimed) == sorted(submitted)


def test_a_runner_presumed_dead_can_change_nothing(api, backend):
    api.submit()
    stale = claim(backend, seconds=EXPIRED)
    recover(backend)
    successor = claim(backend, seconds=EXPIRED)
    assert (successor.id, successor.attempt) == (stale.id, stale.attempt + 1)
    with backend.database.write() as connection:
        leases.renew(connection, [stale], LONG)
        assert leases.expired(connection) == [successor]
        with pytest.raises(leases.LeaseLost):
            stale.check(connection)


def test_a_renewed_lease_is_left_alone(api, backend):
    job = api.submit()
    lease = claim(backend, seconds=EXPIRED)
    with backend.database.write() as connection:
        leases.renew(connection, [lease], LONG)
    recover(backend)
    assert api.get(job)["status"] == "running"


def test_a_job_that_keeps_crashing_fails_with_the_reason(api, backend):
    job = api.submit()
    while claim(backend, seconds=EXPIRED):
        recover(backend, max_attempts=3)
    assert [event["status"] for event in api.events(job)] == ["queued", "running"] * 3 + ["failed"]
    assert "3 times" in (detail := api.get(job)["error"]["detail"]) and "vanished" in detail


def test_a_job_that_gets_further_between_crashes_never_fails(api, backend):
    job = api.submit()
    for _ in range(6):
        lease = claim(backend, seconds=EXPIRED)
        JobAttempt(backend, lease, threading.Event(), cluster=None).checkpoint(b"one more round")
        recover(backend, max_attempts=3)
    assert api.get(job)["status"] == "queued"


def test_tables_are_leased_once_the_last_job_has_ended(api, backend):
    def claim_tables(seconds):
        with backend.database.write() as connection:
            return fair_share.claim_comparison(connection, seconds)

    submit_batch(api, 2)
    end(backend, claim(backend))
    last = claim(backend)
    assert claim_tables(LONG) is None
    end(backend, last)
    first = claim_tables(EXPIRED)
    assert claim_tables(LONG) is None
    recover(backend)
    assert claim_tables(LONG) == leases.Lease(comparisons, first.id, 2)


def test_only_an_unexpected_failure_logs_a_traceback(api, backend, caplog):
    api.submit()
    JobAttempt(backend, claim(backend), threading.Event(), cluster=None).run()
    submit_batch(api, 1)
    end(backend, claim(backend))
    with backend.database.write() as connection:
        lease = fair_share.claim_comparison(connection, LONG)
    ComparisonAttempt(backend, lease, threading.Event(), RankingProcess()).run()
    fault, refused = (record for record in caplog.records if record.message == "work.failed")
    assert fault.exc_info and not refused.exc_info
    assert "No job has a front" in refused.reason


def test_a_waiting_job_and_readyz_say_that_there_is_no_runner(api):
    assert "No runner" in api.get(api.submit(job_spec(api.upload())))["waiting_for"]
    answer = api.http.get("/readyz")
    assert answer.status_code == 503 and "No runner" in answer.json()["detail"]
    assert api.get("/healthz")["status"] == "ok"
