"""Shares of a confusion matrix and their bounds, against the definitions."""

import numpy as np
import pytest
from scipy.stats import binomtest

from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics import METRICS
from skerry_engine.metrics.bounds import rows_needed, share_bound
from skerry_engine.metrics.confusion import ClassCounts, Confusions

SIZES = np.array([300, 60, 40])
TRUTH = np.array([[0.9, 0.08, 0.02], [0.1, 0.7, 0.2], [0.05, 0.15, 0.8]])
NAIVE = {
    "precision": lambda joint: joint[2, 2] / joint[:, 2].sum(),
    "recall": lambda joint: joint[2, 2] / joint[2].sum(),
    "predicted_share": lambda joint: joint[:, 2].sum(),
    "error_rate": lambda joint: 1 - np.trace(joint),
    "balanced_error": lambda joint: 1 - np.mean(np.diag(joint) / joint.sum(axis=1)),
}
PRIORS = [None, np.array([0.2, 0.78, 0.02])]


def draws(count, priors):
    matrices = np.random.default_rng(0).multinomial(SIZES, TRUTH, (count, 3))
    classes = ClassCounts(CellLayout(3), SIZES, np.ones(4), priors=priors)
    return matrices, Confusions(classes, classes.layout.flatten(matrices).astype(np.float32))


@pytest.mark.parametrize("priors", PRIORS)
@pytest.mark.parametrize("name", NAIVE)
def test_a_named_rate_matches_its_definition(name, priors):
    matrices, confusions = draws(20, priors)
    shares = confusions.classes.shares[:, None]
    expected = [NAIVE[name](m / SIZES[:, None] * shares) for m in matrices]
    assert METRICS[name](2).values(confusions) == pytest.approx(expected)


@pytest.mark.parametrize("priors", PRIORS)
@pytest.mark.parametrize("name", NAIVE)
def test_bounds_cover_the_truth_without_being_idle(name, priors):
    metric, confusions = METRICS[name](2), draws(3000, priors)[1]
    truth = NAIVE[name](TRUTH * confusions.classes.shares[:, None])
    low, high = (metric.bounds(confusions, 0.05, upper=upper) for upper in (False, True))
    assert (low <= truth).mean() >= 0.94 and (truth <= high).mean() >= 0.94
    assert (high - low).mean() < 6 * metric.values(confusions).std()


def test_priors_that_match_the_rows_cost_no_certainty():
    def bound(priors):
        classes = ClassCounts(CellLayout(20), np.full(20, 50), np.ones(21), priors=priors)
        faultless = Confusions(classes, np.zeros((1, 20 * 19), np.float32))
        return METRICS["error_rate"]().bounds(faultless, 0.05, upper=True)

    assert bound(np.full(20, 0.05)) == pytest.approx(bound(None))


@pytest.mark.parametrize("trials", [17, np.full(18, 17)])
def test_bounds_are_clopper_and_pearsons(trials):
    expected = np.array([binomtest(hits, 17).proportion_ci(0.9) for hits in range(18)])
    for side, upper in enumerate([False, True]):
        found = share_bound(np.arange(18), trials, 0.05, 1, upper=upper)
        assert found == pytest.approx(expected[:, side])


def test_copies_of_a_row_add_no_certainty():
    once = share_bound(np.array([3]), 40, 0.05, 1, upper=True)
    assert share_bound(np.array([15]), 200, 0.05, 5, upper=True) == pytest.approx(once)


def test_rows_needed_is_the_fewest_that_suffice():
    assert rows_needed(0.02, 0.05) == 149
    fewer, enough = (share_bound(np.zeros(1), n, 0.05, 1, upper=True)[0] for n in (148, 149))
    assert enough <= 0.02 < fewer
