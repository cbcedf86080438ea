import numpy as np
import pytest
from numpy.testing import assert_allclose

from skerry_engine.families.optimise import logistic_objective
from skerry_engine.families.registry import family_class
from tests.families.contract import checked_outputs, skill
from tests.families.samples import sample

pytestmark = pytest.mark.filterwarnings("error")

HIDDEN = 3
CASES = [("mlr", 3), ("linear", None), ("mlp", 3), ("mlp", None), ("rbf", 2), ("rbf", None)]


@pytest.fixture(params=CASES, ids=str)
def family(request):
    name, n_classes = request.param
    return family_class(name)(n_classes)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def assert_gradient_matches_differences(objective, weights, step=1e-6):
    differences = [
        (objective(weights + nudge)[0] - objective(weights - nudge)[0]) / (2 * step)
        for nudge in step * np.eye(len(weights))
    ]
    assert_allclose(objective(weights)[1], differences, rtol=1e-5, atol=1e-6)


def test_back_propagation_matches_finite_differences(family, rng):
    x, y = sample(family.n_classes, rows=20)
    weights = family.random_weights(x, HIDDEN, rng)
    objective = family.objective(x.astype(float), y, HIDDEN, penalties=rng.random(len(weights)))
    assert_gradient_matches_differences(objective, weights + rng.normal(0, 0.2, len(weights)))


def test_the_logistic_gradient_matches_finite_differences(rng):
    x, y = sample(3, rows=20)
    root = rng.normal(size=(4, 4))
    objective = logistic_objective(x.astype(float), y, root @ root.T)
    assert_gradient_matches_differences(objective, rng.normal(size=12))


@pytest.mark.parametrize(
    ("name", "count"), [("mlr", 3 * 5), ("mlp", 10 * 5 + 3 * 11), ("rbf", 10 * 5 + 3 * 11)]
)
def test_the_number_of_weights(name, count, rng):
    weights = family_class(name)(3).random_weights(sample(3)[0], 10, rng)
    assert (weights.shape, weights.dtype) == ((count,), np.float64)


def test_an_mlp_worked_by_hand():
    family = family_class("mlp")(None)
    state = family.state_of(np.array([1.0, -2.0, 0.5, 3.0, 7.0]), n_features=2, hidden=1)
    assert_allclose(family.outputs(state, np.array([[4.0, 2.0]])), 3 * np.tanh(0.5) + 7)
    assert family.complexity(state) == {"model_size": 1, "weight_norm": 1 + 4 + 0.25 + 9}


def test_an_rbf_worked_by_hand():
    family = family_class("rbf")(None)
    state = family.state_of(np.array([1.0, -2.0, np.log(5), 3.0, 7.0]), n_features=2, hidden=1)
    assert_allclose(family.outputs(state, np.array([[4.0, 2.0]])), 3 * np.exp(-0.5) + 7)
    assert family.complexity(state) == {"model_size": 1, "weight_norm": 9}


def test_wildly_mutated_weights_give_finite_outputs(family, rng):
    x, _ = sample(family.n_classes)
    weights = family.random_weights(x, HIDDEN, rng)
    for _ in range(10):
        mutated = weights + rng.normal(0, 1000, len(weights))
        checked_outputs(family, family.state_of(mutated, 4, HIDDEN), x)


def test_snapshots_go_from_small_weights_to_a_close_fit(family, rng):
    x, y = sample(family.n_classes, rows=40)
    y = y if family.n_classes else 1000 * y + 1e6
    states = [family.state_of(w, 4, HIDDEN) for w in family.snapshots(x, y, HIDDEN, rng)]
    norms = [family.complexity(state)["weight_norm"] for state in states]
    assert 3 <= len(states) <= 101
    assert norms[0] < norms[-1] / 5
    assert skill(family, states[0], x, y) < 0.7 < 0.95 < skill(family, states[-1], x, y)


def test_snapshots_of_a_noisy_sine_pass_through_the_curve_and_then_over_fit(rng):
    family = family_class("mlp")(None)
    angles = 0.1 * np.arange(63)
    x = ((angles - angles.mean()) / angles.std()).astype(np.float32)[:, np.newaxis]
    snapshots = family.snapshots(x, np.sin(angles) + rng.normal(0, 0.3, 63), 50, rng)
    fits = np.array([family.outputs(family.state_of(w, 1, 50), x) for w in snapshots])
    errors = np.sqrt(np.mean((fits - np.sin(angles)) ** 2, axis=1))
    assert errors.min() < 0.14 < 0.18 < min(errors[0], errors[-1])
