"""Predictions beside heavy requests, what those may take, and what one row costs.

python -m benchmarks.serving [--postgres URL] [quick] [flood] [bodies] [heaviest]
"""

import argparse
import json
import signal
import socket
import statistics
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import pandas as pd
import psutil
from sklearn.datasets import load_breast_cancer

from benchmarks.server_process import ServerProcess, scratch_postgres
from benchmarks.sharing import KEYS, User, server_with_keys, workers_of

CLASSES, GROUPS, ROWS = 22, 30, 20_000
JSON = {"Content-Type": "application/json"}
PLAIN = {"method": "min_cost"}
Finding = tuple[str, bool | None]  # what was found, and whether it meets its aim, if it has one


class Scene:
    """A server on which `bob` has small models, and either key can have a large front."""

    def __init__(self, server: ServerProcess) -> None:
        self.server, self.process = server, psutil.Process(server.process.pid)
        self.ann, self.bob = User(server, "ann"), User(server, "bob")
        self._large_jobs: dict[User, str] = {}

    def job(self, user: User, table: pd.DataFrame, **data: Any) -> str:
        upload = user.http.post("/v1/datasets", content=table.to_csv(index=False))
        data |= {"dataset": upload.raise_for_status().json()["id"], "target": "class"}
        search = {"generations": 4, "cost_samples": 20}
        path = user.start("jobs", data=data, family={"name": "mlr"}, search=search)
        user.finish(path)
        return path

    def large_job(self, user: User) -> str:
        if user not in self._large_jobs:
            self._large_jobs[user] = self.job(user, many_classes(), test_fraction=0)
        return self._large_jobs[user]

    @cached_property
    def small(self) -> dict[str, tuple[str, str, dict[str, Any]]]:
        """By what its columns are: a job, its model's route for predictions, and a row."""
        found = {}
        for name, table in small_tables().items():
            job = self.job(self.bob, table)
            model = self.bob.http.post(f"{job}/selections", json=PLAIN).json()["id"]
            row = table.drop(columns="class").to_dict("records")[0]
            found[name] = job, f"/v1/models/{model}/predict", row
        return found

    def processes(self) -> list[psutil.Process]:
        """The server, its workers and its Ray."""
        return [self.process, *self.process.children(recursive=True)]

    def without_ray(self) -> list[psutil.Process]:
        return [self.process, *workers_of(self.server)]

    def at_once(self, requests: list[Callable[[], httpx.Response]]) -> tuple[str, float, float]:
        """What the answers were, the seconds of the slowest, and the most memory meanwhile."""
        started, peak = time.perf_counter(), 0.0
        with ThreadPoolExecutor(len(requests)) as pool:
            answers = [pool.submit(request) for request in requests]
            while wait(answers, timeout=0.05).not_done:
                peak = max(peak, total(memory, self.without_ray()))
        statuses = Counter(outcome(answer.result()) for answer in answers)
        told = ", ".join(f"{count} × {status}" for status, count in sorted(statuses.items()))
        return told, time.perf_counter() - started, peak

    def hanging(self, key: str, path: str, body: Any, callers: int) -> ExitStack:
        """That many callers, who hang up when the stack is closed."""
        content, stack, url = json.dumps(body), ExitStack(), httpx.URL(self.server.url)
        request = (
            f"POST {path} HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEYS[key]}\r\n"
            f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n{content}"
        )
        for _ in range(callers):
            caller = stack.enter_context(socket.create_connection((url.host, url.port or 80)))
            caller.sendall(request.encode())
        return stack


