import numpy as np
import pytest

from skerry_engine.problems import make_problem
from skerry_engine.specs.budget import with_equal_candidates
from skerry_engine.specs.resolve import inherited_stops, resolve
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec
from tests.data.making import notices
from tests.engine.jobs import blobs, resolved, table, tradeoff

ROWS = blobs([30, 30, 30])


@pytest.mark.parametrize("family", ["knn", "mlr", "gradient_boosting"])
def test_more_generations_never_mean_fewer_candidates(family):
    usual = resolved(ROWS, family)[0].search.generations
    searches = [resolved(ROWS, family, generations=usual * n)[0].search for n in (1, 3, 100, 5_000)]
    candidates = np.array([search.generations * search.cost_samples for search in searches])
    assert (candidates[1:] > 1.5 * candidates[:-1]).all()


def test_families_with_equal_generations_can_be_given_equal_candidates():
    specs = [resolved(ROWS, family, generations=120)[0] for family in ("knn", "mlr")]
    samples = [spec.search.cost_samples for spec in specs]
    assert samples[0] < samples[1]
    assert [spec.search.cost_samples for spec in with_equal_candidates(specs)] == [samples[1]] * 2


@pytest.mark.parametrize("cost_samples", [1, 2, 3])
def test_the_fixed_costs_never_crowd_out_the_random_ones(cost_samples):
    problem = make_problem(*resolved(ROWS, cost_samples=cost_samples))
    rng, genes = np.random.default_rng(0), problem.learner.genome.starts[0]
    costs = np.vstack([problem.evaluate(genes, rng).attributes for _ in range(100)])
    assert len(np.unique(costs, axis=0)) > 0.8 * len(costs)
    assert (costs == 1).all(axis=1).any()


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"family": "mlr", "preset": "paper", "folds": 3}, "search.folds"),
        ({"folds": 3}, "search.folds"),
        ({"problem": {"kind": "separability"}, "cost_samples": 9}, "search.cost_samples"),
        ({"problem": {"kind": "separability"}, "max_front": 90}, "search.max_front"),
        ({"noise_copies": 2}, "search.noise_copies"),
        ({"plateau": {"generations": 500}}, "search.plateau"),
        ({"family": {"name": "knn", "ranges": {"k": 3}}, "mutation_sd": 1}, "search.mutation_sd"),
        ({"test": blobs([9] * 3, seed=1), "data": {"test_fraction": 0.3}}, "data.test_fraction"),
        ({"family": {"name": "mlp", "hidden": 2, "ranges": {"hidden": 3}}}, "family.ranges.hidden"),
        ({"problem": tradeoff("log_loss", "n_features", prices={"x0": 2})}, "problem.prices"),
    ],
)
def test_a_setting_with_no_effect_gets_a_warning(options, field):
    warnings = resolved(ROWS, **options)[1].warnings
    assert [w.notice.figures for w in warnings if w.notice.code == "unused_setting"] == [
        {"field": field}
    ]


@pytest.mark.parametrize("preset", ["standard", "paper"])
@pytest.mark.parametrize("family", ["knn", "mlr", "random_forest"])
def test_the_defaults_of_a_stored_spec_get_no_warning(family, preset):
    spec, _ = resolved(ROWS, family, preset=preset, problem=tradeoff("log_loss", "n_features"))
    warnings = resolve(spec, {"dataset": table(*ROWS)}, Limits())[1].warnings
    assert "unused_setting" not in notices(warnings)


@pytest.mark.parametrize("revision", [None, 1, 2])
def test_a_stored_spec_is_accepted_as_it_is_served(revision):
    stored = resolved(ROWS, revision=revision)[0]
    served = JobSpec.model_validate_json(stored.model_dump_json())
    assert resolve(served, {"dataset": table(*ROWS)}, Limits())[0] == stored


def test_an_extension_is_told_of_the_time_limit_that_it_keeps():
    assert inherited_stops(resolved(ROWS)[0]) == []
    assert "another 30 s" in inherited_stops(resolved(ROWS, max_seconds=30)[0])[0]


@pytest.mark.parametrize(
    ("options", "folds"),
    [
        ({}, None),
        ({"folds": 3}, 3),
        ({"noise": 0.1}, 4),
        ({"data": {"split": "ordered"}}, 4),
        ({"problem": tradeoff("log_loss", "model_size")}, 4),
        ({"family": {"name": "random_forest", "ranges": {"trees": 20}}}, 4),
    ],
)
def test_a_forest_needs_no_folds_where_its_left_out_rows_will_do(options, folds):
    assert resolved(ROWS, **{"family": "random_forest"} | options)[0].search.folds == folds


def test_a_forest_gets_no_credit_for_the_rows_that_it_memorised():
    x, y = blobs([60, 60], spread=0)
    problem = make_problem(*resolved((x, y), "random_forest"))
    assert problem.evaluate(problem.learner.genome.starts[0], None).loss > 0.95 * np.log(2)
