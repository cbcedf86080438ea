"""Kill islands, the archive actor and the server at random moments, and compare the fronts.

python -m benchmarks.faults [--kills 30] [--postgres URL]
"""

import argparse
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from benchmarks.server_process import ServerProcess, scratch_postgres, wait_for, wait_until_final

VICTIMS = ("island", "archive", "server")
SEARCHES = (
    ("knn", {"preset": "paper", "generations": 3_000}),
    ("mlr", {"preset": "paper", "generations": 3_000}),
    ("tree", {"preset": "standard", "generations": 120}),
)


# So that a job of seconds has checkpoints, and a dead server's jobs are soon taken up.
QUICK_RECOVERY = {"lease_seconds": 2, "checkpoint_seconds": 0.2}


@dataclass
class Trial:
    """Jobs on one server that is killed, beside the fronts they have when left in peace."""

    server: ServerProcess
    specs: list[dict[str, Any]]
    jobs: dict[str, int] = field(default_factory=dict)
    kills: Counter[str] = field(default_factory=Counter)

    def __post_init__(self) -> None:
        peaceful = [self._submit(spec) for spec in self.specs]
        self._expected = [self._front(job) for job in peaceful]
        if None in self._expected:
            raise RuntimeError("A job failed without any fault.")

    def keep_busy(self) -> None:
        """Returns when some job has got further, having submitted more if needed."""
        before = _generations(self._listed("queued") + self._listed("running"))

        def under_way() -> bool:
            running, queued = self._listed("running"), self._listed("queued")
            if len(running) + len(queued) < min(2, len(self.specs)):
                which = len(self.jobs) % len(self.specs)
                self.jobs[self._submit(self.specs[which])] = which
            return any(done > before.get(job, 0) for job, done in _generations(running).items())

        wait_for(under_way, seconds=900, pause=0.2)

    def kill(self, victim: str, rng: random.Random | None = None) -> None:
        """Kill the server or all actors of one kind. With `rng`, only one, which may be idle."""
        if victim == "server":
            self.server.stop(signal.SIGKILL)
            self.server.start()
        else:
            actors = wait_for(lambda: self._actors(victim))
            for actor in [rng.choice(actors)] if rng else actors:
                with suppress(psutil.NoSuchProcess):
                    actor.kill()
        self.kills[victim] += 1

    def count_crashed(self) -> int:
        return len(self.server.logged("work.crashed"))

    def count_resumed(self) -> int:
        return sum(start["resumed"] for start in self.server.logged("job.started"))

    def wrong_jobs(self) -> list[str]:
        return [
            job for job, which in self.jobs.items() if self._front(job) != self._expected[which]
        ]

    def _actors(self, kind: str) -> list[psutil.Process]:
        """Only the server's own descendants, in case a logged id has been reused."""
        pids = self.server.logged("runner.state")[-1]["actors"][kind]
        descendants = psutil.Process(self.server.process.pid).children(recursive=True)
        return [process for process in descendants if process.pid in pids]

    def _listed(self, status: str) -> list[dict[str, Any]]:
        return self.server.http.get("/v1/jobs", params={"status": status}).json()["items"]

    def _submit(self, spec: dict[str, Any]) -> str:
        return self.server.http.post("/v1/jobs", json=spec).raise_for_status().json()["id"]

    def _front(self, job: str) -> bytes | None:
        if wait_until_final(self.server.http, f"/v1/jobs/{job}", 900)["status"] != "succeeded":
            return None
        return self.server.http.get(f"/v1/jobs/{job}/front?format=csv").raise_for_status().content


def _generations(jobs: list[dict[str, Any]]) -> dict[str, int]:
    return {job["id"]: job["progress"]["generations"] for job in jobs}


def prepare(server: ServerProcess, searches: Sequence[tuple[str, dict[str, Any]]]) -> Trial:
    dataset = server.http.post("/v1/examples/three_classes?rows=1000").json()["id"]
    data = {"dataset": dataset, "target": "class"}
    return Trial(server, [{"data": data, "family": {"name": f}, "search": s} for f, s in searches])


def inject(trial: Trial, kills: int, seed: int) -> None:
    rng = random.Random(seed)
    for victim in rng.sample([VICTIMS[n % len(VICTIMS)] for n in range(kills)], kills):
        trial.keep_busy()
        time.sleep(rng.uniform(0, 1))
        trial.kill(victim, rng)
        print(f"killed: {victim}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--postgres", help="a server on which to make a scratch database")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_postgres(options.postgres) if options.postgres else nullcontext() as url,
        ServerProcess(Path(folder), database_url=url, **QUICK_RECOVERY) as server,
    ):
        trial = prepare(server.wait_until_ready(), SEARCHES)
        inject(trial, options.kills, options.seed)
        wrong = trial.wrong_jobs()
        print(f"kills: {dict(trial.kills)}")
        print(f"attempts cut short: {trial.count_crashed()}; resumed: {trial.count_resumed()}")
        print(f"jobs with the undisturbed front: {len(trial.jobs) - len(wrong)}/{len(trial.jobs)}")
        for job in wrong:
            print(job, server.http.get(f"/v1/jobs/{job}").json()["error"] or "another front")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
