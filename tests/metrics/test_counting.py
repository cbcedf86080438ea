"""Deciding and counting with actions, amounts, groups and weights, against plain loops."""

import numpy as np
import pytest

from skerry_engine.kernels.bayes_rule import as_probabilities, decide_many
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.kernels.counting import sum_by_threshold
from skerry_engine.metrics import METRICS
from skerry_engine.metrics.base import ConfusionMetric
from skerry_engine.metrics.cost import ExpectedCost
from skerry_engine.metrics.groups import gap_in
from skerry_engine.metrics.predictions import Targets

NAMES = [n for n, m in METRICS.items() if issubclass(m, ConfusionMetric) and not m.needs_selection]
LAYOUT = CellLayout(3, 1)


@pytest.mark.parametrize("seed", range(8))
def test_decisions_are_the_cheapest_and_the_first_of_a_tie(seed):
    rng = np.random.default_rng(seed)
    q, n_actions, n_amounts, n_groups = rng.integers([2, 0, 0, 1], [6, 3, 3, 4]).tolist()
    layout = CellLayout(q, n_actions)
    # Eighths and small whole numbers make every sum exact, and ties common.
    p = as_probabilities(rng.integers(1, 5, (60, q)) / 8)
    amounts, groups = rng.integers(3, size=(60, n_amounts)), rng.integers(n_groups, size=60)
    costs = rng.integers(1, 4, (35, n_groups, 1 + n_amounts, layout.n_cells)).astype(float)
    found = decide_many(p, costs, amounts, groups)
    for row, rule in np.ndindex(found.shape):
        matrix = np.tensordot([1, *amounts[row]], layout.matrices(costs[rule, groups[row]]), 1)
        assert found[row, rule] == (p[row] @ matrix).argmin()


@pytest.mark.parametrize("seed", range(3))
def test_counts_are_sums_over_the_rows(seed):
    rng = np.random.default_rng(seed)
    y, groups, decisions = (
        rng.integers(3, size=80),
        rng.integers(3, size=80),
        rng.integers(4, size=(80, 5)),
    )
    weights, amounts = rng.random(80), rng.random((80, 1))
    targets = Targets(y, LAYOUT, weights=weights, amounts=amounts, groups=groups, n_groups=2)
    whole = targets.confusions(decisions)
    for found, rows in [
        (whole, groups >= 0),
        *zip(whole.groups, [groups == 0, groups == 1], strict=True),
    ]:
        for rule, (cell, (true, decision)) in zip(
            np.arange(9) % 5, enumerate(LAYOUT.pairs), strict=True
        ):
            inside = rows & (y == true) & (decisions[:, rule] == decision)
            w, a = weights[inside], amounts[inside, 0]
            assert found.errors[rule, cell] == pytest.approx(w.sum())
            assert found.amounts[rule, 0, cell] == pytest.approx(w @ a)
            assert found.products[rule, 0, 1, cell] == pytest.approx(w**2 @ a)


@pytest.mark.parametrize("seed", range(4))
def test_a_row_goes_to_its_second_place_only_below_its_threshold(seed):
    rng = np.random.default_rng(seed)
    scores, parts = rng.integers(5, size=70) / 4, rng.integers(3, size=70)  # with ties
    thresholds = rng.choice([-np.inf, 0, 0.25, 0.6, 1, np.inf], (3, 11 * seed + 1))
    places, values = rng.integers(4, size=(70, 2)), rng.normal(size=(70, 2))
    expected = np.zeros((4, 2, thresholds.shape[1]))
    for row, rule in np.ndindex(70, thresholds.shape[1]):
        is_below = scores[row] < thresholds[parts[row], rule]
        expected[places[row, int(is_below)], :, rule] += values[row]
    assert (sum_by_threshold(scores, parts, thresholds, places, values, 4) == expected).all()


def sample(n, rng, priors=None):
    """Heavy rows are wrong more often, which Kish's number alone would not allow for."""
    y, is_heavy = rng.choice(3, n, p=[0.6, 0.25, 0.15]), rng.random(n) < 0.2
    decisions = np.where(rng.random(n) < np.where(is_heavy, 0.5, 0.05), rng.integers(4, size=n), y)
    weights, amounts, groups = (
        1 + 5.0 * is_heavy,
        rng.lognormal(0, 0.7, (n, 1)),
        rng.integers(2, size=n),
    )
    return Targets(y, LAYOUT, 1, priors, weights, amounts, groups, 2).confusions(decisions)


def metric_of(name):
    if name == "cost":
        return ExpectedCost(np.vstack([np.ones(9), np.arange(9) / 4]))
    return gap_in(METRICS["recall"](0)) if name == "gap" else METRICS[name](1)


@pytest.fixture(scope="module", params=[None, np.array([0.3, 0.3, 0.4])], ids=["as is", "priors"])
def samples(request):
    rng = np.random.default_rng(0)
    return sample(400_000, rng, request.param), [
        sample(800, rng, request.param) for _ in range(300)
    ]


@pytest.mark.parametrize("name", [*NAMES, "cost", "gap"])
def test_weighted_bounds_cover_the_truth_without_being_idle(samples, name):
    metric, (everything, draws) = metric_of(name), samples
    truth, values = metric.values(everything)[0], np.array([metric.values(each) for each in draws])
    low, high = (
        np.array([metric.bounds(each, 0.05, upper=u) for each in draws]) for u in (False, True)
    )
    assert (low <= truth).mean() >= 0.92 and (truth <= high).mean() >= 0.92
    assert (high - low).mean() < 7 * values.std()


@pytest.mark.parametrize("name", NAMES)
def test_a_gradient_is_the_change_from_moving_a_row(samples, name):
    metric, confusion = metric_of(name), samples[0]
    moved = type(confusion)(confusion.classes, confusion.errors + np.eye(9))
    expected = metric.values(moved) - metric.values(confusion)
    assert metric.gradient(confusion)[0, 0] == pytest.approx(expected, rel=1e-3, abs=1e-12)
