"""G and δ between families' ROC surfaces, on one shared sample of P."""

from functools import partial

import numpy as np

from skerry_engine.comparison.runs import Run, Runs, every
from skerry_engine.comparison.standing import Standing
from skerry_engine.indicators.coverage import AIMED, Coverage
from skerry_engine.kernels.cells import CellLayout
from skerry_schema.base import Label, Split
from skerry_schema.comparisons import Mistake

_CLEAR_LEAD = 3  # Monte Carlo standard errors
_MOST_MISTAKES = 3
MOST_DELTA_ENTRIES = 100  # δ has a cell for each pair, and is part of every answer
_AIMED_IN_ALL = 100_000  # samples, since every front is checked against all of them


def compare_surfaces(runs: Runs, split: Split) -> Standing:
    """An entry's figure is the mean over its seeds."""
    jobs = every(runs)
    aimed = min(AIMED, _AIMED_IN_ALL // len(jobs))
    sample = Coverage([partial(_rates, run, split) for run in jobs], aimed=aimed)
    ends = np.cumsum([len(seeds) for seeds in runs.values()])[:-1]
    covered = [seeds.mean(axis=0) for seeds in np.split(sample.covered, ends)]
    standing = Standing(list(runs), [sample.share(share) for share in covered])
    if len(runs) <= MOST_DELTA_ENTRIES:
        # Seeds pair up every way, so that the identity between G and δ holds for the means too.
        standing.delta = [
            [sample.share(a * (1 - b) * (a is not b)) for b in covered] for a in covered
        ]
    (leader, *others), classes = standing.order(), jobs[0].result.classes or []
    for other in others:
        standing.better_at[other] = _better_at(sample, covered[other], covered[leader], classes)
    return standing


def _rates(run: Run, split: Split) -> np.ndarray:
    return run.load().values(split).astype(np.float32)


def _better_at(
    sample: Coverage, loser: np.ndarray, leader: np.ndarray, labels: list[Label]
) -> list[Mistake]:
    """The mistakes where the loser covers more of the part of P in which that mistake is rare."""
    pairs = [(labels[k], labels[j]) for k, j in CellLayout(len(labels)).pairs]
    leads = sample.lead_where_rare(loser, leader)
    best = [cell for cell in np.argsort(-leads)[:_MOST_MISTAKES] if leads[cell] > _CLEAR_LEAD]
    return [Mistake(true=pairs[cell][0], predicted=pairs[cell][1]) for cell in best]
