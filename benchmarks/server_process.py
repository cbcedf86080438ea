"""A real server in a process of its own, for tests and benchmarks."""

import json
import os
import secrets
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import httpx
import psycopg

from skerry_schema.base import FINAL_STATUSES

Value = TypeVar("Value")


def wait_for(probe: Callable[[], Value | None], seconds: float = 240, pause: float = 0.05) -> Value:
    """The first answer of `probe` that is true."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {probe.__qualname__}")
        time.sleep(pause)
    return answer


def wait_until_final(
    http: httpx.Client, path: str, seconds: float = 240, pause: float = 0.05
) -> dict[str, Any]:
    """The job or comparison at `path`, once it has ended."""

    def ended() -> dict[str, Any] | None:
        state = http.get(path).raise_for_status().json()
        return state if state["status"] in FINAL_STATUSES else None

    return wait_for(ended, seconds, pause)


class ServerProcess:
    """Keeps its data and its log in `folder`.

    `variables` are added to its environment. `settings` are those of `Settings`.
    """

    def __init__(
        self, folder: Path, variables: dict[str, str] | None = None, **settings: object
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._variables = variables or {}
        self.log_path = folder / "server.log"
        self.settings = {"port": 0, "data_dir": folder} | settings

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def start(self) -> Self:
        """Returns once the server listens, which is before it is ready."""
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                [sys.executable, "-m", "skerry_service"],
                env=self._environment(),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        for line in self.process.stdout or ():
            if line.startswith("Skerry is at "):
                self.url = line.split()[-1]
                self.http = httpx.Client(base_url=self.url, timeout=120, trust_env=False)
                return self
        raise RuntimeError(f"The server did not start:\n{self.log_path.read_text()[-4000:]}")

    def wait_until_ready(self) -> Self:
        wait_for(lambda: self.http.get("/readyz").is_success)
        return self

    def stop(self, signal_number: int = signal.SIGTERM) -> int:
        """The exit code."""
        self.process.send_signal(signal_number)
        try:
            self.process.communicate(timeout=60)
        finally:
            self.process.kill()
            self.http.close()
        return self.process.returncode

    def logged(self, event: str) -> list[dict[str, Any]]:
        lines = self.log_path.read_text().splitlines()
        records = [json.loads(line) for line in lines if line[:8] == '{"time":' and line[-1] == "}"]
        return [record for record in records if record["event"] == event]

    def _environment(self) -> dict[str, str]:
        outer = {name: text for name, text in os.environ.items() if not name.startswith("SKERRY_")}
        given = {name: value for name, value in self.settings.items() if value is not None}
        settings = {f"SKERRY_{name.upper()}": str(value) for name, value in given.items()}
        return outer | self._variables | settings


@contextmanager
def scratch_postgres(server_url: str) -> Iterator[str]:
    """The URL of a new, empty database on that PostgreSQL server, dropped afterwards."""
    name = f"skerry_{secrets.token_hex(6)}"
    with psycopg.connect(server_url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
        try:
            yield urlsplit(server_url)._replace(path=f"/{name}").geturl()
        finally:
            connection.execute(f"DROP DATABASE {name} WITH (FORCE)")
