"""How CPUs are used, shared between keys, and asked for.

python -m benchmarks.sharing [busy] [turns] [comparisons] [demand] [--cpus 16] [--fronts 500]
"""

import argparse
import socket
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
import psutil

from benchmarks import sleeping
from benchmarks.ray_nodes import ray_nodes
from benchmarks.server_process import ServerProcess, wait_for, wait_until_final

KEYS = {"ann": "a" * 16, "bob": "b" * 16}
PATIENCE_SECONDS = 3600
Finding = tuple[str, bool]  # what was found, and whether it meets its aim


class User:
    def __init__(self, server: ServerProcess, name: str | None = None) -> None:
        headers = {"Authorization": f"Bearer {KEYS[name]}"} if name else {}
        self.http = httpx.Client(base_url=server.url, headers=headers, timeout=900, trust_env=False)

    def data(self, rows: int) -> dict[str, str]:
        table = self.http.post(f"/v1/examples/three_classes?rows={rows}").raise_for_status()
        return {"dataset": table.json()["id"], "target": "class"}

    def start(self, kind: str, **spec: Any) -> str:
        answer = self.http.post(f"/v1/{kind}", json=spec)
        if not answer.is_success:
            raise RuntimeError(answer.text)
        return f"/v1/{kind}/{answer.json()['id']}"

    def get(self, path: str) -> dict[str, Any]:
        return self.http.get(path).raise_for_status().json()

    def finish(self, path: str) -> dict[str, Any]:
        state = wait_until_final(self.http, path, PATIENCE_SECONDS, pause=0.2)
        if state["status"] != "succeeded":
            raise RuntimeError(f"{path} {state['status']}: {state['error']}")
        return state

    def seconds_for(self, kind: str, **spec: Any) -> float:
        started = time.perf_counter()
        self.finish(self.start(kind, **spec))
        return time.perf_counter() - started


def server_with_keys(folder: Path, **settings: object) -> ServerProcess:
    keys = ",".join(f"{name}:{secret}" for name, secret in KEYS.items())
    return ServerProcess(folder, api_keys=keys, max_cpus=2, **settings)


def busy(folder: Path, options: argparse.Namespace) -> Iterator[Finding]:
    """A simulation: a sleeping fit stands for a busy CPU, while all other work is real."""
    plugins = sleeping.plugin_environment(folder)
    with ServerProcess(folder, plugins, max_cpus=options.cpus) as server:
        wait_for(lambda: server.http.get("/readyz").is_success, PATIENCE_SECONDS, pause=1)
        user = User(server)
        data = user.data(300)
        for name, seeds, aim in (("one job", 1, 6), ("a batch of 12", 12, 13)):
            started = time.perf_counter()
            if seeds == 1:
                jobs = [user.start("jobs", data=data, family={"name": "sleeping"})]
            else:
                spec = {"data": [data], "families": ["sleeping"], "seeds": list(range(seeds))}
                ids = user.get(user.start("comparisons", **spec))["jobs"]
                jobs = [f"/v1/jobs/{id}" for id in ids]
            for job in jobs:
                user.finish(job)
            seconds = time.perf_counter() - started
            cpus = sleeping.take_seconds_slept(folder) / seconds
            yield f"{name}: {cpus:.1f} of {options.cpus} CPUs busy for {seconds:.1f} s", cpus >= aim


def small_work(user: User) -> Callable[[str], Iterator[Finding]]:
    """Gives a function that times a small job and a small comparison."""
    data, search = user.data(300), {"generations": 8}

    def timed(when: str) -> Iterator[Finding]:
        job = user.seconds_for("jobs", data=data, family={"name": "mlr"})
        batch = user.seconds_for("comparisons", data=[data], families=["knn", "mlr"], search=search)
        yield f"{when}: a job in {job:.1f} s, a comparison in {batch:.1f} s", max(job, batch) <= 15

    return timed


