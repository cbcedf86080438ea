"""G of default jobs as `search.generations` rises to a hundred times its default.

python -m benchmarks.more_generations TRAIN.csv TEST.csv FAMILY ... [--times N ...]
"""

import argparse

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.local_jobs import run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=pd.read_csv)
    parser.add_argument("test", type=pd.read_csv)
    parser.add_argument("families", nargs="+")
    parser.add_argument("--times", type=int, nargs="*", default=[3, 10, 100])
    arguments = parser.parse_args()
    threadpool_limits(1)
    for family in arguments.families:
        usual = None
        for times in (1, *arguments.times):
            search = {"generations": usual and usual * times}
            result = run(arguments.train, family, arguments.test, search=search).outcome.result
            usual = usual or result.generations
            print(
                f"{family}, {result.generations:,} generations, {result.candidates:,} candidates:",
                *(f"{split} G {each['G'].value:.4f}" for split, each in result.scores.items()),
                flush=True,
            )


if __name__ == "__main__":
    main()