def many_classes() -> pd.DataFrame:
    rng = np.random.default_rng(0)
    y = rng.integers(CLASSES, size=ROWS)
    a, b = (np.array([y % 5, y // 5]) + rng.normal(0, 0.5, (2, ROWS))).round(2)
    groups = [f"g{each}" for each in rng.integers(GROUPS, size=ROWS)]
    return pd.DataFrame({"a": a, "b": b, "group": groups, "class": [f"c{each}" for each in y]})


def small_tables() -> dict[str, pd.DataFrame]:
    numbers = load_breast_cancer(as_frame=True).frame.rename(columns={"target": "class"})
    mixed = numbers.iloc[:, -9:].copy()
    for position, name in enumerate(numbers.columns[:4]):
        mixed[f"band {position}"] = pd.qcut(numbers[name], 5, list("ABCDE")).astype(str)
    return {"30 numbers": numbers, "8 numbers and 4 categories": mixed}


def gap_limits(count: int) -> dict[str, Any]:
    pairs = [(true, said) for true in range(CLASSES) for said in range(CLASSES) if true != said]
    limits = [{"true": f"c{k}", "predicted": f"c{j}", "max_gap": 0.05} for k, j in pairs[:count]]
    return PLAIN | {"by": "group", "rule_by_group": True, "limits": limits}


def total(measure: Callable[[psutil.Process], float], processes: list[psutil.Process]) -> float:
    found = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            found += measure(process)
    return found


def memory(process: psutil.Process) -> float:
    return process.memory_info().rss


def cpu_seconds(process: psutil.Process) -> float:
    return sum(process.cpu_times()[:2])


def outcome(answer: httpx.Response) -> str:
    if answer.is_success:
        return str(answer.status_code)
    problem = answer.json()
    return f"{answer.status_code} {problem['context'].get('limit', problem['code'])}"


def seconds_of(request: Callable[..., httpx.Response], path: str, **options: Any) -> float:
    started = time.perf_counter()
    request(path, **options).raise_for_status()
    return time.perf_counter() - started


def quick(scene: Scene) -> Iterator[Finding]:
    """The two kinds of request alternate in blocks, so that both meet the same conditions."""
    http, blocks, repeats = scene.bob.http, 5, 200

    def cpu_of(request: Callable[..., httpx.Response], path: str, **options: Any) -> float:
        before = cpu_seconds(scene.process)
        for _ in range(repeats):
            request(path, **options).raise_for_status()
        return 1000 * (cpu_seconds(scene.process) - before) / repeats

    for name, (job, predict, row) in scene.small.items():
        pairs = [
            (cpu_of(http.get, job), cpu_of(http.post, predict, json={"rows": [row]}))
            for _ in range(blocks)
        ]
        status, one = np.mean(pairs, axis=0)
        found = f"one row of {name}: {one:.2f} ms of CPU, and a status read {status:.2f} ms"
        yield found, one <= 2 * status
    path = f"{job}/selections?preview=true"
    median = statistics.median(seconds_of(http.post, path, json=PLAIN) for _ in range(200))
    yield f"a plain preview: {1000 * median:.1f} ms (compare another checkout's)", None


def bodies(scene: Scene) -> Iterator[Finding]:
    _, predict, row = scene.small["8 numbers and 4 categories"]
    text = json.dumps(row, separators=(",", ":")).encode()
    body = b'{"rows":[' + b",".join([text] * ((32 << 20) // (len(text) + 1) - 1)) + b"]}"
    before = memory(scene.process)
    others = total(memory, workers_of(scene.server))
    for count in (1, 10):
        send = [lambda: scene.bob.http.post(predict, content=body, headers=JSON)] * count
        told, seconds, peak = scene.at_once(send)
        gained = f"{(peak - others - before) / 1e6:,.0f} MB more, {peak / 1e9:.2f} GB in all"
        found = f"predictions for 32 MiB of JSON: {told} in {seconds:.0f} s, with {gained}"
        yield found, peak < 3e9 and seconds < 60


def flood(scene: Scene) -> Iterator[Finding]:
    http, (job, predict, row) = scene.bob.http, scene.small["30 numbers"]
    curve = {"selection": gap_limits(3), "values": np.linspace(0.01, 0.5, 50).tolist()}
    with scene.hanging("ann", f"{scene.large_job(scene.ann)}/curve", curve, 60):
        previews, predictions, checks = [], [], []
        for _ in range(8):
            predictions.append(seconds_of(http.post, predict, json={"rows": [row]}))
            checks.append(seconds_of(http.get, "/readyz"))
            previews.append(seconds_of(http.post, f"{job}/selections?preview=true", json=PLAIN))
            busy = cores_in_use(scene)
    yield f"60 curves of one key keep {busy:.1f} cores busy", busy > 0.5
    yield f"another key's slowest prediction: {max(predictions):.3f} s", max(predictions) < 1
    yield f"its slowest small preview: {max(previews):.2f} s", max(previews) < 5
    yield f"the slowest /readyz: {max(checks):.3f} s", max(checks) < 1
    time.sleep(5)
    busy = cores_in_use(scene)
    yield f"five seconds after the callers leave: {busy:.2f} cores busy", busy < 0.2


def cores_in_use(scene: Scene) -> float:
    """Over one second, by the processes that outlast it."""
    before = {each: total(cpu_seconds, [each]) for each in scene.processes()}
    time.sleep(1)
    return total(lambda each: cpu_seconds(each) - before[each], list(before))


def heaviest(scene: Scene) -> Iterator[Finding]:
    """From both keys, so that every worker is taken. It stops the server, so it comes last."""
    paths = {
        user: f"{scene.large_job(user)}/selections?preview=true" for user in (scene.ann, scene.bob)
    }
    for count in (20, 200):
        requests = [
            lambda user=user, count=count: user.http.post(paths[user], json=gap_limits(count))
            for user in [*paths] * 5
        ]
        told, seconds, peak = scene.at_once(requests)
        found = f"ten previews of {count} gap limits: {told} within {seconds:.0f} s"
        yield f"{found}, in {peak / 1e9:.2f} GB", peak < 3e9 and seconds < 60
    of_ray = list(set(scene.processes()) - set(scene.without_ray()))
    idle = total(lambda process: process.memory_full_info().pss, of_ray)
    yield f"beside those, Ray's idle processes hold {idle / 1e9:.2f} GB", None
    with scene.hanging("ann", paths[scene.ann], gap_limits(200), 10):
        time.sleep(5)
        processes, started = scene.processes(), time.perf_counter()
        scene.process.send_signal(signal.SIGTERM)
        code = scene.server.process.wait(120)
        while any(map(is_running, processes)) and time.perf_counter() < started + 120:
            time.sleep(0.1)
    seconds = time.perf_counter() - started
    found = f"SIGTERM beside ten more ends {len(processes)} processes in {seconds:.1f} s"
    yield found, seconds < 30 and code == 0


def is_running(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


PARTS = {part.__name__: part for part in (quick, flood, bodies, heaviest)}
MARKS = {True: "met   ", False: "MISSED", None: "      "}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--postgres", help="a server on which to make a scratch database")
    options, verdicts = parser.parse_args(), []
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_postgres(options.postgres) if options.postgres else nullcontext() as url,
        server_with_keys(Path(folder), database_url=url) as server,
    ):
        scene = Scene(server.wait_until_ready())
        for name in filter((options.parts or PARTS).__contains__, PARTS):
            for found, is_met in PARTS[name](scene):
                verdicts.append(is_met)
                print(MARKS[is_met], found, flush=True)
    sys.exit(False in verdicts)


if __name__ == "__main__":
    main()
