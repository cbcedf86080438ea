"""Fair share, with names for workers and with fits that end when the test says so."""

import asyncio

import pytest

from skerry_engine.cluster.scheduler import JobShare, Scheduler


class Fits:
    def __init__(self, workers):
        self.workers, self.running = workers, []
        self.scheduler = Scheduler(lambda: self.workers)

    def want(self, job, count):
        async def fit():
            async with self.scheduler.cpu(job) as worker:
                self.running.append(entry := (job, worker, asyncio.Event()))
                try:
                    await entry[2].wait()
                finally:
                    self.running.remove(entry)

        futures = [self.scheduler.start(fit()) for _ in range(count)]
        self.settle()
        return futures

    def end_oldest(self, count):
        for _ in range(count):
            self.settle(self.running[0][2].set)

    def settle(self, action=lambda: None):
        async def act_and_let_others_run():
            action()
            for _ in range(20):
                await asyncio.sleep(0)

        self.scheduler.start(act_and_let_others_run()).result()


@pytest.fixture
def fits():
    fits = Fits(list("abcdefgh"))
    yield fits
    fits.settle(lambda: [task.cancel() for task in asyncio.all_tasks() - {asyncio.current_task()}])
    fits.scheduler.close()


def test_one_job_gets_every_worker_and_new_ones_too(fits):
    fits.want(job := JobShare("ann"), 20)
    assert sorted(worker for _, worker, _ in fits.running) == fits.workers
    fits.workers.append("i")
    fits.settle(fits.scheduler.workers_changed)
    assert (job.running, job.peak) == (9, 20)


def test_large_fits_wait_for_memory_and_small_ones_do_not(fits):
    fits.scheduler.room = 250
    large, huge, small = (JobShare("ann", fit_bytes=size) for size in (100, 900, 0))
    for job, count in ((large, 3), (huge, 1), (small, 2)):
        fits.want(job, count)
    assert (large.running, huge.running, small.running) == (2, 0, 2)
    fits.end_oldest(5)
    assert (large.running, huge.running) == (0, 1)


def test_owners_share_equally_however_many_jobs_they_have(fits):
    jobs = [JobShare(owner) for owner in ("ann", "ann", "bob")]
    for job in jobs:
        fits.want(job, 50)
    fits.end_oldest(20)
    assert [job.running for job in jobs] == [2, 2, 4]


def test_a_job_starts_one_fit_though_every_worker_is_busy(fits):
    fits.want(slow := JobShare("ann"), 20)
    fits.want(small := JobShare("bob"), 5)
    assert (slow.running, small.running) == (8, 1)


def test_a_cancelled_job_leaves_its_workers_to_the_others(fits):
    futures = fits.want(gone := JobShare("ann"), 20)
    fits.want(staying := JobShare("bob"), 20)
    fits.settle(lambda: [future.cancel() for future in futures])
    assert (gone.running, len(gone.waiting), staying.running) == (0, 0, 8)
