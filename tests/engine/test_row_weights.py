"""Whole searches with `data.weight`, against scikit-learn's weighted figures and repeated rows."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, log_loss, mean_squared_error, roc_auc_score

from skerry_engine.comparison.comparable import check_comparable
from skerry_engine.families.linear import Mlr
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.indicators import coverage
from skerry_engine.indicators.bootstrap import Resampling
from skerry_engine.kernels.bayes_rule import as_probabilities, count_errors, decide
from skerry_schema.errors import Refusal
from tests.engine.jobs import blobs, resolved, run, score, tradeoff

WEIGHTED = {"weight": "x0"}


def weighted(x, y):
    """With a first column of whole weights, which depend on the class and on a feature."""
    return np.column_stack([1 + 3 * (x[:, 0] > 0) + 2 * (y == 0), x]), y


def search(n_classes, family="mlr", **options):
    train, test = (weighted(*blobs([60] * n_classes, 0.8, seed=seed)) for seed in (0, 1))
    options = {"generations": 3, "data": WEIGHTED} | options
    return run(train, family, test=test, **options), train, test


@pytest.mark.parametrize("family", ["mlr", "knn"])
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_stored_front_has_weighted_rates_and_log_loss(n_classes, family):
    outcome, _, _ = search(n_classes, family, **({"cost_samples": 40} if n_classes > 2 else {}))
    outcome = read_front(write_front(outcome))
    members, off_diagonal = outcome.members, ~np.eye(n_classes, dtype=bool)
    for split in ("search", "test"):
        y, weights = outcome.problem.targets[split].y, outcome.problem.targets[split].weights
        assert weights.max() == pytest.approx(6 * weights.min())
        for member in range(0, len(members), 7):
            model = outcome.model_of(member)
            p = outcome.outputs(model, split)
            decisions = decide(p, members.attributes[member])
            rates = confusion_matrix(y, decisions, sample_weight=weights, normalize="true")
            assert_allclose(outcome.values(split)[member], rates[off_diagonal], atol=1e-5)
            if split == "search":
                expected = log_loss(y, p, sample_weight=weights)
                assert members.models.losses[model] == pytest.approx(expected, rel=1e-4)


def test_test_g_is_that_of_repeated_rows():
    outcome, _, (x, y) = search(3, cost_samples=40)
    rows, members = np.repeat(np.arange(len(y)), x[:, 0].astype(int)), outcome.members
    outputs = [outcome.outputs(model, "test")[rows] for model in range(len(members.models))]
    decisions = map(decide, [outputs[model] for model in members.model_index], members.attributes)
    rates = np.array([confusion_matrix(y[rows], each, normalize="true") for each in decisions])
    expected = coverage.g_of(rates[:, ~np.eye(3, dtype=bool)].astype(np.float32))
    assert score(outcome, "test") == pytest.approx(expected.value, abs=1e-4)


def test_two_class_auc_is_weighted():
    outcome, _, (x, y) = search(2)
    best = outcome.result.models[0]
    model = outcome.members.models.generations.tolist().index(best.model)
    expected = roc_auc_score(y, outcome.outputs(model, "test")[:, 1], sample_weight=x[:, 0])
    assert best.auc["test"] == pytest.approx(expected)


@pytest.mark.parametrize("family", ["mlr", "knn"])
def test_separability_has_weighted_pair_aucs(family):
    outcome, _, (x, y) = search(3, family, problem={"kind": "separability"})
    p = outcome.outputs(outcome.model_of(0), "test")
    for pair, (j, k) in enumerate(outcome.problem.layout.pairs):
        rows = np.isin(y, (j, k))
        expected = roc_auc_score(y[rows] == j, p[rows, j], sample_weight=x[rows, 0])
        assert outcome.values("test")[0, pair] == pytest.approx(expected)
    assert score(outcome, "test") >= outcome.values("test").mean(axis=1).max()


def test_calibration_gives_each_class_its_weighted_share():
    outcome, _, _ = search(2, "knn")
    targets = outcome.problem.targets["search"]
    predicted, actual = (
        np.average(each, weights=targets.weights)
        for each in (outcome.outputs(0, "search")[:, 1], targets.y)
    )
    assert predicted == pytest.approx(actual, abs=0.01)
    assert abs(actual - targets.y.mean()) > 0.05


@pytest.mark.parametrize("preset", ["standard", "paper"])
def test_a_regression_and_its_reference_point_are_weighted(preset):
    x, _ = weighted(*blobs([80, 80]))
    y, weights = x[:, 1] ** 2 + x[:, 2], x[:, 0]
    options = {"preset": preset, "generations": 8, "data": WEIGHTED | {"test_fraction": 0}}
    outcome = run((x, y), "linear", problem=tradeoff("mse", "weight_norm"), **options)
    guess = np.full(len(y), np.average(y, weights=weights))
    expected = mean_squared_error(y, guess, sample_weight=weights)
    assert outcome.result.reference["mse"] == pytest.approx(expected)
    targets, outputs = (
        outcome.problem.targets["search"],
        outcome.outputs(outcome.model_of(0), "search"),
    )
    expected = mean_squared_error(targets.y, outputs, sample_weight=targets.weights)
    assert outcome.values("search")[0, 0] == pytest.approx(expected)


@pytest.mark.parametrize("columns", [{"1": "x1"}, {"0": "x2", "1": "x1"}])
def test_margins_are_calibrated_with_the_weights(columns):
    rng = np.random.default_rng(0)
    margins = rng.normal(size=2_000)
    y = (rng.random(2_000) < expit(2 * margins)).astype(int)
    x = np.column_stack([1 + 4 * y, margins, np.zeros(2_000)])[:, : 1 + len(columns)]
    family = {"name": "scores", "columns": columns, "score_type": "margins"}
    _, dataset = resolved((x, y), family, data=WEIGHTED | {"test_fraction": 0})
    expected = LogisticRegression(C=1e6).fit(x[:, 1:2], y, x[:, 0]).predict_proba(x[:, 1:2])
    assert_allclose(dataset.search.x, expected, atol=0.01)


def test_a_long_sum_of_weights_does_not_drift():
    rng = np.random.default_rng(0)
    p, y = as_probabilities(softmax(rng.normal(size=(300_000, 3)), axis=1)), np.zeros(300_000, int)
    found = count_errors(p, 0.1 * np.eye(3, dtype=np.float32)[y], np.ones((1, 6)))
    assert_allclose(found[0, :2], 0.1 * np.bincount(decide(p, np.ones(6)))[1:], rtol=2e-5)


def test_resamples_vary_as_a_weighted_rate_does():
    rng = np.random.default_rng(0)
    weights, is_wrong = rng.lognormal(size=2_000), rng.random(2_000) < 0.3
    is_wrong |= weights > 5
    resampling = Resampling(np.zeros(2_000, int), weights)
    rates = [np.average(is_wrong[resampling.rows], weights=each) for each in resampling]
    rate = np.average(is_wrong, weights=weights)
    assert np.mean(rates) == pytest.approx(rate, abs=0.005)
    error = np.linalg.norm(weights * (is_wrong - rate)) / weights.sum()
    assert np.std(rates) == pytest.approx(error, rel=0.15)


def test_a_family_without_weights_is_refused_by_name_and_runs_without_them(monkeypatch):
    fit = Mlr.fit
    monkeypatch.setattr(Mlr, "fit", lambda self, params, x, y, seed: fit(self, params, x, y, seed))
    assert score(search(2, data={})[0]) > 0
    with pytest.raises(Refusal, match="'mlr' does not take row weights"):
        search(2)


def test_only_jobs_with_the_same_weights_are_comparable():
    train = weighted(*blobs([60, 60]))
    same = {"a": resolved(train, data=WEIGHTED), "b": resolved(train, data=WEIGHTED, max_rows=50)}
    check_comparable(same)
    with pytest.raises(Refusal, match="different row weights"):
        check_comparable(same | {"c": resolved(train)})
