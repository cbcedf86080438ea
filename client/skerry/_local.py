"""A private server in a child process."""

import os
import re
import subprocess
import sys
import tempfile
import time
import weakref
from pathlib import Path
from typing import IO

from skerry._errors import ServerError
from skerry._packages import needs_packages

START_SECONDS = 180
STOP_SECONDS = 30
# These describe a shared deployment, which a private server must not join.
NOT_INHERITED = ("DATA_DIR", "DATABASE_URL", "RAY_ADDRESS", "API_KEYS", "ADMIN_KEYS")


class LocalServer:
    """Listens on a free loopback port until it is stopped, or until this process ends."""

    def __init__(self, data_dir: str | Path | None, runner: bool) -> None:
        with needs_packages("A server of your own, unlike one at a URL,"):
            import skerry_service  # noqa: F401
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - lives as long as the server
        self._process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("_tether.py"))],
            env=_environment(data_dir, runner),
            stdin=subprocess.PIPE,
            stdout=self._log,
            stderr=self._log,
            start_new_session=True,  # Ctrl-C in a notebook interrupts a cell, not the server
        )
        self.stop = weakref.finalize(self, _stop, self._process, self._log, os.getpid())
        try:
            self.url = self._wait_for_address()
        except BaseException:
            self.stop()
            raise

    def check_running(self) -> None:
        if self._process.poll() is not None:
            raise self._failure(f"ended with code {self._process.returncode}")

    def _wait_for_address(self) -> str:
        deadline = time.monotonic() + START_SECONDS
        while not (found := re.search(r"Skerry is at (http://\S+)\s", self._output())):
            self.check_running()
            if time.monotonic() > deadline:
                raise self._failure(f"did not start within {START_SECONDS} s")
            time.sleep(0.02)
        return found[1]

    def _output(self) -> str:
        return _read_all(self._log).decode(errors="replace")

    def _failure(self, what: str) -> ServerError:
        lines = self._output().strip().splitlines() or ["nothing"]
        detail = f"The local server {what}. The last it said: {lines[-1]}"
        return ServerError("unavailable", detail, context={"log": lines[-100:]})


def _read_all(log: IO[bytes]) -> bytes:
    """The server shares the file's position, so a seek would make it write over its own lines."""
    if sys.platform == "win32":  # which has no pread
        log.seek(0)
        return log.read()
    return os.pread(log.fileno(), os.fstat(log.fileno()).st_size, 0)


def _environment(data_dir: str | Path | None, runner: bool) -> dict[str, str]:
    left_out = {f"SKERRY_{name}" for name in NOT_INHERITED}
    inherited = {name: value for name, value in os.environ.items() if name not in left_out}
    own = {"SKERRY_HOST": "127.0.0.1", "SKERRY_PORT": "0", "PYTHONUNBUFFERED": "1"}
    own["SKERRY_ROLE"] = "all" if runner else "api"
    if data_dir is not None:
        own["SKERRY_DATA_DIR"] = str(Path(data_dir).expanduser().resolve())
    return inherited | own


def _stop(process: subprocess.Popen[bytes], log: IO[bytes], parent: int) -> None:
    if os.getpid() != parent:  # a forked copy of the parent has no say
        return
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
    process.communicate()
    log.close()
