"""Weights in each family's fit, against repeated rows and against scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression, Ridge

from skerry_engine.families.knn import Knn
from skerry_engine.families.linear import Mlr
from skerry_engine.families.registry import BUILT_IN, family_class
from tests.families.samples import frozen, quick_params, sample

pytestmark = pytest.mark.filterwarnings("error")

COUNTS = frozen(np.random.default_rng(0).integers(1, 5, 120))
WEIGHTS = frozen(COUNTS.astype(float))


def outputs(name, n_classes, x, y, weights=None, **params):
    family = family_class(name)(n_classes)
    found = family.outputs(
        family.fit(quick_params(family) | params, x, y, 0, weights), sample(n_classes)[0]
    )
    return softmax(found, axis=1) if n_classes else found


@pytest.mark.parametrize(
    ("name", "n_classes", "params"),
    [
        ("mlr", 3, {}),
        ("linear", None, {"penalty": 30}),
        ("mlp", 3, {"hidden": 2, "penalty": 10}),
        ("mlp", None, {"hidden": 1, "penalty": 10}),
        ("svm", 3, {"cost": 0.5}),
        ("tree", 3, {"leaves": 4, "leaf_rows": 1}),
        ("tree", None, {"leaves": 6, "leaf_rows": 1}),
        ("gradient_boosting", 3, {"leaves": 2, "leaf_rows": 1, "feature_share": 1}),
        ("gradient_boosting", None, {"leaves": 2, "leaf_rows": 1, "feature_share": 1}),
    ],
)
def test_whole_weights_act_like_repeated_rows(name, n_classes, params):
    x, y = sample(n_classes)
    repeated = outputs(name, n_classes, x.repeat(COUNTS, axis=0), y.repeat(COUNTS), **params)
    assert_allclose(outputs(name, n_classes, x, y, WEIGHTS, **params), repeated, atol=5e-3)
    assert np.abs(outputs(name, n_classes, x, y, **params) - repeated).max() > 0.05


def test_linear_models_match_scikit_learn():
    x, y = sample(None)
    expected = Ridge(alpha=30).fit(x, y, WEIGHTS).predict(x)
    assert_allclose(outputs("linear", None, x, y, WEIGHTS, penalty=30), expected, atol=1e-5)
    x, y = sample(3)
    expected = LogisticRegression(C=0.5, tol=1e-8).fit(x, y, WEIGHTS).predict_proba(x)
    assert_allclose(outputs("mlr", 3, x, y, WEIGHTS, penalty=2), expected, atol=3e-3)


def test_a_neighbour_votes_with_its_weight():
    x, y = sample(None)
    near = np.argsort(np.linalg.norm(x[:, None] - x, axis=2), axis=1)[:, :7]
    expected = np.average(y[near], axis=1, weights=WEIGHTS[near])
    assert_allclose(outputs("knn", None, x, y, WEIGHTS, k=7), expected)


@pytest.mark.parametrize(("name", "n_classes"), [("mlr", 3), ("mlp", None), ("rbf", 2)])
def test_the_weighted_loss_and_gradient_are_those_of_repeated_rows(name, n_classes):
    family, (x, y) = family_class(name)(n_classes), sample(n_classes)
    x, at = x.astype(float), family.random_weights(x, 3, np.random.default_rng(0))
    weighted = family.objective(x, y, 3, 0.5, WEIGHTS)(at)
    repeated = family.objective(x.repeat(COUNTS, axis=0), y.repeat(COUNTS), 3, 0.5)(at)
    assert_allclose(np.hstack(weighted), np.hstack(repeated), atol=1e-9)


def test_snapshots_end_at_the_weighted_fit():
    family, (x, y) = family_class("linear")(None), sample(None)
    *_, last = family.snapshots(x, y, 0, np.random.default_rng(0), WEIGHTS)
    expected = Ridge(alpha=0).fit(x, y, WEIGHTS)
    assert_allclose(last, [*expected.coef_, expected.intercept_], atol=1e-5)


def test_a_family_takes_weights_only_if_all_of_its_fitting_does():
    class OwnFit(Mlr):
        def fit(self, params, x, y, seed):
            return super().fit(params, x, y, seed)

    class OwnNeighbours(Knn):
        def bind(self, x, y, queries, groups=None):
            return super().bind(x, y, queries, groups)

    assert all(family_class(name).takes_weights() for name in BUILT_IN)
    assert not OwnFit.takes_weights()
    assert not OwnNeighbours.takes_weights()
