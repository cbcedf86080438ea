"""Every form of a threshold rule decides alike wherever it is exported to."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.threshold_cases import made_up_scores
from skerry_engine.data.table import Table
from skerry_engine.formats.model import read_model, write_model
from tests.export.helpers import assert_agrees, assert_sql_agrees
from tests.export.models import kept, searched

PRECISE = [{"objective": "precision", "each_class": True, "min": 0.85}]
BY_AMOUNT = {"1": {"2": {"column": "sum", "times": 8}, "ask": 0.05}}
SELECTIONS = {
    "no action": {"never": [0], "costs": {"1": {"2": 4}}, "priors": {"3": 0.5}},
    "one action": {
        "never": [0],
        "actions": {"ask": 0},
        "limits": PRECISE,
        "costs": {"4": {"ask": 1}},
    },
    "amounts": {"never": [0], "actions": {"ask": 0.3, "drop": "sum"}, "costs": BY_AMOUNT},
    "groups": {
        "never": [0],
        "actions": {"ask": 0},
        "aim": {"objective": "predicted_share", "class": "ask"},
        "by": "team",
        "rule_by_group": True,
        "limits": [{"objective": "selective_error", "max": 0.15, "each_group": True}],
    },
}


def frame_of(teams):
    rng = np.random.default_rng(0)
    y, p = made_up_scores(1_500, 5, rng, strength=2.5)
    beside = {"sum": rng.random(len(y)), "team": rng.choice(teams, len(y)), "y": y}
    return pd.DataFrame({str(k): each for k, each in enumerate(p.T)} | beside)


@pytest.fixture(scope="module")
def outcome():
    return searched(frame_of(["a", "b"]), "scores", cost_samples=10)


@pytest.fixture(scope="module", params=SELECTIONS)
def forms(request, outcome):
    """The chosen predictor, and the same under each measure with thresholds that differ."""
    predictor = kept(outcome, **SELECTIONS[request.param])
    rule, rng = predictor.rule, np.random.default_rng(0)
    spread = np.where(rule.ruled_out, np.inf, rng.uniform(0.6, 1, rule.thresholds.shape))
    levels = {"probability": 0.8, "ratio": 5, "saving": -0.1} if rule.actions else {}
    rules = [replace(rule, measure=m, thresholds=spread * level) for m, level in levels.items()]
    return [predictor, *(replace(predictor, rule=each) for each in rules)]


def test_onnx_and_the_model_file_agree(forms):
    fresh = frame_of(["a", "b", "unseen"])
    for predictor in forms:
        assert len(set(assert_agrees(predictor, fresh)["decision"])) > 2
        assert_sql_agrees(predictor, fresh[:300])
        table = Table.from_frame(fresh)
        assert read_model(write_model(predictor)).predict(table) == predictor.predict(table)
