"""Each metric against its usual definition, and CONTRIBUTING's recipe for a new one."""

import re
from pathlib import Path

import numpy as np
import pytest
from scipy.stats import beta
from sklearn import metrics

from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics import METRICS, classification, describe_metrics
from skerry_engine.metrics.predictions import Predictions, Targets
from tests.engine.jobs import blobs, run, tradeoff
from tests.selection.helpers import choose, searched


def test_objectives_match_their_usual_definitions():
    rng = np.random.default_rng(0)
    y, guess = rng.normal(size=(2, 99))
    labels, p = rng.integers(3, size=99), rng.dirichlet(np.ones(3), 99)
    called, errors = p.argmax(axis=1), abs(y - guess)
    expected = {
        ("mse", None): metrics.mean_squared_error(y, guess),
        ("rmse", None): metrics.root_mean_squared_error(y, guess),
        ("mae", None): metrics.mean_absolute_error(y, guess),
        ("max_error", None): metrics.max_error(y, guess),
        ("error_quantile", 0.5): metrics.median_absolute_error(y, guess),
        ("outside_tolerance", 1): sum(errors > 1) / 99,
        ("under_share", None): sum(guess < y) / 99,
        ("over_share", None): sum(guess > y) / 99,
        ("mean_under", None): metrics.mean_pinball_loss(y, guess, alpha=1),
        ("mean_over", None): metrics.mean_pinball_loss(y, guess, alpha=0),
        ("return", None): (y[guess > 0].sum() - y[guess < 0].sum()) / 99,
        ("error_rate", None): 1 - metrics.accuracy_score(labels, called),
        ("balanced_error", None): 1 - metrics.balanced_accuracy_score(labels, called),
        ("log_loss", None): metrics.log_loss(labels, p),
        ("precision", 2): metrics.precision_score(labels, called, average=None)[2],
        ("predicted_share", 0): np.mean(called == 0),
        ("selective_error", None): 1 - metrics.accuracy_score(labels, called),
        ("f1", 1): metrics.f1_score(labels, called, average=None)[1],
        ("f_beta", 1): metrics.fbeta_score(labels, called, beta=1, average=None)[1],
        ("macro_f1", None): metrics.f1_score(labels, called, average="macro"),
        ("mcc", None): metrics.matthews_corrcoef(labels, called),
        ("recall", 1): metrics.recall_score(labels, called, average=None)[1],
    }
    assert {name for name, _ in expected} == {
        name for name, kind in METRICS.items() if kind.task
    } - {"cost"}
    for (name, argument), value in expected.items():
        predictions = Predictions(Targets(labels, CellLayout(3)), p)
        if METRICS[name].task == "regression":
            predictions = Predictions(Targets(y, None), guess)
        assert METRICS[name](argument).score(predictions) == pytest.approx(value)


@pytest.fixture
def recipe():
    """The one definition that CONTRIBUTING shows, as if added to the file that it names."""
    guide = (Path(__file__).parents[2] / "CONTRIBUTING.md").read_text()
    code = re.search(r"## Adding a figure.*?```python\n(.*?)```", guide, re.DOTALL)[1]
    exec(code, dict(vars(classification)))
    yield
    del METRICS["specificity"]


def test_a_limit_on_a_new_figure_gets_a_confidence_bound(recipe):
    outcome = run(blobs([200, 150, 100], spread=0.7), data={"test_fraction": 0}, generations=2)
    choice = choose(outcome, limits=[{"objective": "specificity", "class": 2, "min": 0.97}])
    passed = 350 - searched(choice)[:2, 2].sum()
    assert choice.limits[0].value == passed / 350
    assert choice.limits[0].bound == pytest.approx(beta.ppf(0.05, passed, 351 - passed))
    assert choice.limits[0].bound >= 0.97


def test_a_new_figure_is_listed_and_can_be_traded_off(recipe):
    assert "specificity" in [each.name for each in describe_metrics()]
    problem = tradeoff("log_loss", {"name": "specificity", "class": 1})
    choice = choose(run(blobs([80, 60], spread=0.5), problem=problem, generations=4))
    counts, found = searched(choice), choice.estimates["search"].objectives["specificity:1"]
    assert found.low < found.value == counts[0, 0] / counts[0].sum() < found.high
