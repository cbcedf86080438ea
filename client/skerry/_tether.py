"""`python -m skerry_service`, ending when the process that holds its standard input does.

The pipe closes however the parent dies, even by SIGKILL, when no clean-up of its own can run.
"""

import os
import runpy
import signal
import sys
import tempfile
import threading
import time

GRACE_SECONDS = 30


def end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os._exit(1)


def serve() -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    threading.Thread(target=end_with_parent, daemon=True).start()
    with tempfile.TemporaryDirectory(prefix="skerry-") as scratch:
        os.environ.setdefault("SKERRY_DATA_DIR", scratch)
        # Ray's workers import from the working directory, where a user's file could hide a module.
        os.chdir(scratch)
        runpy.run_module("skerry_service", run_name="__main__")


if __name__ == "__main__":
    serve()
