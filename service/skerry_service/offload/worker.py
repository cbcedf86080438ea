"""A process that runs the server's functions, one at a time, and can be killed in mid-call."""

import mmap
import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from skerry_service.config.settings import Settings

Value = TypeVar("Value")
Emit = Callable[[Any], Any]


class WorkerEnded(Exception):
    """The process was killed, or crashed, before it had answered."""


class Worker:
    """Starts at once, since importing `modules` takes seconds. It only ever reads the database."""

    def __init__(self, *modules: str) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "skerry_service.offload.child", *modules],
            env={name: text for name, text in os.environ.items() if name[:7] != "SKERRY_"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for the server, which then stops this
        )
        self.is_prepared = self._is_killed = False

    def prepare(self, settings: Settings, cache_bytes: int) -> None:
        """Give it its settings, and wait for its imports. Call it once, before any `call`."""
        no_keys = {"host": "127.0.0.1", "api_keys": [], "admin_keys": []}
        self._exchange(settings.model_copy(update=no_keys | {"cache_bytes": cache_bytes}))
        self.is_prepared = True

    def call(self, function: Callable[..., Value], emit: Emit, *arguments: Any) -> Value:
        """`function(backend, emit, *arguments)` there. What it emits reaches `emit` here."""
        return self._exchange((function, arguments), emit)

    @property
    def is_alive(self) -> bool:
        return not self._is_killed and self._process.poll() is None

    def memory_bytes(self) -> int:
        """What it holds beyond the libraries' shared files. Only Linux says; elsewhere it is 0."""
        try:
            _, resident, shared, *_ = Path(f"/proc/{self._process.pid}/statm").read_text().split()
        except OSError:
            return 0
        return (int(resident) - int(shared)) * mmap.PAGESIZE

    def kill(self) -> None:
        """Safe from any thread. A call that is under way raises `WorkerEnded`."""
        self._is_killed = True
        self._process.kill()

    def close(self) -> None:
        with suppress(BrokenPipeError), self._process:
            self.kill()

    def _exchange(self, order: object, emit: Emit = lambda _: None) -> Any:
        orders, answers = self._process.stdin, self._process.stdout
        assert orders and answers
        try:
            pickle.dump(order, orders)
            orders.flush()
            while (answer := pickle.load(answers))[0] == "piece":
                emit(answer[1])
        except BaseException as error:
            self.kill()  # the rest of this answer must not be taken for the next
            if isinstance(error, BrokenPipeError | EOFError | pickle.UnpicklingError):
                raise WorkerEnded from error
            raise
        kind, value = answer
        if kind == "error":
            raise value
        return value
