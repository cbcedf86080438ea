"""The service under load: status reads beside streams and searches, then many small jobs.

python -m benchmarks.load [--seconds 30] [--jobs 200] [--postgres URL]
"""

import argparse
import asyncio
import random
import sys
import tempfile
import time
from collections import Counter
from contextlib import nullcontext
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
import psutil

from benchmarks.server_process import ServerProcess, scratch_postgres, wait_for, wait_until_final

STREAMS, POLLERS = 200, 50
POLL_PAUSE_SECONDS = 0.25


class Crowd:
    """Clients on bare sockets: they share the server's cores, so they must cost next to nothing."""

    def __init__(self, url: str, jobs: list[str]) -> None:
        self._address, self._jobs = urlsplit(url), jobs
        self.statuses: Counter[int] = Counter()
        self.latencies: list[float] = []  # with every stream open
        self.while_opening: list[float] = []
        self._streaming = 0
        self.events = 0

    async def run(self, seconds: float) -> None:
        clients = [self._listen] * STREAMS + [self._poll] * POLLERS
        tasks = [asyncio.create_task(self._visit(client, n)) for n, client in enumerate(clients)]
        ended, _ = await asyncio.wait(tasks, timeout=seconds)
        for task in ended:
            task.result()

    async def _visit(self, client, number: int) -> None:
        await asyncio.sleep(random.Random(number).uniform(0, 2))
        reader, writer = await asyncio.open_connection(self._address.hostname, self._address.port)
        await client(reader, writer, f"/v1/jobs/{self._jobs[number % len(self._jobs)]}")

    async def _get(self, reader, writer, path: str) -> bytes:
        writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        head = await reader.readuntil(b"\r\n\r\n")
        self.statuses[int(head.split()[1])] += 1
        return head.lower()

    async def _listen(self, reader, writer, path: str) -> None:
        await self._get(reader, writer, f"{path}/events")
        self.events += (await reader.read(2**16)).count(b"event: ")
        self._streaming += 1
        while chunk := await reader.read(2**16):
            self.events += chunk.count(b"event: ")
        raise ConnectionError("A stream was cut.")

    async def _poll(self, reader, writer, path: str) -> None:
        while True:
            record = self.latencies if self._streaming == STREAMS else self.while_opening
            start = time.perf_counter()
            head = await self._get(reader, writer, path)
            await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0]))
            record.append(time.perf_counter() - start)
            await asyncio.sleep(POLL_PAUSE_SECONDS)


def submit(server: ServerProcess, dataset: str, generations: int, seed: int) -> str:
    spec = {
        "data": {"dataset": dataset, "target": "class"},
        "family": {"name": "knn"},
        "search": {"preset": "paper", "generations": generations, "seed": seed},
    }
    return server.http.post("/v1/jobs", json=spec).raise_for_status().json()["id"]


def under_load(server: ServerProcess, dataset: str, seconds: float) -> bool:
    jobs = [submit(server, dataset, 1_000_000, seed) for seed in range(2)]
    wait_for(lambda: server.http.get(f"/v1/jobs/{jobs[-1]}").json()["progress"]["generations"])
    crowd = Crowd(server.url, jobs)
    asyncio.run(crowd.run(seconds))
    p50, p99 = 1000 * np.percentile(crowd.latencies, [50, 99])
    locked = server.log_path.read_text().count("database is locked")
    print(f"{STREAMS} streams got {crowd.events:,} events; answers: {dict(crowd.statuses)}")
    print(f"{len(crowd.latencies):,} status reads: median {p50:.1f} ms, 99th centile {p99:.1f} ms")
    print(f"the slowest read while the streams opened: {1000 * max(crowd.while_opening):.0f} ms")
    print(f'"database is locked": {locked} times')
    print(f"cancel to cancelled: {max(time_cancel(server, job) for job in jobs):.2f} s")
    return set(crowd.statuses) == {200} and not locked


def time_cancel(server: ServerProcess, job: str) -> float:
    start = time.perf_counter()
    server.http.post(f"/v1/jobs/{job}/cancel").raise_for_status()
    wait_until_final(server.http, f"/v1/jobs/{job}")
    return time.perf_counter() - start


def small_jobs(server: ServerProcess, dataset: str, count: int) -> bool:
    process = psutil.Process(server.process.pid)
    seconds, successes, cpu_before = [], 0, sum(process.cpu_times()[:2])
    for number in range(1, count + 1):
        start = time.perf_counter()
        stream = server.http.get(f"/v1/jobs/{submit(server, dataset, 20, number)}/events")
        seconds.append(time.perf_counter() - start)
        successes += '"status":"succeeded"' in stream.text
        if number % max(count // 5, 1) == 0:
            print(f"after {number} small jobs: {footprint(process)}")
    cpu = (sum(process.cpu_times()[:2]) - cpu_before) / count
    print(f"submission to succeeded: median {np.median(seconds):.3f} s, most {max(seconds):.3f} s")
    print(f"CPU of the API and the runner: {1000 * cpu:.0f} ms a job")
    return successes == count


def footprint(server: psutil.Process) -> str:
    children = server.children(recursive=True)
    actors = sum(
        child.name().startswith("ray::") and "IDLE" not in child.name() for child in children
    )
    own, ray = server.memory_info().rss, sum(child.memory_info().rss for child in children)
    return f"server {own / 2**20:.0f} MiB, Ray {ray / 2**20:.0f} MiB, {actors} actors"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--jobs", type=int, default=200)
    parser.add_argument("--postgres", help="a server on which to make a scratch database")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_postgres(options.postgres) if options.postgres else nullcontext() as url,
        ServerProcess(Path(folder), database_url=url) as server,
    ):
        http = server.wait_until_ready().http
        small = http.post("/v1/examples/three_classes").json()["id"]
        large = http.post("/v1/examples/three_classes?rows=2000").json()["id"]
        passed = [
            small_jobs(server, small, options.jobs),
            under_load(server, large, options.seconds),
        ]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
