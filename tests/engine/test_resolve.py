import numpy as np
import pytest

from skerry_engine.families.registry import BUILT_IN
from skerry_engine.specs.resolve import resolve
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec
from tests.engine.jobs import blobs, resolved, table, tradeoff

ROWS = blobs([30, 30, 30])
CLASSIFIERS = sorted(BUILT_IN.keys() - {"linear", "scores"})


@pytest.mark.parametrize("preset", ["standard", "paper"])
def test_families_share_one_budget_and_a_stored_spec_resolves_to_itself(preset):
    specs = [resolved(ROWS, family, preset=preset)[0] for family in CLASSIFIERS]
    budgets = np.array([spec.search.generations * spec.search.cost_samples for spec in specs])
    np.testing.assert_allclose(budgets, 250_000 if preset == "paper" else 120_000, rtol=0.001)
    for spec in specs:
        stored = JobSpec.model_validate_json(spec.model_dump_json())
        assert resolve(stored, {"dataset": table(*ROWS)}, Limits())[0] == spec


def test_the_paper_preset_is_the_papers():
    spec, dataset = resolved(ROWS, preset="paper")
    search = spec.search
    assert (search.generations, search.cost_samples, search.folds) == (5_000, 50, None)
    assert (search.mutation_probability, search.mutation_sd, dataset.test) == (0.8, 0.2, None)


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ({"family": "kkn"}, "unknown_family", "'knn'"),
        ({"family": "linear"}, "unsupported_combination", "`mlr`"),
        ({"family": {"name": "knn", "hidden": 3}}, "unsupported_combination", "hidden"),
        ({"family": {"name": "knn", "calibrate": True}}, "unsupported_combination", "`scores`"),
        ({"family": {"name": "knn", "ranges": {"K": 3}}}, "unsupported_combination", "'k'"),
        ({"family": {"name": "knn", "ranges": {"k": [9, 2]}}}, "invalid_request", "1 to 100"),
        ({"family": {"name": "knn", "ranges": {"k": 2.5}}}, "invalid_request", "whole"),
        ({"problem": tradeoff("error_rate")}, "invalid_request", "two objectives"),
        ({"problem": tradeoff("log_los", "n_features")}, "unknown_objective", "'log_loss'"),
        ({"problem": tradeoff("error_rate", "mse")}, "unsupported_combination", "classification"),
        ({"problem": tradeoff("error_rate", "recall")}, "invalid_request", "`class`"),
        ({"problem": tradeoff("error_rate", "error_rate")}, "invalid_request", "twice"),
        ({"problem": tradeoff("log_loss", {"name": "recall", "class": 7})}, "unknown_class", "7"),
        (
            {"family": "tree", "problem": tradeoff("error_rate", "weight_norm")},
            "unsupported_combination",
            "'model_size'",
        ),
        (
            {"problem": tradeoff("error_rate", "feature_cost", prices={"x9": 1})},
            "unknown_column",
            "'x9'",
        ),
        (
            {"problem": tradeoff("error_rate", "n_features", reference={"mse": 1})},
            "unknown_objective",
            "'mse'",
        ),
        ({"problem": {"objectives": ["mse", "mae"]}}, "unsupported_combination", "tradeoff"),
        ({"approach": "weighted", "weights": {"mse": 1}}, "unknown_objective", "rate:0->1"),
        ({"generations": 10**7, "cost_samples": 50}, "limit_exceeded", "max_candidates"),
    ],
)
def test_a_mistake_is_refused_with_its_cure(options, code, words):
    with pytest.raises(Refusal) as refused:
        resolved(ROWS, **options)
    assert refused.value.code == code
    assert words in refused.value.detail
