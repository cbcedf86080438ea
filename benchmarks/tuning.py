"""Times a fresh process that imports `TunedDecisionClassifier` and tunes 10,000 given scores.

python -m benchmarks.tuning
"""

import resource
import subprocess
import sys
import time

TARGET_SECONDS = 3
RUNS = 3
PROGRAM = """
import numpy as np
from skerry import TunedDecisionClassifier

rng = np.random.default_rng(0)
p = rng.dirichlet(np.ones({n_classes}), 10_000)
y = (p.cumsum(axis=1) < rng.random((len(p), 1))).sum(axis=1)
TunedDecisionClassifier("precomputed", limits=[{{"true": 1, "max": 0.1}}]).fit(p, y)
"""


def seconds(program: str) -> tuple[float, float]:
    """Of CPU time, and on the clock."""

    def now() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime, time.perf_counter()

    before = now()
    subprocess.run([sys.executable, "-W", "ignore", "-c", program], check=True)
    after = now()
    return after[0] - before[0], after[1] - before[1]


def main() -> None:
    cpu, clock = min(seconds("import sklearn.base") for _ in range(RUNS))
    print(f"Importing scikit-learn alone: {cpu:.2f} s of CPU, {clock:.2f} s on the clock")
    for n_classes in (2, 5):
        # The least of several, since the first may compile kernels.
        cpu, clock = min(seconds(PROGRAM.format(n_classes=n_classes)) for _ in range(RUNS))
        print(
            f"{n_classes} classes: {cpu:.2f} s of CPU, {clock:.2f} s on the clock; the target is "
            f"{TARGET_SECONDS} s"
        )


if __name__ == "__main__":
    main()