def turns(folder: Path, _: argparse.Namespace) -> Iterator[Finding]:
    with server_with_keys(folder) as server:
        ann, timed = User(server.wait_until_ready(), "ann"), small_work(User(server, "bob"))
        yield from timed("alone")
        family = {"name": "mlp", "hidden": 1024}
        slow = ann.start("jobs", data=ann.data(5000), family=family, search={"folds": 20})
        wait_for(lambda: ann.get(slow)["status"] == "running")
        time.sleep(5)
        yield from timed("beside another key's mlp of 1,024 units and 20 folds")
        yield "which was still running", ann.get(slow)["status"] == "running"


def comparisons(folder: Path, options: argparse.Namespace) -> Iterator[Finding]:
    with server_with_keys(folder) as server:
        ann, timed = User(server.wait_until_ready(), "ann"), small_work(User(server, "bob"))
        search = {"preset": "paper", "generations": options.generations}
        spec = {"data": ann.data(1000), "family": {"name": "knn"}}
        seeds = range(options.fronts)
        paths = [ann.start("jobs", **spec, search=search | {"seed": seed}) for seed in seeds]
        jobs = [ann.finish(path)["id"] for path in paths]
        stored = sum(file.stat().st_size for file in folder.glob("skerry.db")) / 1e6

        large = ann.start("comparisons", jobs=jobs)
        wait_for(lambda: ann.get(large)["ranking_progress"])
        ann.http.post(f"{large}/cancel").raise_for_status()
        wait_for(lambda: not workers_of(server, "ranking_process"), seconds=5)
        yield from timed("after a cancelled large comparison")

        large, peak, started = ann.start("comparisons", jobs=jobs), 0, time.perf_counter()
        while (state := ann.get(large))["status"] in ("queued", "running"):
            with suppress(psutil.NoSuchProcess):
                processes = [
                    psutil.Process(server.process.pid),
                    *workers_of(server, "ranking_process"),
                ]
                peak = max(peak, sum(process.memory_info().rss for process in processes))
            time.sleep(0.2)
        code = state["error"]["code"] if state["error"] else state["status"]
        yield (
            f"{len(jobs)} fronts, {stored:,.0f} MB stored: {code} after "
            f"{time.perf_counter() - started:.0f} s; server and ranker {peak / 1e6:,.0f} MB",
            code in ("succeeded", "limit_exceeded") and peak < 3e9,
        )


def workers_of(server: ServerProcess, module: str = "offload.child") -> list[psutil.Process]:
    """Those that were started with this module."""
    found = []
    for child in psutil.Process(server.process.pid).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] if module in " ".join(child.cmdline()) else []
    return found


def demand(folder: Path, _: argparse.Namespace) -> Iterator[Finding]:
    """Plays the autoscaler: reads the demand that Ray's head reports to it, and adds a node."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with ray_nodes() as nodes:
        nodes.add(num_cpus=0, gcs_server_port=port)
        with ServerProcess(folder, ray_address=f"127.0.0.1:{port}", idle_seconds=2) as server:
            user = User(server)
            wait_for(lambda: "full" in server.http.get("/readyz").text)
            yield f"no nodes and no jobs: {nodes.demand()} CPUs asked for", not nodes.demand()
            job = user.start("jobs", data=user.data(300), family={"name": "knn"})
            wait_for(lambda: nodes.demand() >= 4, seconds=60)
            yield f"a queued job: {nodes.demand()} CPUs asked for", nodes.demand() == 4
            nodes.add(num_cpus=2)
            user.finish(job)
            wait_for(lambda: not nodes.demand(), seconds=60)
            wait_for(lambda: not any(server.logged("runner.state")[-1]["actors"].values()), 60)
            yield "2 CPUs join: it succeeds, the demand is withdrawn and the actors stop", True


PARTS = {part.__name__: part for part in (busy, turns, comparisons, demand)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--cpus", type=int, default=16, help="for busy")
    parser.add_argument("--fronts", type=int, default=500, help="for comparisons")
    parser.add_argument("--generations", type=int, default=100, help="of each of those fronts")
    options, has_missed = parser.parse_args(), False
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    for name in options.parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            for found, is_met in PARTS[name](Path(folder), options):
                print("met   " if is_met else "MISSED", found, flush=True)
                has_missed |= not is_met
    sys.exit(has_missed)


if __name__ == "__main__":
    main()
