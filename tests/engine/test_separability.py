import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from skerry_engine.formats.front import read_front, write_front
from tests.engine.jobs import blobs, run, score

ROWS, PROBLEM = blobs([50, 60, 40], spread=0.6), {"kind": "separability"}


def test_m_of_one_fixed_model_equals_scikit_learn():
    family = {"name": "knn", "ranges": {"k": 5, "beta": 2}}
    outcome = run(ROWS, family, problem=PROBLEM, generations=20)
    assert outcome.result.front_size == 1
    for split in ("search", "test"):
        y, p = outcome.problem.targets[split].y, outcome.outputs(0, split)
        assert score(outcome, split) == pytest.approx(roc_auc_score(y, p, multi_class="ovo"))


def test_the_set_beats_its_best_member_and_needs_every_one():
    outcome = run(ROWS, problem=PROBLEM, preset="paper", generations=200)
    heights, strips = outcome.heights["search"], outcome.problem.strips["search"]
    assert score(outcome) > outcome.values("search").mean(axis=1).max()
    assert score(outcome) == pytest.approx(outcome.state.statistics.value, abs=1e-6)
    for member in range(len(heights)):
        assert strips.areas(np.delete(heights, member, axis=0).max(axis=0)).mean() < score(outcome)


def test_the_area_under_the_drawn_envelopes_is_m():
    outcome = run(ROWS, problem=PROBLEM, generations=12)
    areas = [np.trapezoid(pair.envelope[1], pair.envelope[0]) for pair in outcome.curves("test")]
    assert np.mean(areas) == pytest.approx(score(outcome, "test"), abs=1e-6)


def test_perfect_areas_are_still_floats_once_stored():
    outcome = run(blobs([40] * 3, spread=20), problem=PROBLEM, generations=10)
    assert (outcome.values("test") == 1).all()
    stored = read_front(write_front(outcome))
    assert stored.front_table("test").equals(outcome.front_table("test"))
