"""The program that a `Worker` runs. Its arguments name the modules to import before it is ready.

It reads its settings and then its orders as pickles, from the server that started it and from
nobody else. It ends at once if its input is closed.
"""

import gc
import os
import pickle
import sys
import threading
import traceback
from collections.abc import Callable
from functools import partial
from importlib import import_module
from queue import SimpleQueue
from typing import Any, BinaryIO

from threadpoolctl import threadpool_limits

from skerry_engine.families.registry import import_built_in
from skerry_schema.errors import Refusal
from skerry_service.storage.backend import Backend

_NICENESS = 5  # after the API, and before the searches, which have 15


def main() -> None:
    send = partial(_send, os.fdopen(os.dup(1), "wb"))
    os.dup2(2, 1)  # a plugin may print
    _warm_up(sys.argv[1:])
    inbox: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(inbox,), daemon=True).start()
    backend = Backend(inbox.get())
    send("result", None)
    while True:
        _obey(backend, send, *inbox.get())


def _warm_up(modules: list[str]) -> None:
    for module in modules:
        import_module(module)
    import_built_in()
    threadpool_limits(1)
    gc.freeze()
    if sys.platform != "win32":
        os.nice(_NICENESS)


def _listen(inbox: SimpleQueue[Any]) -> None:
    try:
        while True:
            inbox.put(pickle.load(sys.stdin.buffer))
    except EOFError:
        pass
    except Exception:
        traceback.print_exc()
    os._exit(0)


def _obey(
    backend: Backend,
    send: Callable[[str, Any], None],
    function: Callable[..., Any],
    arguments: tuple[Any, ...],
) -> None:
    try:
        send("result", function(backend, partial(send, "piece"), *arguments))
    except Refusal as refusal:
        send("error", refusal)
    except MemoryError:
        send("error", MemoryError())
    except Exception:
        send("error", RuntimeError(f"In a worker process:\n{traceback.format_exc()}"))


def _send(pipe: BinaryIO, kind: str, value: Any) -> None:
    message = pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL)
    try:
        pipe.write(message)
        pipe.flush()
    except BrokenPipeError:  # the server has died
        os._exit(0)


if __name__ == "__main__":
    main()
