"""Checks a venv that holds only the client: its size, and a whole session against a real server.

python -m benchmarks.client_alone VENV
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.server_process import ServerProcess

MOST_MEGABYTES = 60
SESSION = Path(__file__).with_name("client_session.py")


def main() -> None:
    venv = Path(sys.argv[1]).resolve()
    megabytes = sum(path.lstat().st_size for path in venv.rglob("*")) / 1e6
    print(f"The venv takes {megabytes:.1f} MB, with pip.", flush=True)
    if megabytes >= MOST_MEGABYTES:
        sys.exit(f"That is not under {MOST_MEGABYTES} MB.")
    with (
        tempfile.TemporaryDirectory() as scratch,
        ServerProcess(Path(scratch), max_cpus=1) as server,
    ):
        environment = os.environ | {"SKERRY_URL": server.wait_until_ready().url, "PYTHONPATH": ""}
        command = [venv / "bin" / "python", "-I", SESSION]
        subprocess.run(command, cwd=scratch, env=environment, check=True)


if __name__ == "__main__":
    main()
