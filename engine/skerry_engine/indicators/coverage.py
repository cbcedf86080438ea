"""G and δ: the shares of the region P that fronts of confusion rates dominate.

P is the part of the unit cube where the rates sum to at most Q − 1, that is, where a classifier
beats random allocation. Uniform samples of P cannot see a front that covers less than about one in
a hundred, as any front does with many classes. So each such front adds samples drawn from inside
its own members' corners (Karp and Luby's union estimator), and every sample is weighted by one over
the density of the whole mixture. All figures come from the one weighted sample, so
G(A) − G(B) = δ(A, B) − δ(B, A) exactly. Weights are logarithms: G can be below the smallest float.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache, lru_cache

import numpy as np

from skerry_engine.archive.index import Index
from skerry_engine.kernels.cells import CellLayout
from skerry_schema.base import Estimate

Z95 = 1.959964
FEW_TEST_ROWS = 30  # of a class: fewer inflate G
UNDEFINED = Estimate(value=None, low=None, high=None, covers="nothing")

# Streams of samples. The one that G is reported on steers nothing.
REPORTED, RUNNING, RESAMPLED = 101, 102, 103

AIMED = 4_000  # samples inside the corners of a front that uniform ones seldom hit
_RARE = 0.01
_UNIFORM = 20_000


@cache
def log_region_volume(n_classes: int) -> float:
    """Of P, by inclusion and exclusion, in exact integers."""
    d, top = CellLayout(n_classes).n_cells, n_classes - 1
    total = sum((-1) ** k * math.comb(d, k) * (top - k) ** d for k in range(top))
    return math.log(total) - math.lgamma(d + 1)


def signed_distance(rates: np.ndarray) -> np.ndarray:
    """From the random-allocation simplex: −1 is perfect and 0 is guessing."""
    return (
        rates.sum(axis=1, dtype=np.float64) / (CellLayout.of_width(rates.shape[1]).n_classes - 1)
        - 1
    )


def log_corner_shares(rates: np.ndarray) -> np.ndarray:
    """The volume of the simplex that each member dominates, over the volume of P."""
    d, n_classes = rates.shape[1], CellLayout.of_width(rates.shape[1]).n_classes
    slack = (-signed_distance(rates) * (n_classes - 1)).clip(min=0)
    with np.errstate(divide="ignore"):
        return d * np.log(slack) - math.lgamma(d + 1) - log_region_volume(n_classes)


def log_sum(logs: np.ndarray) -> float:
    top = logs.max(initial=-np.inf)
    return float(top + np.log(np.exp(logs - top).sum())) if np.isfinite(top) else -np.inf


@lru_cache(8)
def region_samples(n_classes: int, count: int, stream: int) -> np.ndarray:
    """About `count` uniform points of P."""
    rng = np.random.default_rng(stream)
    points = _simplex(count, CellLayout(n_classes).n_cells, rng) * np.float32(n_classes - 1)
    points = points[(points <= 1).all(axis=1)]
    points.flags.writeable = False
    return points


def uniform_samples(width: int, count: int = _UNIFORM, stream: int = REPORTED) -> np.ndarray:
    return region_samples(
        CellLayout.of_width(width).n_classes, min(count, 4_000_000 // width), stream
    )


def reached(rates: np.ndarray, samples: np.ndarray) -> np.ndarray:
    """Which samples these members dominate. The answers for the parts of a front can be ORed."""
    return Index.over(rates).covers(samples) if _has_rates(rates) else np.zeros(len(samples), bool)


class Coverage:
    """Which of one weighted sample of P each front dominates."""

    def __init__(
        self,
        fronts: Sequence[Callable[[], np.ndarray]],
        *,
        uniform: int = _UNIFORM,
        aimed: int = AIMED,
        stream: int = REPORTED,
    ) -> None:
        """Each of `fronts` gives rates (n, n_cells) when called, so only one is held at a time."""
        rng, covered, strata, aimed_at = np.random.default_rng([stream, 1]), [], [], {}
        for i, front in enumerate(fronts):
            rates = front()
            plain, index = uniform_samples(rates.shape[1], uniform, stream), Index.over(rates)
            covered.append(index.covers(plain))
            if covered[i].mean() < _RARE:
                shares = log_corner_shares(rates)
                if np.isfinite(total := log_sum(shares)):
                    strata.append(_corner_samples(rates, np.exp(shares - total), aimed, rng))
                    aimed_at[i] = total
        self._samples = samples = np.concatenate([plain, *strata])
        self._ends = np.cumsum([len(stratum) for stratum in (plain, *strata)])
        log_density = np.full(len(samples), math.log(len(plain)))
        for i, front in enumerate(fronts if strata else ()):
            index = index if len(fronts) == 1 else Index.over(front())
            inside = covered[i] = np.append(covered[i], index.covers(samples[len(plain) :]))
            if i in aimed_at:
                own = np.log(aimed * index.count_below(samples[inside])) - aimed_at[i]
                log_density[inside] = np.logaddexp(log_density[inside], own)
        self.covered = np.array(covered)
        self._log_weights = np.where((samples <= 1).all(axis=1), -log_density, -np.inf)

    def share(self, amounts: np.ndarray) -> Estimate:
        """The mean over P of an amount that is known at each sample, such as a row of `covered`."""
        return _weighted_mean(amounts, self._log_weights, self._ends)

    def lead_where_rare(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """For each rate, by how many standard errors `a` covers more than `b` where it is lowest.

        That is the tenth, by that rate, of the samples that either of them covers.
        """
        either = np.flatnonzero((a + b > 0) & np.isfinite(self._log_weights))
        if not len(either):
            return np.zeros(self._samples.shape[1])
        samples, logs = self._samples[either], self._log_weights[either]
        terms = (a - b)[either] * np.exp(logs - logs.max())
        rare = samples <= np.quantile(samples, 0.1, axis=0)
        return terms @ rare / np.sqrt(terms**2 @ rare).clip(min=1e-300)


def g_of(rates: np.ndarray, **sampling: int) -> Estimate:
    if not _has_rates(rates):
        return UNDEFINED
    coverage = Coverage([lambda: rates], **sampling)
    return coverage.share(coverage.covered[0])


def g_if_common(covered: np.ndarray) -> Estimate | None:
    """What `g_of` gives, from the `uniform_samples` that a front reaches, if they are enough."""
    if not covered.any() or covered.mean() < _RARE:
        return None
    count = len(covered)
    return _weighted_mean(covered, np.full(count, -math.log(count)), np.array([count]))


def _has_rates(rates: np.ndarray) -> bool:
    """A class with no rows has none."""
    return len(rates) > 0 and not np.isnan(rates[0]).any()


def _weighted_mean(amounts: np.ndarray, log_weights: np.ndarray, ends: np.ndarray) -> Estimate:
    """`ends` are those of the strata, the uniform one first."""
    counted = (amounts > 0) & np.isfinite(log_weights)
    if not counted.any():
        return Estimate(value=0, low=0, high=3 / ends[0], covers="monte_carlo")
    scale = log_weights[counted].max()
    terms = amounts * np.exp(np.where(counted, log_weights - scale, -np.inf))
    strata = np.split(terms, ends[:-1])
    total, spread = terms.sum(), math.sqrt(sum(len(s) * s.var() for s in strata))
    # Where all samples agree, three more could still have differed (the rule of three).
    margin = max(Z95 * spread, 3 * terms.max())
    value, low, high = np.clip([total, total - margin, total + margin] * np.exp([scale]), 0, 1)
    log10 = min(0, (math.log(total) + scale) / math.log(10))
    return Estimate(value=value, low=low, high=high, covers="monte_carlo", log10=log10)


def _simplex(count: int, width: int, rng: np.random.Generator) -> np.ndarray:
    """Uniform points with a sum of at most 1: a flat Dirichlet, less its last coordinate."""
    draws = rng.standard_exponential((count, width + 1), np.float32)
    return draws[:, :-1] / draws.sum(axis=1, keepdims=True)


def _corner_samples(
    rates: np.ndarray, chances: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    members = rates[rng.choice(len(rates), count, p=chances / chances.sum())]
    slack = -signed_distance(members) * (CellLayout.of_width(rates.shape[1]).n_classes - 1)
    return (members + slack[:, None] * _simplex(count, rates.shape[1], rng)).astype(np.float32)
