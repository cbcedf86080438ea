"""What makes a small job quick: dropping models that lag, and putting off dominance checks."""

import moocore
import numpy as np

from skerry_engine.data.units import first_equal, numbered
from skerry_engine.families.svm import Svm
from skerry_engine.families.trees import RandomForest
from skerry_engine.search import islands
from skerry_engine.search.scoring import conclude
from tests.engine.jobs import blobs, resolved, run
from tests.engine.test_search import CASES, THREE, search


def test_models_that_lag_cost_one_fit_and_no_candidates_are_lost(monkeypatch):
    fits, fit = [], Svm.fit
    monkeypatch.setattr(Svm, "fit", lambda *args: fits.append(1) or fit(*args))
    raced = run(THREE, "svm", cost_samples=30)
    n_raced = len(fits)
    monkeypatch.setattr(Svm, "races", False)
    in_full = run(THREE, "svm", cost_samples=30)
    assert n_raced < 0.8 * (len(fits) - n_raced)
    assert raced.result.candidates == in_full.result.candidates
    assert raced.members.models.losses.min() < 1.02 * in_full.members.models.losses.min()


def test_a_front_whose_checks_were_put_off_ends_exact(monkeypatch):
    evaluated, population_of = [], islands.population_of
    monkeypatch.setattr(
        islands, "population_of", lambda *a: evaluated.append(population_of(*a)) or evaluated[-1]
    )
    rows, family, options = CASES["unchecked"]
    archive = search(*resolved(rows, family, **options), [range(4)])
    unchecked = archive.unchecked()
    front = conclude(archive, [], "cancel").members.points
    points = np.concatenate([each.points for each in evaluated]) * 1.0
    expected = points[moocore.is_nondominated(points)]
    assert len(unchecked) > len(front) == len(expected)
    np.testing.assert_array_equal(np.unique(front, axis=0), np.unique(expected, axis=0))


def test_copies_are_left_out_of_a_tree_together():
    x, y = blobs([60, 60], spread=0)
    x, y = np.tile(x, (2, 1)).astype(np.float32), np.tile(y, 2)
    params = {"trees": 40, "leaves": 200, "leaf_rows": 1, "breadth": 0.5}
    apart, together = (
        np.mean(RandomForest(2).fit_out_of_bag(params, x, y, 0, units)[1].argmax(axis=1) == y)
        for units in (None, np.arange(240) % 120)
    )
    assert apart > 0.9 and together < 0.65


def test_equal_codes_are_found_as_a_dictionary_would_find_them():
    codes = np.random.default_rng(0).integers(-20, 20, 200).tolist()
    assert first_equal(np.array(codes)).tolist() == [codes.index(each) for each in codes]
    in_order = list(dict.fromkeys(codes))
    assert numbered(np.array(codes)).tolist() == [in_order.index(each) for each in codes]
