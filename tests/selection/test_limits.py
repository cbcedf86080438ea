"""Limits hold at their bounds, and a refusal says what can be had."""

import numpy as np
import pytest
from scipy.stats import beta

from skerry_schema.selections import Method
from tests.engine.jobs import blobs, run
from tests.selection.helpers import TRAIN, choose, objectives, refused, searched

METHODS = [method for method in Method.__args__ if method not in ("member", "aim")]


def upper(hits, trials, risk):
    return beta.ppf(1 - risk, hits + 1, trials - hits)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("job", ["roc", "subsets"])
def test_limits_share_the_risk_and_hold_at_their_bounds(request, job, method):
    limits = [{"true": 2, "max": 0.08}, {"true": 0, "predicted": 1, "max": 0.1}]
    choice = choose(request.getfixturevalue(job), method=method, limits=limits)
    counts = searched(choice)
    bounds = [upper(100 - counts[2, 2], 100, 0.025), upper(counts[0, 1], 200, 0.025)]
    assert [report.bound for report in choice.limits] == pytest.approx(bounds)
    assert bounds[0] <= 0.08 and bounds[1] <= 0.1
    assert all(report.met for report in choice.limits)


def test_plain_estimates_allow_more_and_caution_costs_accuracy(binary):
    def under(confidence):
        limits = [{"true": 1, "predicted": 0, "max": 0.05}]
        return searched(choose(binary, method="min_cost", limits=limits, confidence=confidence))

    plain, usual, strict = under(None), under(0.95), under(0.999)
    assert 10 >= plain[1, 0] > usual[1, 0] > strict[1, 0]
    assert np.trace(plain) > np.trace(usual) > np.trace(strict)


@pytest.mark.parametrize("most", [0.03, 0.05, 0.1])
def test_solving_finds_the_best_threshold_of_a_model(most):
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=3000)
    p = 1 / (1 + np.exp(-2 * rng.normal(2 * y - 1)))
    outcome = run(
        (p[:, None], y), {"name": "scores", "columns": {"1": "x0"}}, data={"test_fraction": 0}
    )
    counts = searched(choose(outcome, method="min_cost", limits=[{"true": 1, "max": most}]))
    misses, false_alarms = (
        np.cumsum(y[np.argsort(p)]),
        (1 - y).sum() - np.cumsum(1 - y[np.argsort(p)]),
    )
    best = (misses + false_alarms)[upper(misses, y.sum(), 0.05) <= most].min()
    assert best <= 3000 - np.trace(counts) <= best + 2


@pytest.mark.parametrize(
    ("limit", "holds"),
    [
        (
            {"objective": "precision", "class": 2, "min": 0.9},
            lambda m: m[2, 2] >= 0.9 * m[:, 2].sum(),
        ),
        ({"objective": "recall:1", "min": 0.99}, lambda m: m[1, 1] >= 149),
        (
            {"objective": "predicted_share", "class": 0, "max": 0.05},
            lambda m: 15 < m[:, 0].sum() <= 22,
        ),
        (
            {"objective": "predicted_share", "class": 2, "min": 0.6},
            lambda m: 270 <= m[:, 2].sum() < 280,
        ),
        ({"true": 0, "predicted": 0, "min": 0.99}, lambda m: m[0, 0] >= 198),
        ({"objective": "rate:1->2", "max": 0}, lambda m: m[1, 2] == 0),
    ],
)
def test_costs_are_solved_for_when_no_member_qualifies(limit, holds):
    sparse = run(TRAIN, "mlr", data={"test_fraction": 0}, generations=1, cost_samples=1, folds=2)
    assert not holds(searched(choose(sparse)))
    choice = choose(sparse, limits=[limit], confidence=None)
    assert choice.member is None and holds(searched(choice))


def test_a_limit_that_does_not_bind_changes_nothing(roc):
    loose = choose(roc, limits=[{"objective": "error_rate", "max": 0.6}])
    assert loose.cost_matrix == choose(roc, method="min_cost").cost_matrix
    assert loose.limits[0].binds is False


def test_a_limit_on_a_complexity_takes_no_confidence(subsets):
    choice = choose(
        subsets, weights={"error_rate": 1}, limits=[{"objective": "n_features", "max": 2}]
    )
    values = subsets.values("search")
    assert objectives(choice)[0] == values[values[:, 2] <= 2, 0].min()
    assert choice.limits[0].bound == choice.limits[0].value == len(choice.features) == 2


def test_a_precision_limit_finds_the_tradeoffs_objective(subsets):
    choice = choose(subsets, limits=[{"objective": "precision", "class": 2, "min": 0.5}])
    assert choice.limits[0].value == choice.estimates["search"].objectives["precision:2"].value
    assert 0.5 <= choice.limits[0].bound < choice.limits[0].value


def test_the_nearest_figures_of_a_refusal_can_be_had(roc):
    limits = [{"true": label, "max": 0.06} for label in range(3)]
    refusal = refused(roc, "limits_unmet", limits=limits)
    nearest = refusal.context["limits"]
    assert not refusal.context["too_few_rows"]
    assert all(f"{r['bound']:.4g}" in refusal.detail for r in nearest if not r["met"])
    loosened = [limit | {"max": r["bound"]} for limit, r in zip(limits, nearest, strict=True)]
    assert all(report.met for report in choose(roc, limits=loosened).limits)


def test_a_refusal_says_how_many_rows_a_class_needs(roc):
    limits = [{"true": 2, "predicted": 0, "max": 0.02}]
    refusal = refused(roc, "limits_unmet", limits=limits)
    assert refusal.context["too_few_rows"] == [{"limit": 0, "class": 2, "rows": 100, "needed": 149}]
    assert "too few rows" in refusal.detail and "149" in refusal.detail
    assert choose(roc, limits=limits, confidence=None).limits[0].value <= 0.02


def test_noisy_copies_are_not_counted_as_rows():
    outcome = run(blobs([60, 60]), data={"test_fraction": 0}, generations=2, noise=0.1)
    report = choose(outcome).estimates["search"]
    assert report.rows == 120
    assert report.rates[0][1].high == pytest.approx(upper(report.confusion[0][1] / 5, 60, 0.025))
    refusal = refused(outcome, "limits_unmet", limits=[{"true": 0, "max": 0.02}])
    assert refusal.context["too_few_rows"][0]["rows"] == 60


def test_a_given_member_is_held_to_the_limits(binary):
    refusal = refused(binary, "limits_unmet", member=0, limits=[{"true": 1, "max": 0.1}])
    assert refusal.detail.startswith("Member 0")


@pytest.mark.parametrize(
    ("job", "limit", "code", "field"),
    [
        ("roc", {"true": 7, "max": 0.1}, "unknown_class", "true"),
        ("roc", {"true": 0, "max": 2}, "invalid_request", "max"),
        ("roc", {"objective": "precision", "min": 0.1}, "invalid_request", "class"),
        ("roc", {"objective": "error_rate", "class": 0, "max": 0.1}, "invalid_request", "class"),
        ("roc", {"objective": "mse", "max": 0.1}, "unknown_objective", "objective"),
        ("regression", {"true": 0, "max": 0.1}, "unsupported_combination", "true"),
    ],
)
def test_a_limit_that_makes_no_sense_is_refused(request, job, limit, code, field):
    assert refused(request.getfixturevalue(job), code, limits=[limit]).field == f"limits.0.{field}"
