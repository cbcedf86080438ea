"""Measures Skerry beside the baseline and the peers, and prints one table.

    python -m benchmarks [--data FOLDER] [PART ...]

Without a folder, the public data sets are fetched from OpenML through scikit-learn.
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import parallel, scale, speed, surfaces, tradeoffs
from benchmarks.harness import Bench
from benchmarks.server_process import ServerProcess
from skerry import Client, SkerryWarning

PARTS = {
    part.__name__: part
    for part in (
        *(speed.against_numpy, speed.against_peers, speed.archive, speed.start_up),
        *(parallel.more_cores, parallel.repeated_work),
        *(scale.growth, scale.large, surfaces.imbalance, surfaces.intervals),
        *(tradeoffs.sine, tradeoffs.approaches),
    )
}
_MARKS = {True: "met", False: "missed", None: ""}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--data", type=Path, help="a folder of NAME.train.csv files")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"no such part: {', '.join(sorted(unknown))}")
    if arguments.data and not arguments.data.is_dir():
        parser.error(f"{arguments.data} is not a folder")
    warnings.simplefilter("ignore", SkerryWarning)
    threadpool_limits(1)
    with (
        tempfile.TemporaryDirectory() as scratch,
        ServerProcess(Path(scratch), max_cpus=min(2, os.cpu_count() or 1)) as server,
    ):
        bench = Bench(server.wait_until_ready(), Client(server.url), arguments.data, Path(scratch))
        print("| measure | found | target | |\n| --- | --- | --- | --- |")
        for name in arguments.parts or PARTS:
            for line in PARTS[name](bench):
                print("|", " | ".join([*line[:3], _MARKS[line.met]]), "|", flush=True)


if __name__ == "__main__":
    main()
