"""How often a comparison tells apart families that are equally good, for each measure.

    python -m benchmarks.equal_families [--trials N] [CASE ...]

Each trial draws a new table. Every family is the same kind of model on its own columns, and all the
sets of columns say equally much about the target, with independent noise. So the families differ
only by the luck of the search rows and of the test rows. It runs in this process, with no server.
"""

import argparse
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.stats import binomtest
from threadpoolctl import threadpool_limits

from skerry_engine.comparison.tables import compare
from skerry_engine.data.table import Table
from skerry_engine.search.in_process import run_in_process
from skerry_engine.specs.resolve import resolve
from skerry_schema.comparisons import Entry
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec

_ROWS = 800  # of which a quarter are test rows
_COLUMNS = 3  # of each family
_GROUP_ROWS = 8


@dataclass(frozen=True)
class Case:
    problem: dict[str, Any] = field(default_factory=dict)
    n_classes: int | None = 3
    family: str = "mlr"
    n_families: int = 2
    grouped: bool = False  # rows come in groups of near copies
    handicap: float = 1  # the last family's signal over the others'


def _tradeoff(*objectives: str) -> dict[str, Any]:
    return {"kind": "tradeoff", "objectives": list(objectives)}


_M = {"kind": "separability"}
CASES = {
    "G": Case(),
    "G_two_classes": Case(n_classes=2),
    "M": Case(_M),
    "hypervolume": Case(_tradeoff("log_loss", "n_features")),
    "hypervolume_regression": Case(_tradeoff("mse", "n_features"), None, "linear"),
    "M_five_families": Case(_M, n_families=5),
    "M_groups": Case(_M, grouped=True),
    "M_one_weaker": Case(_M, handicap=0.6),
}


def _table(case: Case, rng: np.random.Generator) -> Table:
    repeats = _GROUP_ROWS if case.grouped else 1
    n = _ROWS // repeats
    if case.n_classes:
        y = rng.permutation(n) % case.n_classes
        signal = 1.5 * np.eye(_COLUMNS)[y]
    else:
        y = rng.standard_normal(n)
        signal = y[:, None] * [1, 0.6, 0.3]
    columns = {"y": y.repeat(repeats), "group": np.arange(n).repeat(repeats)}
    for family in range(case.n_families):
        strength = case.handicap if family == case.n_families - 1 else 1
        x = (strength * signal + rng.standard_normal(signal.shape)).repeat(repeats, axis=0)
        x += 0.1 * rng.standard_normal(x.shape)
        columns |= {f"{family}_{i}": column for i, column in enumerate(x.T)}
    return Table.from_frame(columns)


def told_apart(case: Case, trial: int) -> bool:
    """Whether the test table calls any family clearly behind the leader."""
    table, outcomes = _table(case, np.random.default_rng(trial)), {}
    for label in map(str, range(case.n_families)):
        others = [name for name in table.names if name != "y" and not name.startswith(label)]
        data = {"ignore": others, "group": "group" if case.grouped else None}
        search = {"generations": 8 if "objectives" in case.problem else 2, "seed": trial}
        spec = JobSpec.model_validate(
            {
                "data": {"dataset": "table", "target": "y"} | data,
                "family": {"name": case.family},
                "problem": case.problem,
                "search": search | ({"cost_samples": 300} if case == CASES["G"] else {}),
            }
        )
        outcomes[label] = run_in_process(*resolve(spec, {"table": table}, Limits()))
    entries = [Entry(label=label, family=case.family, jobs=[label]) for label in outcomes]
    return any(each.distinguishable for each in compare("table", entries, outcomes)[0].differences)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of: {', '.join(CASES)}")
    parser.add_argument("--trials", type=int, default=200)
    arguments = parser.parse_args()
    threadpool_limits(1)
    print("| case | trials | told apart | 95% interval |\n| --- | --- | --- | --- |")
    for name in arguments.cases or CASES:
        trials = arguments.trials
        hits = sum(told_apart(CASES[name], trial) for trial in range(trials))
        low, high = binomtest(hits, trials).proportion_ci()
        print(f"| {name} | {trials} | {hits / trials:.1%} | {low:.1%} to {high:.1%} |", flush=True)


if __name__ == "__main__":
    main()
