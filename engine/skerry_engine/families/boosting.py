"""Gradient-boosted trees."""

import math
from collections.abc import Iterator

import numpy as np
from numba import float32, float64, int64, uint8
from scipy.special import logit

from skerry_engine.families.base import ABSENT, Hyper, Params, SampleWeight, State
from skerry_engine.families.binning import MOST_BINS, Binned
from skerry_engine.families.ensemble import Nodes, TreeFamily, state_of_trees
from skerry_engine.families.growing import NODE, depth_first, grow
from skerry_engine.families.optimise import moments, standardised
from skerry_engine.kernels.simd import DOUBLES, given, kernel

_SQUARED_ERROR, _LOGISTIC, _SOFTMAX = range(3)
_EPSILON = 10 * np.finfo(float).eps
_DRAWS_AT_ONCE = 256
_LARGEST = 300  # of an output, so that its exponential is finite


class GradientBoosting(TreeFamily):
    name = "gradient_boosting"
    description = "Gradient-boosted decision trees, on binned features."
    hypers = (
        Hyper("rounds", "Rounds of boosting.", 1, 200, 100, integer=True),
        Hyper("learning_rate", "The share of each step taken.", 0.02, 0.4, 0.1, log=True),
        Hyper("leaves", "Leaves of a tree, at most.", 2, 32, 12, integer=True, log=True),
        Hyper("leaf_rows", "Rows in a leaf, at least.", 2, 100, 10, integer=True, log=True),
        Hyper("feature_share", "The share of features that a split tries.", 0.05, 1, 0.2, log=True),
    )
    generations = 12
    folds = 4
    max_rows = 40_000
    fits_all_rows = takes_packed = races = True

    @classmethod
    def row_bytes(cls, n_columns: int, width: int) -> int:
        return width + 10 * n_columns  # its bins, and the packed and the listed values

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        grower = _Grower(params, x, seed, sample_weight)
        if not self.n_classes:
            target, (mean, std) = standardised(y, sample_weight), moments(y, sample_weight)
            start = np.average(target, weights=sample_weight, keepdims=True)
            trees = grower.boost(_SQUARED_ERROR, target[:, None], start, np.array([0]), std)
            return state_of_trees([*trees], mean + std * start)
        present = np.unique(y)
        boosted = present if len(present) > 2 else present[-1:]  # two classes need only one output
        base, targets = np.full(self.n_classes, ABSENT), y[:, None] == boosted
        shares = np.array([np.average(each, weights=sample_weight) for each in targets.T])
        if len(boosted) > 1:
            loss, start = _SOFTMAX, np.log(shares / np.exp(np.log(shares).mean()))
        else:
            loss, start = _LOGISTIC, logit(shares.clip(_EPSILON, 1 - _EPSILON))
        base[present] = 0
        if len(present) > 1:
            base[boosted] = start
        return state_of_trees([*grower.boost(loss, targets, start, boosted, 1.0)], base)

    def bulk(self, params: Params) -> float:
        return params["rounds"] * params["leaves"]


class _Grower:
    """Grows the trees of one fit."""

    def __init__(self, params: Params, x: np.ndarray, seed: int, weights: SampleWeight) -> None:
        seeds = np.random.RandomState(seed).randint(2**32 - 1, size=2, dtype=np.uint64).tolist()
        self._params, self._binned = params, Binned.of(x, weights, seeds[0])
        self._weights = np.ones(len(x)) if weights is None else np.ascontiguousarray(weights, float)
        self._rng = np.random.default_rng(seeds[1])
        self._histograms = np.empty((int(params["leaves"]), DOUBLES * self._binned.offsets[-1]))
        self._tried = np.empty((0, x.shape[1]), bool)  # the features for each coming split

    def boost(
        self, loss: int, targets: np.ndarray, start: np.ndarray, columns: np.ndarray, scale: float
    ) -> Iterator[Nodes]:
        """In each round, a tree for each of `targets` (N, K), which adds to one of `columns`."""
        targets, outputs = np.ascontiguousarray(targets, float), np.tile(start, (len(targets), 1))
        slopes, binned = np.empty((len(columns), len(targets), 2), np.float32), self._binned
        odds = outputs if loss == _SQUARED_ERROR else np.empty_like(outputs)
        for _ in range(int(self._params["rounds"])):
            if loss != _SQUARED_ERROR:  # here, since only NumPy's exponential is vectorised
                np.exp(outputs.clip(-_LARGEST, _LARGEST, out=odds), out=odds)
            _fill_slopes(loss, odds, targets, self._weights, slopes)
            for k, column in enumerate(columns.tolist()):
                nodes = self._tree(slopes[k], outputs[:, k])
                left, feature = nodes["left"], nodes["feature"]
                edges = binned.upper_edges[binned.offsets[feature] + nodes["bin"]]
                values = scale * nodes["value"][:, None]
                yield Nodes(left == 0, feature, edges, left, nodes["right"], values, column)

    def _tree(self, slopes: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        params, binned = self._params, self._binned
        nodes = np.zeros(2 * int(params["leaves"]) - 1, NODE)
        nodes["gradient"][0], nodes["hessian"][0] = _sums_by_bin(binned.bins[0], slopes).sum(axis=1)
        if len(self._tried) < len(nodes):
            self._draw_features(len(nodes) + _DRAWS_AT_ONCE)
        count, searched = grow(
            binned,
            slopes,
            self._tried,
            int(params["leaf_rows"]),
            float(params["learning_rate"]),
            nodes,
            self._histograms,
            outputs,
        )
        self._tried = self._tried[searched:]
        return depth_first(nodes[:count])

    def _draw_features(self, splits: int) -> None:
        width = self._tried.shape[1]
        firsts = np.arange(width) < math.ceil(self._params["feature_share"] * width)
        drawn = self._rng.permuted(np.tile(firsts, (splits, 1)), axis=1)
        self._tried = np.vstack([self._tried, drawn])


@kernel(given(uint8, 1), given(float32, 2))
def _sums_by_bin(bins: np.ndarray, slopes: np.ndarray) -> np.ndarray:
    """(2, bins): the gradients and hessians in each bin of one feature."""
    sums = np.zeros((2, MOST_BINS + 1))
    for row in range(len(bins)):
        sums[0, bins[row]] += slopes[row, 0]
        sums[1, bins[row]] += slopes[row, 1]
    return sums


@kernel(int64, given(float64, 2), given(float64, 2), given(float64, 1), float32[:, :, ::1])
def _fill_slopes(
    loss: int, outputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, slopes: np.ndarray
) -> None:
    """`slopes` (K, N, 2) gets the loss's gradient and hessian at each of `outputs` (N, K).

    For a classification, `outputs` are given as their exponentials.
    """
    for row in range(len(outputs)):
        total = 1.0 if loss == _LOGISTIC else 0.0
        for k in range(outputs.shape[1]):
            total += outputs[row, k]
        for k in range(outputs.shape[1]):
            predicted, hessian = outputs[row, k], 1.0
            if loss != _SQUARED_ERROR:
                predicted /= total
                hessian = predicted * (1 - predicted)
            gradient = predicted - targets[row, k]
            slopes[k, row, 0], slopes[k, row, 1] = gradient * weights[row], hessian * weights[row]
