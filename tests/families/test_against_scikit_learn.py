"""A state predicts what scikit-learn's model with the same settings does."""

from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import log_softmax, softmax
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from skerry_engine.families import svm
from skerry_engine.families.boosting import GradientBoosting
from skerry_engine.families.optimise import moments, standardised
from skerry_engine.families.trees import RandomForest
from tests.families.samples import fitted, sample

GROWTH = {"max_leaf_nodes": 20, "min_samples_leaf": 2, "random_state": 0}
FOREST = GROWTH | {"n_estimators": 8, "max_features": 2}


def noisy(n_classes, **shape):
    """Rows to fit, with enough noise for deep trees and a standardised target; and fresh rows."""
    x, y = sample(n_classes, **shape)
    y = np.where(np.arange(len(y)) % 5, y, y[::-1])
    fresh = sample(n_classes, seed=1, **shape)[0]
    return x, y if n_classes else standardised(y), np.concatenate([x, fresh])


@pytest.mark.parametrize("features", [4, 200])
def test_mlr(features):
    x, y, fresh = noisy(3, features=features)
    family, state = fitted("mlr", 3, x, y, penalty=2)
    expected = LogisticRegression(C=0.5, tol=1e-8).fit(x.astype(float), y).predict_proba(fresh)
    assert_allclose(softmax(family.outputs(state, fresh), axis=1), expected, atol=0.01)


@pytest.mark.parametrize("features", [4, 200])
def test_linear(features):
    x, y, fresh = noisy(None, features=features)
    family, state = fitted("linear", None, x + 1, y + 5, penalty=2)
    expected = Ridge(alpha=2).fit((x + 1).astype(float), y + 5).predict(fresh)
    assert_allclose(family.outputs(state, fresh), expected, atol=1e-9)


def test_classification_tree():
    x, y, fresh = noisy(3)
    family, state = fitted("tree", 3, x, y, leaves=20, leaf_rows=2, smoothing=0)
    model = DecisionTreeClassifier(criterion="entropy", **GROWTH).fit(x, y)
    assert_allclose(np.exp(family.outputs(state, fresh)), model.predict_proba(fresh), atol=1e-6)
    assert family.complexity(state) == {
        "model_size": model.tree_.node_count,
        "leaves": model.get_n_leaves(),
    }


@pytest.mark.parametrize("smoothing", [0, 7])
def test_regression_tree_and_its_smoothing(smoothing):
    x, y, fresh = noisy(None)
    family, state = fitted("tree", None, x, y, leaves=20, leaf_rows=2, smoothing=smoothing)
    model = DecisionTreeRegressor(**GROWTH).fit(x, standardised(y))  # rounding settles ties
    expected = []
    for path in model.decision_path(fresh).toarray():
        value = y.mean()
        for node in np.flatnonzero(path):
            rows, mean = model.tree_.n_node_samples[node], model.tree_.value[node, 0, 0]
            value = (rows * mean + smoothing * value) / (rows + smoothing)
        expected.append(value)
    assert_allclose(family.outputs(state, fresh), expected, atol=1e-6)


def test_classification_forest():
    x, y, fresh = noisy(3)
    family, state = fitted("random_forest", 3, x, y, leaves=20, leaf_rows=2)
    model = ensemble.RandomForestClassifier(criterion="entropy", **FOREST).fit(x, y)
    votes = np.exp(family.outputs(state, fresh)) - state["base"]
    assert_allclose(votes, model.predict_proba(fresh), atol=1e-6)
    assert family.complexity(state) == {"model_size": sum(m.tree_.node_count for m in model)}


def test_regression_forest():
    x, y, fresh = noisy(None)
    family, state = fitted("random_forest", None, x, y, leaves=20, leaf_rows=2)
    model = ensemble.RandomForestRegressor(**FOREST).fit(x, standardised(y))
    assert_allclose(family.outputs(state, fresh), model.predict(fresh), atol=1e-6)


@pytest.mark.parametrize("n_classes", [None, 3])
def test_a_forests_out_of_bag_outputs(n_classes):
    x, y, _ = noisy(n_classes)
    family, params = RandomForest(n_classes), {"leaves": 20, "leaf_rows": 2, "breadth": 0.5}
    _, outputs = family.fit_out_of_bag(params | {"trees": 40}, x, y, 0)
    settings = FOREST | {"n_estimators": 40, "oob_score": True}
    if n_classes is None:
        expected = ensemble.RandomForestRegressor(**settings).fit(x, standardised(y))
        assert_allclose(outputs, expected.oob_prediction_, atol=1e-6)
        return
    model = ensemble.RandomForestClassifier(criterion="entropy", **settings).fit(x, y)
    votes = np.exp(outputs)
    votes -= (votes.sum(axis=1, keepdims=True) - 1) / n_classes  # what every class is given
    assert_allclose(votes, model.oob_decision_function_, atol=1e-6)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("n_classes", [None, 2, 3])
def test_boosting(n_classes, seed):
    """Features have few values, more than there are bins, or one. Odd seeds have row weights."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(700, 5)).astype(np.float32)
    x[:, 1], x[:, 2], x[:, 3] = x[:, 1].round(), x[:, 1].round() < 0, 1
    y = x[:, 0] * x[:, 1] + x[:, 4] + rng.normal(size=700)
    y = np.digitize(y, [-0.5, 1][: n_classes - 1]) if n_classes else y
    x, y, fresh = x[:400], y[:400], x[400:]
    weights = rng.choice([0.5, 1, 1.5], 400) if seed % 2 else None
    leaves, leaf_rows, share = rng.integers(2, 33), rng.integers(2, 30), rng.choice([0.2, 0.5, 1])
    params = {"leaves": leaves, "leaf_rows": leaf_rows, "feature_share": share}
    family = GradientBoosting(n_classes)
    state = family.fit(params | {"rounds": 6, "learning_rate": 0.3}, x, y, seed, weights)
    settings = {
        "max_iter": 6,
        "learning_rate": 0.3,
        "max_leaf_nodes": leaves,
        "min_samples_leaf": leaf_rows,
        "max_features": float(share),
        "l2_regularization": 1.0,
        "random_state": seed,
    }
    found = family.outputs(state, fresh)
    if n_classes:
        model = ensemble.HistGradientBoostingClassifier(**settings).fit(x, y, weights)
        assert_allclose(softmax(found, axis=1), model.predict_proba(fresh), atol=1e-6)
    else:
        model = ensemble.HistGradientBoostingRegressor(**settings)
        model.fit(x, standardised(y, weights), weights)
        mean, std = moments(y, weights)
        assert_allclose(found, mean + std * model.predict(fresh), atol=1e-5)


@pytest.mark.parametrize("n_classes", [2, 4])
def test_svm_decisions(n_classes):
    x, y, fresh = noisy(n_classes)
    family, state = fitted("svm", n_classes, x, y, cost=3)
    model = SVC(C=3, gamma=state["gamma"].item(), decision_function_shape="ovo").fit(x, y)
    decisions = svm.decisions(state, fresh)
    pairs = [(1, 0)] if n_classes == 2 else combinations(range(n_classes), 2)
    found = np.column_stack([decisions[pair] for pair in pairs])
    assert_allclose(found.squeeze(), model.decision_function(fresh), atol=1e-9)
    assert family.complexity(state) == {"model_size": len(model.support_)}


def test_coupling_recovers_probabilities_from_their_own_log_odds():
    logs = log_softmax(np.random.default_rng(0).normal(size=(5, 4)) * [1, 3, 30, 1000], axis=0)
    assert_allclose(svm.coupled(logs[:, np.newaxis] - logs), logs, atol=1e-9)
