"""A regression gives the same front and the same choices in any unit of the target."""

from dataclasses import replace

import numpy as np
import pytest

from skerry_engine.formats.front import read_front, write_front
from skerry_engine.search.in_process import run_in_process
from skerry_engine.selection import select
from skerry_schema.selections import Selection
from tests.engine.jobs import resolved, run, tradeoff

# The power of the target's unit that each objective is in.
POWERS = {"mse": 2, "mae": 1, "max_error": 1, "return": 1}
LEXICOGRAPHIC = {"approach": "lexicographic"}
CASES = {
    "errors": ("knn", ["mse", "max_error", "return"], {}),
    "lexicographic": ("knn", ["max_error", "mse"], LEXICOGRAPHIC),
    "weighted": ("knn", ["return", "max_error"], {"approach": "weighted"}),
    "subsets": ("linear", ["mse", "n_features"], LEXICOGRAPHIC),
    "thinned": ("linear", ["mae", "weight_norm"], {"max_front": 10, "generations": 40}),
    "paper": ("knn", ["mse", "max_error"], {"preset": "paper"}),
    "network": ({"name": "mlp", "hidden": 2}, ["mse", "weight_norm"], {"generations": 5}),
    "trees": ("tree", ["mse", "model_size"], {}),
}


def job(case, unit, seed):
    family, objectives, search = CASES[case]
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(60, 4))
    y = np.sin(2 * x[:, 0]) + x[:, 1] + 0.3 * x[:, 2] + rng.normal(0, 0.4, 60)
    options = {"generations": 16, "folds": 2, "seed": seed} | search
    return run((x, y * unit), family, problem=tradeoff(*objectives), **options)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("case", CASES)
def test_a_front_and_its_choices_do_not_depend_on_the_unit(case, seed):
    # Rounding settles a tree's ties and steers a network's fit. Powers of two round nothing.
    is_sensitive = case in ("network", "trees")
    plain = job(case, 1, seed)
    for unit in (2.0**-83, 2.0**70) if is_sensitive else (1e-25, 3e-7, 1e3, 7e20):
        scaled = job(case, unit, seed)
        factors = [unit ** POWERS.get(name, 0) for name in plain.result.objectives]
        for split in plain.splits:
            np.testing.assert_allclose(scaled.values(split) / factors, plain.values(split), 1e-6)
        volumes = [each.result.scores["search"]["hypervolume"].value for each in (scaled, plain)]
        assert volumes[0] / np.prod(factors) == pytest.approx(volumes[1])
        assert scaled.result.preferred == plain.result.preferred
        for method in ("knee", "lexicographic", "weighted_product", "most_dominating"):
            chosen = [select(each, Selection(method=method))[0].member for each in (scaled, plain)]
            assert chosen[0] == chosen[1], method


def test_a_front_of_the_first_release_keeps_its_points_in_the_targets_unit():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(40, 2)), rng.normal(0, 1e3, 40)
    spec, dataset = resolved(rows, "linear", problem=tradeoff("mse", "weight_norm"), generations=4)
    old = read_front(write_front(run_in_process(spec, replace(dataset, keeps_unit=True))))
    assert old.dataset.keeps_unit
    np.testing.assert_allclose(old.members.points, old.values("search"), rtol=1e-6)
    weights = old.fitted(old.model_of(0)).state["weights"]
    assert old.values("search")[0, 1] == pytest.approx(np.square(weights).sum())
