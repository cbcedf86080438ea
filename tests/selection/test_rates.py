"""Shares of a confusion matrix and their bounds, against the definitions."""

import numpy as np
import pytest
from scipy.stats import binomtest

from skerry_engine.decisions import off_diagonal
from skerry_engine.selection.bounds import rows_needed, share_bound
from skerry_engine.selection.rates import Census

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


def draws(count):
    return np.random.default_rng(0).multinomial(SIZES, TRUTH, (count, 3))


@pytest.mark.parametrize("priors", PRIORS)
@pytest.mark.parametrize("name", NAIVE)
def test_a_named_rate_matches_its_definition(name, priors):
    census, matrices = Census(SIZES, 1, priors), draws(20)
    expected = [NAIVE[name](m / SIZES[:, None] * census.mix[:, None]) for m in matrices]
    errors = off_diagonal(matrices).astype(np.float32)
    assert census.named(name, 2).value(errors) == pytest.approx(expected)


@pytest.mark.parametrize("priors", PRIORS)
@pytest.mark.parametrize("name", NAIVE)
def test_bounds_cover_the_truth_without_being_idle(name, priors):
    census, errors = Census(SIZES, 1, priors), off_diagonal(draws(3000)).astype(np.float32)
    rate, truth = census.named(name, 2), NAIVE[name](TRUTH * census.mix[:, None])
    low, high = (rate.bound(errors, 0.05, upper=upper) for upper in (False, True))
    assert (low <= truth).mean() >= 0.94 and (truth <= high).mean() >= 0.94
    assert (high - low).mean() < 6 * rate.value(errors).std()


def test_priors_that_match_the_rows_cost_no_certainty():
    errors = np.zeros((1, 20 * 19), np.float32)
    plain, reweighted = (
        Census(np.full(20, 50), 1, priors).named("error_rate").bound(errors, 0.05, upper=True)
        for priors in (None, np.full(20, 0.05))
    )
    assert reweighted == pytest.approx(plain)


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
