"""G and δ between families' ROC surfaces, on one shared sample of P."""

import numpy as np

from skerry_engine.comparison.standing import Standing
from skerry_engine.indicators.bootstrap import Resampling, moved
from skerry_engine.indicators.coverage import Coverage
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.search.outcome import Outcome
from skerry_schema.base import Estimate, Split
from skerry_schema.comparisons import Difference, Mistake

_TAILS = [0.025, 0.975]
_CLEAR_LEAD = 3  # Monte Carlo standard errors
_MOST_MISTAKES = 3


def compare_surfaces(labels: list[str], runs: list[list[Outcome]], split: Split) -> Standing:
    """`runs` holds each entry's jobs, one for each seed. An entry's figure is their mean."""
    fronts = [[outcome.values(split).astype(np.float32) for outcome in group] for group in runs]
    sample = Coverage([front for group in fronts for front in group])
    ends = np.cumsum([len(group) for group in runs])[:-1]
    covered = [group.mean(axis=0) for group in np.split(sample.covered, ends)]
    standing = Standing([sample.share(share) for share in covered])
    # Seeds pair up every way, so that the identity between G and δ holds for the means too.
    standing.delta = [[sample.share(a * (1 - b) * (a is not b)) for b in covered] for a in covered]
    logs = _resampled_logs(runs, standing.values) if split == "test" else None
    leader, *others = standing.order()
    for other in others:
        gap, apart = _gap(standing.values, logs, leader, other)
        mistakes = _better_at(sample, covered[other], covered[leader], runs[other][0])
        standing.differences.append(
            Difference(
                leader=labels[leader],
                other=labels[other],
                estimate=gap,
                distinguishable=apart,
                other_is_better_at=mistakes,
            )
        )
    if logs is not None:
        standing.values = [
            _over_rows(v, 10**log) for v, log in zip(standing.values, logs, strict=True)
        ]
    return standing


def _resampled_logs(runs: list[list[Outcome]], values: list[Estimate]) -> np.ndarray:
    """log10 of each entry's G on each resample of the test rows."""
    first = runs[0][0]
    targets = first.problem.targets["test"]
    resampling = Resampling(targets.y, len(first.result.classes or ()), targets.weights)

    def movements(outcome: Outcome) -> np.ndarray:
        x, members = outcome.problem.rows["test"].x[resampling.rows], outcome.members
        return resampling.movements(
            outcome.values("test"),
            members.model_index,
            members.attributes,
            lambda model: outcome.fitted(model).predict(x),
        )

    means = [np.mean([movements(outcome) for outcome in group], axis=0) for group in runs]
    return np.array([moved(value.log10, mean) for value, mean in zip(values, means, strict=True)])


def _over_rows(estimate: Estimate, resampled: np.ndarray) -> Estimate:
    low, high = np.quantile(resampled, _TAILS)
    low, high = min(low, estimate.value or 0), max(high, estimate.value or 0)
    return estimate.model_copy(update={"low": float(low), "high": float(high), "covers": "rows"})


def _gap(
    values: list[Estimate], logs: np.ndarray | None, leader: int, other: int
) -> tuple[Estimate, bool | None]:
    gap = Estimate.exact((values[leader].value or 0) - (values[other].value or 0))
    if logs is None:
        return gap, None
    is_apart = np.mean(logs[leader] <= logs[other]) < _TAILS[0]
    return _over_rows(gap, 10 ** logs[leader] - 10 ** logs[other]), bool(is_apart)


def _better_at(
    sample: Coverage, loser: np.ndarray, leader: np.ndarray, outcome: Outcome
) -> list[Mistake]:
    """The mistakes where the loser covers more of the part of P in which that mistake is rare."""
    labels = outcome.result.classes or []
    pairs = [(labels[k], labels[j]) for k, j in CellLayout(len(labels)).pairs]
    leads = sample.lead_where_rare(loser, leader)
    best = [cell for cell in np.argsort(-leads)[:_MOST_MISTAKES] if leads[cell] > _CLEAR_LEAD]
    return [Mistake(true=pairs[cell][0], predicted=pairs[cell][1]) for cell in best]
