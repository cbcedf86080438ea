"""Turns between keys, and the limits on work in workers, with functions whose cost is known."""

import asyncio
import os
import signal
import socket
import time
from contextlib import ExitStack, closing
from pathlib import Path

import psutil
import pytest

from benchmarks.server_process import wait_for
from skerry_schema.errors import Refusal
from skerry_service.api.heavy import TheHeavy
from skerry_service.config.settings import Settings
from skerry_service.offload.pool import Task, WorkerPool
from skerry_service.offload.turns import Turns
from skerry_service.server.app import create_app
from skerry_service.server.process import listen, serve_in_thread
from skerry_service.storage.backend import Backend


def own_pid(backend, emit):
    return os.getpid()


def hold(backend, emit, megabytes=0):
    """Says where it runs once it has that much memory, and never ends."""
    ballast = b"x" * (megabytes << 20)
    emit(os.getpid())
    time.sleep(600)
    return ballast


def fail(backend, emit, error):
    raise error


def hold_and_tell(backend, caller, path):
    hold(backend, lambda pid: path.write_text(str(pid)))


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    """Workers import this file to find the functions above."""
    paths = [str(Path(__file__).parents[2]), os.getenv("PYTHONPATH")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(filter(None, paths)))


@pytest.fixture
def run_with_pool(tmp_path):
    def run(scenario, **settings):
        async def main():
            own = Settings(data_dir=tmp_path, **{"max_heavy_seconds": 600} | settings)
            with closing(WorkerPool(own, [__name__])) as pool:
                await scenario(pool)

        asyncio.run(main())

    return run


class Call:
    def __init__(self, pool, function, *arguments, key="ann"):
        loop = asyncio.get_running_loop()
        self.left, self.pid = loop.create_future(), loop.create_future()

        def emit(pid):
            loop.call_soon_threadsafe(self.pid.set_result, pid)

        self.result = loop.create_task(pool.run(Task(key, self.left, function, emit, arguments)))

    async def refusal(self):
        with pytest.raises(Refusal) as raised:
            await self.result
        return raised.value.status, raised.value.context.get("limit")


def order_of_turns(places, is_shared, keys):
    """The keys that hold a place at first, and those that get one as the oldest is given up."""

    async def main():
        turns, waiting, holding, order = Turns(places, is_shared), [], [], []
        for key in keys:
            stack = ExitStack()
            waiting.append((key, stack, stack.enter_context(turns.queue(key))))
        while waiting:
            await asyncio.sleep(0)
            granted = [each for each in waiting if each[2].done()]
            waiting = [each for each in waiting if each not in granted]
            order.append("".join(key for key, *_ in granted))
            holding += granted
            holding.pop(0)[1].close()
        return order

    return asyncio.run(main())


def test_keys_take_turns_and_the_last_place_is_kept_for_a_key_with_none():
    assert order_of_turns(1, True, "aaabbc") == ["a", "b", "c", "a", "b", "a"]
    assert order_of_turns(3, True, "aaaa") == ["aa", "a", "a"]
    assert order_of_turns(3, True, "aaab") == ["aab", "", "a"]
    assert order_of_turns(3, False, "aaaa") == ["aaa", "a"]


def test_a_flood_is_refused_and_leaves_another_key_its_turn(run_with_pool):
    async def scenario(pool):
        running, leaving, waiting, surplus = (Call(pool, hold) for _ in range(4))
        assert await surplus.refusal() == (429, "max_heavy_waiting")
        leaving.left.set_result(None)
        assert await leaving.refusal() == (400, None)
        assert await waiting.refusal() == (429, "max_heavy_wait_seconds")
        assert await Call(pool, own_pid, key="bob").result != await running.pid
        assert not (running.result.done() or leaving.pid.done() or waiting.pid.done())

    limits = {"max_heavy_requests": 2, "max_heavy_waiting": 2, "max_heavy_wait_seconds": 0.5}
    run_with_pool(scenario, api_keys="ann:" + "a" * 16, **limits)


def test_work_stops_when_nobody_waits_for_it(run_with_pool):
    async def scenario(pool):
        abandoned, cancelled = Call(pool, hold), Call(pool, hold)
        pids = await abandoned.pid, await cancelled.pid
        abandoned.left.set_result(None)
        cancelled.result.cancel()
        assert await abandoned.refusal() == (400, None)
        await asyncio.wait([cancelled.result])
        assert not any(map(psutil.pid_exists, pids))

    run_with_pool(scenario, max_heavy_requests=2)


def test_work_stops_when_its_time_is_up(run_with_pool):
    async def scenario(pool):
        long = Call(pool, hold)
        assert await long.refusal() == (422, "max_heavy_seconds")
        assert not psutil.pid_exists(await long.pid)

    run_with_pool(scenario, max_heavy_requests=1, max_heavy_seconds=1)


@pytest.mark.skipif(not psutil.LINUX, reason="Only Linux says how much memory a worker has")
def test_the_largest_request_gives_way_when_memory_runs_out(run_with_pool):
    async def scenario(pool):
        small = Call(pool, hold)
        await small.pid
        assert await Call(pool, hold, 600).refusal() == (429, "max_heavy_bytes")
        assert not small.result.done()
        small.left.set_result(None)
        await small.refusal()
        assert await Call(pool, hold, 600).refusal() == (422, "max_heavy_bytes")

    run_with_pool(scenario, max_heavy_requests=2, max_heavy_bytes=600 << 20)


def test_a_worker_outlasts_errors_and_is_replaced_if_killed(run_with_pool):
    async def scenario(pool):
        first = await Call(pool, own_pid).result
        assert await Call(pool, fail, Refusal("not_ready", "")).refusal() == (409, None)
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            await Call(pool, fail, ZeroDivisionError()).result
        killed = Call(pool, hold)
        assert await killed.pid == first
        os.kill(first, signal.SIGKILL)
        assert await killed.refusal() == (503, None)
        last = await Call(pool, own_pid).result
        pool.close()
        assert last != first and not psutil.pid_exists(last)

    run_with_pool(scenario, max_heavy_requests=1)


def test_a_caller_that_hangs_up_and_a_server_that_stops_end_their_work(tmp_path):
    settings = Settings(data_dir=tmp_path, port=0, max_heavy_seconds=600)
    backend = Backend(settings)
    backend.database.migrate()
    app, listener = create_app(backend), listen(settings)

    @app.get("/hold/{name}")
    async def route(name: str, heavy: TheHeavy):
        await heavy.compute(hold_and_tell, tmp_path / name)

    def begin(name):
        caller, told = socket.create_connection(listener.getsockname()), tmp_path / name
        caller.sendall(f"GET /hold/{name} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        return caller, int(wait_for(lambda: told.exists() and told.read_text()))

    with closing(backend.database), serve_in_thread(app, listener):
        (leaving, first), (staying, second) = begin("first"), begin("second")
        leaving.close()
        wait_for(lambda: not psutil.pid_exists(first), seconds=60)
        assert psutil.pid_exists(second)
    with staying:
        assert staying.recv(12) == b"HTTP/1.1 503"
    assert not psutil.pid_exists(second)
