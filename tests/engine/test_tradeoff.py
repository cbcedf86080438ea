import itertools

import moocore
import numpy as np
import pytest

from skerry_engine.families.linear import Linear
from skerry_engine.learning.learner import Learner
from skerry_engine.learning.relevance import Relevance
from skerry_schema.errors import Refusal
from tests.data.making import notices
from tests.engine.jobs import blobs, resolved, run, score, tradeoff


def linear_rows(width, informative, n=200, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, width))
    return x, x[:, informative] @ np.linspace(1, 2, len(informative)) + rng.normal(0, 0.5, n)


def sine(seed):
    x = np.arange(63)[:, None] / 10
    return x, np.sin(x[:, 0]) + np.random.default_rng(seed).normal(0, 0.3, 63)


def test_a_maximised_objective_keeps_its_sign_and_the_hypervolume_its_reference():
    problem = tradeoff({"name": "recall", "class": 1}, "model_size", reference={"model_size": 50})
    outcome = run(blobs([150, 60], spread=0.5), "tree", problem=problem, generations=24)
    result, values = outcome.result, outcome.values("search")
    assert result.objectives == ["recall:1", "model_size"]
    assert result.directions == ["max", "min"]
    assert result.reference == {"recall:1": 0, "model_size": 50}
    assert len(values) > 1
    assert (np.diff(values, axis=0) > 0).all()
    volume = moocore.hypervolume(values, ref=[0, 50], maximise=[True, False])
    assert score(outcome) == pytest.approx(volume)


def test_the_switch_back_is_nearer_the_truth_than_the_best_fit():
    family, problem = {"name": "mlp", "hidden": 50}, tradeoff("mse", "weight_norm")
    outcome = run(
        sine(0), family, validation=sine(1), problem=problem, preset="paper", generations=3_000
    )

    def distance_from_truth(member):
        predicted = outcome.outputs(outcome.model_of(member), "search")
        return np.sqrt(np.mean((predicted - np.sin(sine(0)[0][:, 0])) ** 2))

    switch_back = outcome.result.switch_back
    assert switch_back == outcome.values("validation")[:, 0].argmin()
    assert (
        distance_from_truth(switch_back) < 0.16 < distance_from_truth(outcome.result.front_size - 1)
    )


def test_five_informative_columns_are_found_among_fifty():
    informative = [3, 11, 24, 38, 47]
    outcome = run(linear_rows(50, informative), "linear", problem=tradeoff("mse", "n_features"))
    subsets = [outcome.parameters(m)["features"] for m in range(outcome.result.front_size)]
    assert [f"x{i}" for i in informative] in subsets


def test_subset_search_matches_exhaustive_search_and_fits_none_twice(monkeypatch):
    fitted, predict = [], Learner._cross_val_predict
    monkeypatch.setattr(
        Learner, "_cross_val_predict", lambda s, key: fitted.append(key) or predict(s, key)
    )
    rows = linear_rows(10, [0, 2, 3, 5, 6, 9], n=60)
    options = {"problem": tradeoff("mse", "n_features"), "folds": 2, "generations": 300}
    outcome = run(rows, "linear", **options)
    assert len(set(fitted)) == len(fitted) == outcome.result.models_evaluated <= 300
    problem = outcome.problem
    hypers = problem.learner.genome.starts[0, : len(Linear.hypers)]
    masks = list(itertools.product([0.0, 1.0], repeat=10))[1:]
    everything = np.array([problem.evaluate(np.append(hypers, m), None).metrics for m in masks])
    assert score(outcome) >= 0.99 * problem.hypervolume(everything).value


def correlated_rows(seed, width=16, n=80):
    """Columns that stand in for each other, so that the best alone are not the best together."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 5)) @ rng.normal(size=(5, width)) + 0.4 * rng.normal(size=(n, width))
    return x, np.sin(x[:, 0]) + x[:, 1] - x[:, 2] + np.abs(x[:, 3]) + rng.normal(0, 0.3, n)


@pytest.mark.parametrize(("family", "seed"), [("linear", 0), ("knn", 1), ("knn", 2)])
def test_forward_selection_beats_the_front_at_no_size(family, seed):
    outcome = run(correlated_rows(seed), family, problem=tradeoff("n_features", "mse"), folds=2)
    problem, (sizes, errors) = outcome.problem, outcome.values("search").T

    def error_of(mask):
        return problem.evaluate(np.append(problem.learner.genome.hypers.start, mask), None).metrics[
            1
        ]

    mask = np.zeros(16, bool)
    for size in range(1, 17):
        mask = min((mask | (np.arange(16) == c) for c in np.flatnonzero(~mask)), key=error_of)
        assert errors[sizes <= size].min() <= error_of(mask)


def test_columns_are_ranked_by_what_they_add_to_a_least_squares_fit():
    dataset = resolved(correlated_rows(3), "linear", problem=tradeoff("mse", "n_features"))[1]
    x, y, mask = dataset.search.x, dataset.search.y, np.isin(np.arange(16), [1, 5, 8])

    def error_with_flipped(column):
        design = np.column_stack([x[:, mask ^ (np.arange(16) == column)], np.ones(len(y))])
        return np.linalg.lstsq(design, y)[1][0]

    errors, ranks = np.array([*map(error_with_flipped, range(16))]), Relevance(dataset).ranks(mask)
    assert list(np.argsort(ranks[mask])) == list(np.argsort(-errors[mask]))
    assert list(np.argsort(ranks[~mask])[:5]) == list(np.argsort(errors[~mask])[:5])


@pytest.mark.parametrize(("width", "generations", "warns"), [(30, 8, True), (4, 100, False)])
def test_a_front_of_subsets_that_was_still_improving_says_so(width, generations, warns):
    rows = linear_rows(width, list(range(width)))
    outcome = run(rows, "linear", problem=tradeoff("mse", "n_features"), generations=generations)
    assert ("still_improving" in notices(outcome.result.warnings)) == warns


def test_a_text_column_is_one_feature_and_prices_count():
    rng = np.random.default_rng(0)
    level = rng.integers(4, size=200)
    x = np.array([np.array(list("abcd"))[level], rng.normal(size=200)], object).T
    problem = tradeoff("mse", "n_features", "feature_cost", prices={"x0": 7})
    outcome = run((x, level**2 + rng.normal(size=200)), "linear", problem=problem)
    members = {row["features"]: row for row in outcome.front_table("search").to_pylist()}
    assert (members["x0"]["n_features"], members["x0"]["feature_cost"]) == (1, 7)
    assert members["x0"]["mse"] < 2 < members["x1"]["mse"]


@pytest.mark.parametrize(
    ("steering", "wanted"),
    [
        ({"approach": "weighted", "weights": {"n_features": 1, "mse": 0.001}}, 1),
        ({"approach": "lexicographic", "priorities": [{"objective": "n_features"}]}, 1),
        (
            {
                "approach": "lexicographic",
                "priorities": [{"objective": "mse", "tolerance": 0.2}, {"objective": "n_features"}],
            },
            3,
        ),
    ],
)
def test_an_approach_names_its_winner(steering, wanted):
    problem = tradeoff("mse", "n_features")
    outcome = run(linear_rows(8, [1, 4, 6]), "linear", problem=problem, generations=40, **steering)
    assert outcome.values("search")[outcome.result.preferred, 1] == wanted


def test_an_objective_spelt_as_in_results_is_refused_with_its_form():
    with pytest.raises(Refusal, match='"name": "recall", "class": …'):
        run(blobs([30, 30]), "mlr", problem=tradeoff("recall:1", "weight_norm"))
