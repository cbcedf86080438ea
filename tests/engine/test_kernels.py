import numpy as np
import pytest
from scipy.special import softmax as reference_softmax

from skerry_engine.families.knn import Knn, KnnTricube
from skerry_engine.families.neighbours import nearest
from skerry_engine.kernels.bayes_rule import as_probabilities, count_errors, decide
from skerry_engine.kernels.calibration import calibrate, softmax
from skerry_engine.kernels.cells import CellLayout
from tests.engine import naive


@pytest.mark.parametrize("tied", [False, True])
@pytest.mark.parametrize("n_classes", [2, 3, 7])
def test_decisions_and_counts_match_the_definition(n_classes, tied):
    rng = np.random.default_rng(n_classes)
    width = n_classes * (n_classes - 1)
    p, costs = rng.dirichlet(np.ones(n_classes), 90), rng.exponential(size=(70, width))
    if tied:
        p, costs = rng.multinomial(4, np.ones(n_classes) / n_classes, 90) / 4, costs.round()
    p, class_counts = as_probabilities(p), rng.integers(3, size=p.shape)
    rows, y = np.divmod(np.repeat(np.arange(p.size), class_counts.ravel()), n_classes)
    counts = count_errors(p, class_counts.astype(np.float32), costs)
    for cells, found in zip(costs, counts, strict=True):
        expected = naive.decisions(p, CellLayout(n_classes).matrices(cells))
        np.testing.assert_array_equal(decide(p, cells), expected)
        assert found.tolist() == naive.errors(expected[rows], y, n_classes)


def test_softmax_survives_extreme_logits():
    logits = np.random.default_rng(0).normal(size=(60, 5)) * np.logspace(-2, 5, 60)[:, None]
    np.testing.assert_allclose(softmax(logits), reference_softmax(logits, axis=1), atol=1e-15)


def test_calibration_recovers_a_known_temperature_and_bias():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, (20_000, 3))
    class_counts = rng.multinomial(1, reference_softmax(logits, axis=1)).astype(np.float32)
    found = calibrate(logits * 40 - [20, 0, -20], class_counts)
    np.testing.assert_allclose(found, [1 / 40, 0.5, 0, -0.5], rtol=0.05, atol=0.03)


@pytest.mark.parametrize("sign", [1, 0, -1])
def test_calibration_stays_finite_and_never_reverses_a_model(sign):
    class_counts = np.eye(3, dtype=np.float32)[np.arange(30) % 3]
    found = calibrate(sign * class_counts.astype(float), class_counts)
    assert np.isfinite(found).all()
    assert found[0] > 0


@pytest.mark.parametrize("n_rows", [5, 32, 150])
def test_neighbours_match_the_definition_with_ties_and_groups(n_rows):
    rng = np.random.default_rng(n_rows)
    x, groups = rng.integers(3, size=(n_rows, 4)).astype(np.float32), rng.integers(4, size=n_rows)
    rows, distances = nearest(x, x, 20, (groups, groups))
    for i, query in enumerate(x):
        expected_rows, expected = naive.neighbours(x, query, 20, groups != groups[i])
        assert rows[i, : len(expected)].tolist() == expected_rows
        np.testing.assert_allclose(distances[i, : len(expected)], expected, rtol=1e-6)
        assert np.isinf(distances[i, len(expected) :]).all()


@pytest.mark.parametrize("family", [Knn, KnnTricube])
def test_votes_match_the_definition_with_each_row_left_out(family):
    rng = np.random.default_rng(0)
    x, y, own = rng.normal(size=(80, 3)).astype(np.float32), rng.integers(3, size=80), np.arange(80)
    outputs_of = family(3).bind(x, y, x, (own, own))
    for k in (1, 30, 7):
        outputs = outputs_of({"k": k, "beta": 2.0}).by_row()
        for i in own:
            rows, distances = naive.neighbours(x, x[i], k + 1, own != i)
            weights = (
                np.ones(k) if family is Knn else (1 - (distances[:k] / distances[k]) ** 3) ** 3
            )
            shares = np.bincount(y[rows[:k]], weights, 3) / weights.sum()
            np.testing.assert_allclose(outputs[i], 2 * shares, atol=1e-4)
