import math
from functools import partial

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from sklearn.metrics import roc_auc_score

from skerry_engine.indicators.coverage import Coverage, g_of, log_region_volume, signed_distance
from skerry_engine.indicators.curves import Sweep, on_hull
from skerry_engine.indicators.envelopes import Strips, needed
from tests.engine import naive


def front(n_classes, error, members=200, seed=0):
    rng = np.random.default_rng(seed)
    return rng.dirichlet(np.ones(n_classes * (n_classes - 1)), members) * error * n_classes


@pytest.mark.parametrize(("n_classes", "volume"), [(2, 0.5), (3, 0.0805556), (4, 1.007001e-3)])
def test_the_volume_of_the_region(n_classes, volume):
    assert math.exp(log_region_volume(n_classes)) == pytest.approx(volume, rel=1e-6)


def test_signed_distance_runs_from_perfect_to_guessing():
    assert signed_distance(np.array([[0] * 6, [1 / 3] * 6])) == pytest.approx([-1, 0])


@pytest.mark.parametrize("n_classes", [2, 3, 4])
def test_g_matches_plain_sampling(n_classes):
    rates = front(n_classes, 0.2)
    assert g_of(rates).value == pytest.approx(naive.g(rates, n_classes, 8_000), abs=0.02)


def test_the_union_estimator_agrees_with_plain_sampling_where_both_work():
    rates = front(4, 0.41, members=60)
    plain, union = naive.g(rates, 4, 60_000), g_of(rates, uniform=1_000)
    assert 0.002 < plain < 0.01  # rare enough for the union estimator to be used
    assert union.value == pytest.approx(plain, rel=0.2)
    assert union.high - union.low < 0.1 * union.value


@pytest.mark.parametrize(("n_classes", "rate"), [(26, 0.005), (30, 0.025)])
def test_g_of_one_member_with_many_classes_is_its_corner(n_classes, rate):
    width = n_classes * (n_classes - 1)
    found = g_of(np.full((1, width), rate), aimed=500)
    assert found.log10 == pytest.approx(width * math.log10(1 - rate * n_classes), abs=0.01)


def test_fronts_orders_of_magnitude_apart_each_get_a_figure_and_the_identity_holds():
    sample = Coverage(
        [partial(front, 8, 0.02), partial(front, 8, 0.3), partial(front, 8, 0.3, seed=1)]
    )
    g = [sample.share(covered) for covered in sample.covered]
    assert g[0].log10 - g[1].log10 > 5
    assert all(estimate.low > 0.8 * estimate.value for estimate in g)
    for i, j in [(0, 1), (1, 2)]:
        a, b = sample.covered[i], sample.covered[j]
        gap = sample.share(a & ~b).value - sample.share(b & ~a).value
        assert gap == pytest.approx(g[i].value - g[j].value, rel=1e-9, abs=0)


def test_a_front_no_better_than_guessing_covers_nothing():
    assert g_of(np.full((3, 6), 0.4)).value == 0


@pytest.mark.parametrize("levels", [2, 6, 10_000])
def test_auc_equals_scikit_learn_with_ties(levels):
    rng = np.random.default_rng(levels)
    y = rng.integers(2, size=300)
    scores = np.floor((rng.random(300) + y / 3) * levels)
    assert Sweep.of(scores, 1 - y, y).auc() == pytest.approx(roc_auc_score(y, scores), abs=1e-12)


def test_the_hull_matches_qhull():
    rates = np.sort(np.random.default_rng(0).random((40, 2)) ** 2, axis=0)
    rates[:, 1] = rates[::-1, 1]
    vertices = ConvexHull(np.vstack([rates, [[0, 1], [1, 0], [1, 1]]])).vertices
    assert np.flatnonzero(on_hull(rates)).tolist() == sorted(vertices[vertices < 40])


def test_members_at_the_corners_are_on_the_hull_and_collinear_ones_are_not():
    rates = np.array([[0, 1], [0.1, 0.6], [0.2, 0.2], [0.7, 0.15], [1, 0]])
    assert on_hull(rates).tolist() == [True, False, True, False, True]


@pytest.mark.parametrize("votes", [3, 1_000])
def test_m_of_one_model_equals_scikit_learn(votes):
    rng = np.random.default_rng(votes)
    y = rng.integers(4, size=200)
    p = rng.multinomial(votes, (np.eye(4)[y] / votes**0.5 + 1) / (4 + votes**-0.5)) / votes
    strips = Strips(np.bincount(y))
    areas = strips.areas(strips.heights(p, np.eye(4, dtype=np.float32)[y]))
    assert areas.mean() == pytest.approx(roc_auc_score(y, p, multi_class="ovo"), abs=1e-12)
    pair = np.isin(y, [0, 2])
    assert areas[1] == pytest.approx(roc_auc_score(y[pair] == 0, p[pair, 0]), abs=1e-12)


def test_only_members_that_hold_the_envelope_up_are_needed():
    heights = np.array([[3, 3, 5], [1, 4, 5], [3, 4, 4], [0, 0, 5]])
    assert needed(heights, np.arange(4)).tolist() == [0, 1]
