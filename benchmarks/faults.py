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
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from benchmarks.server_process import ServerProcess, scratch_postgres, wait_for, wait_until_final

VICTIMS = ("island", "archive", "server")
SEARCHES = (
    ("knn", {"preset": "paper", "generations": 20_000}),
    ("mlr", {"preset": "paper", "generations": 20_000}),
    ("tree", {"preset": "standard", "generations": 600}),
)


def quick_recovery(kills: int) -> dict[str, object]:
    """Settings under which a job of seconds has checkpoints, and no run of bad luck fails it."""
    return {"lease_seconds": 2, "checkpoint_seconds": 0.2, "max_attempts": kills + 1}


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
        """Returns when some job is under way, having submitted more if needed."""

        def under_way() -> bool:
            running, queued = self._listed("running"), self._listed("queued")
            if len(running) + len(queued) < min(2, len(self.specs)):
                which = len(self.jobs) % len(self.specs)
                self.jobs[self._submit(self.specs[which])] = which
            return any(job["progress"]["generations"] for job in running)

        wait_for(lambda: self.server.http.get("/readyz").is_success and under_way())

    def kill(self, victim: str, rng: random.Random) -> None:
        if victim == "server":
            self.server.stop(signal.SIGKILL)
            self.server.start()
        else:
            with suppress(psutil.NoSuchProcess):
                rng.choice(wait_for(lambda: self._actors(victim))).kill()
        self.kills[victim] += 1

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


def inject(server: ServerProcess, kills: int, seed: int) -> Trial:
    rng = random.Random(seed)
    dataset = server.http.post("/v1/examples/three_classes?rows=1000").json()["id"]
    data = {"dataset": dataset, "target": "class"}
    trial = Trial(server, [{"data": data, "family": {"name": f}, "search": s} for f, s in SEARCHES])
    for victim in rng.sample([VICTIMS[n % len(VICTIMS)] for n in range(kills)], kills):
        trial.keep_busy()
        time.sleep(rng.uniform(0, 2))
        trial.kill(victim, rng)
        print(f"killed: {victim}", flush=True)
    return trial


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=30)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--postgres", help="a server on which to make a scratch database")
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        scratch_postgres(options.postgres) if options.postgres else nullcontext() as url,
        ServerProcess(Path(folder), database_url=url, **quick_recovery(options.kills)) as server,
    ):
        trial = inject(server.wait_until_ready(), options.kills, options.seed)
        wrong = trial.wrong_jobs()
        resumed = sum(start["resumed"] for start in server.logged("job.started"))
        print(f"kills: {dict(trial.kills)}")
        print(f"attempts cut short: {len(server.logged('work.crashed'))}; resumed: {resumed}")
        print(f"jobs with the undisturbed front: {len(trial.jobs) - len(wrong)}/{len(trial.jobs)}")
        for job in wrong:
            print(job, server.http.get(f"/v1/jobs/{job}").json()["error"] or "another front")
    sys.exit(bool(wrong))


if __name__ == "__main__":
    main()
