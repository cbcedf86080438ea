from dataclasses import astuple

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score, roc_curve

from skerry_engine.kernels.bayes_rule import decide
from skerry_engine.learning.cross_validation import CrossValidation
from skerry_engine.problems import make_problem
from tests.data.making import notices
from tests.engine import naive
from tests.engine.jobs import blobs, resolved, run, score

SMALL = {"generations": 8, "cost_samples": 100}


@pytest.mark.parametrize("preset", ["standard", "paper"])
@pytest.mark.parametrize("family", ["knn_tricube", "mlr", "tree"])
@pytest.mark.parametrize("sizes", [[50, 70], [40, 30, 50]])
def test_every_member_reproduces_its_own_counts(sizes, family, preset):
    train, test = blobs(sizes, spread=0.7), blobs(sizes, spread=0.7, seed=1)
    outcome = run(train, family, test=test, preset=preset, **SMALL)
    members = outcome.members
    for split in ("search", "test"):
        y = outcome.problem.targets[split].y
        for model, own in enumerate(members.by_model()):
            p = outcome.outputs(model, split)
            found = [naive.errors(decide(p, members.attributes[m]), y, len(sizes)) for m in own]
            assert found == outcome.points(split)[own].tolist()


def test_reported_g_agrees_with_other_samples():
    outcome = run(blobs([50] * 4, spread=0.8), **SMALL)
    for split in ("search", "test"):
        assert score(outcome, split) == pytest.approx(
            naive.g(outcome.values(split), 4, 6_000), abs=0.025
        )


def test_test_labels_change_nothing_in_the_search():
    train, (x, y) = blobs([40, 40, 40]), blobs([30, 30, 30], seed=1)
    honest, shuffled = (run(train, "mlr", test=(x, labels), **SMALL) for labels in (y, y[::-1]))
    np.testing.assert_equal(astuple(honest.state)[1:], astuple(shuffled.state)[1:])
    assert score(honest, "test") > 0.3 > score(shuffled, "test")


def test_a_model_that_memorises_its_rows_gets_no_credit_under_standard():
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(300, 5)), rng.integers(3, size=300)
    assert score(run(noise, "tree", **SMALL)) < 0.01
    assert score(run(noise, "knn", **SMALL)) < 0.01


def test_standard_tries_equal_and_balanced_costs_and_scales_the_rest_by_class_share():
    rows = blobs([1_800, 140, 40, 20], spread=1.2)
    spec, dataset = resolved(rows, "mlr", generations=4, cost_samples=1_000)
    problem = make_problem(spec, dataset)
    genes = problem.learner.genome.starts[0]
    costs = problem.evaluate(genes, np.random.default_rng(0)).attributes.astype(float)
    sizes = np.repeat(np.bincount(dataset.search.y), 3)
    assert (costs[0] == 1).all()
    np.testing.assert_allclose(costs[1] * sizes, sizes.mean(), rtol=1e-3)
    np.testing.assert_allclose(costs[2:].mean(axis=0) * sizes, sizes.mean(), rtol=0.15)


def test_rows_of_a_group_never_predict_each_other():
    """Each row has a twin, so a neighbour from its own group would always be right."""
    rng = np.random.default_rng(0)
    x, y = np.repeat(rng.normal(size=(120, 3)), 2, axis=0), np.repeat(rng.integers(3, size=120), 2)
    rows = np.column_stack([x, np.arange(240) // 2]), y
    options = {"family": {"name": "knn", "ranges": {"k": 1}}, **SMALL}
    assert (
        score(
            run(
                rows,
                data={"ignore": ["x3"], "test_fraction": 0, "independent_rows": True},
                **options,
            )
        )
        == 1
    )
    assert score(run(rows, data={"group": "x3"}, **options)) < 0.01


def test_an_ordered_split_predicts_only_from_the_past():
    spec, dataset = resolved(blobs([60, 60]), data={"split": "ordered"})
    parts = CrossValidation.of(
        spec, dataset.search, make_problem(spec, dataset).learner.family
    ).folds
    assert len(parts) == 5
    assert all(part.groups[0].max() < part.groups[1].min() for part in parts)


def test_noise_judges_on_blurred_copies_of_the_rows():
    rows = blobs([60, 60, 60])
    clean, noisy = run(rows, **SMALL), run(rows, noise=1.0, noise_copies=3, **SMALL)
    assert len(noisy.problem.targets["search"].y) == 3 * len(clean.problem.targets["search"].y)
    assert score(noisy) < score(clean) - 0.1


def test_two_classes_get_every_threshold_and_the_exact_auc():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    scores = np.round(rng.normal(y, 1), 1) * 50
    family = {"name": "scores", "columns": {"1": "x0"}}
    outcome = run((scores[:, None], y), family, data={"test_fraction": 0})
    (model,) = outcome.result.models
    assert model.auc["search"] == pytest.approx(roc_auc_score(y, scores), abs=1e-12)
    assert model.gini["search"] == pytest.approx(2 * model.auc["search"] - 1)
    fpr, tpr, _ = roc_curve(y, scores, drop_intermediate=False)
    points = np.column_stack([fpr, 1 - tpr])
    best = points[naive.unbeaten(points, np.arange(len(points)))]
    np.testing.assert_allclose(outcome.values("search"), best, atol=1e-12)


def test_tied_scores_move_together():
    for y in ([1, 0, 1, 0], [0, 1, 0, 1]):
        rows = np.array([[9.0], [9], [5], [5]]), np.array(y)
        family = {"name": "scores", "columns": {"1": "x0"}}
        assert run(rows, family, preset="paper").result.models[0].auc["search"] == 0.5


def test_a_class_with_no_test_rows_has_undefined_rates():
    outcome = run(blobs([30, 30, 30]), test=blobs([20, 20, 0], seed=1), **SMALL)
    assert score(outcome, "test") is None
    first = outcome.front_table("test").to_pylist()[0]
    assert first["rate:2->0"] is None
    assert first["rate:0->2"] is not None


def test_twenty_six_classes_get_a_g_above_zero_with_an_interval():
    outcome = run(blobs([24] * 26, spread=3), "mlr", generations=4, cost_samples=100)
    g = outcome.result.scores["test"]["G"]
    assert 0 < g.low < g.value < g.high < 1e-4
    assert outcome.state.statistics.log10 == pytest.approx(
        outcome.result.scores["search"]["G"].log10, abs=0.5
    )


@pytest.mark.parametrize(("rows", "is_flattered"), [(3, True), (100, False)])
def test_a_test_g_that_small_classes_inflate_comes_with_a_warning(rows, is_flattered):
    train, test = blobs([80] * 5, spread=1), blobs([rows] * 5, spread=1, seed=1)
    outcome = run(train, test=test, generations=12, cost_samples=300)
    assert score(outcome, "test") > 2 * score(outcome)
    assert (notices(outcome.result.warnings).get("g_inflated") == {"rows": rows}) == is_flattered
