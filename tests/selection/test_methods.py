"""Each method picks what its definition says."""

import copy
from dataclasses import replace

import numpy as np
import pytest

from skerry_engine.kernels.cells import CellLayout
from skerry_engine.selection import select_among
from skerry_schema.selections import Selection
from tests.engine.jobs import run
from tests.selection.helpers import HELD_OUT, TRAIN, choose, keep, objectives, refused, searched

RATES = ["rate:0->1", "rate:1->0"]


def with_front(binary, rates):
    """A two-class job whose members have these rates."""
    outcome = copy.copy(binary)
    members = binary.members.take(np.arange(len(rates)))
    outcome.members = replace(members, points=np.rint(np.multiply(rates, [400, 200]), dtype="f4"))
    return outcome


def test_no_weighted_sum_hires_freitass_second_candidate_but_the_product_does(binary):
    outcome = with_front(binary, 1 - np.array([(9.5, 5), (7, 7), (5, 9.5)]) / 10)
    weights = ({RATES[0]: w, RATES[1]: 1 - w} for w in np.linspace(0, 1, 41))
    assert {choose(outcome, weights=each).member for each in weights} == {0, 2}
    assert choose(outcome, method="weighted_product").member == 1


def test_one_zero_rate_does_not_win_the_product(binary):
    assert choose(with_front(binary, [(0, 0.9), (0.1, 0.1)]), method="weighted_product").member == 1


@pytest.mark.parametrize("method", ["weighted_sum", "weighted_product", "knee"])
def test_a_front_with_no_range_has_a_winner(regression, method):
    outcome = copy.copy(regression)
    outcome.members = regression.members.take(np.array([1]))
    assert choose(outcome, method=method).member == 0


def test_farthest_is_the_default_and_has_the_least_distance(roc):
    choice, distances = choose(roc), roc.front_table("search")["distance"].to_numpy()
    assert choice.selection.method == "farthest"
    assert distances[choice.member] == pytest.approx(distances.min())
    assert objectives(choice) == pytest.approx(roc.values("search")[choice.member])
    costs = CellLayout(3).flatten(np.array(choice.cost_matrix))
    assert np.array_equal(costs, roc.members.attributes[choice.member])


def test_unlike_objectives_are_scaled_by_their_range_in_their_direction(subsets):
    values = subsets.values("search") * [-1, 1, -1]
    goodness = (values - values.min(axis=0)) / np.ptp(values, axis=0)
    weights = {"error_rate": 3, "precision:2": 2, "n_features": 1}
    assert choose(subsets, weights=weights).member == (goodness @ [3, 2, 1]).argmax()
    product = choose(subsets, method="weighted_product", weights=weights)
    assert product.member == (goodness ** [3, 2, 1]).prod(axis=1).argmax()


def test_the_knee_is_farthest_from_the_chord(binary):
    outcome = with_front(binary, [(0, 0.8), (0.01, 0.5), (0.05, 0.3), (0.1, 0)])
    assert choose(outcome, method="knee").member == 1
    assert choose(outcome).member == 3


@pytest.mark.parametrize(
    ("tie", "winner"),
    [({}, 0), ({"tolerance": 0.05}, 2), ({"standard_errors": 1}, 1), ({"standard_errors": 9}, 3)],
)
def test_a_lexicographic_tie_passes_to_the_next_priority(binary, tie, winner):
    outcome = with_front(binary, [(0.1, 0.5), (0.11, 0.4), (0.15, 0.3), (0.2, 0.2)])
    priorities = [{"objective": RATES[0], **tie}, {"objective": RATES[1]}]
    assert choose(outcome, priorities=priorities).member == winner


def test_standard_errors_of_a_mean_favour_a_smaller_model(regression):
    def size(errors):
        priorities = [{"objective": "mse", "standard_errors": errors}, {"objective": "model_size"}]
        return objectives(choose(regression, priorities=priorities))[1]

    assert size(0) > size(3) > size(1e6) == regression.values("search")[:, 1].min()


@pytest.mark.parametrize("job", ["roc", "regression"])
def test_most_dominating_counts_over_the_candidates(request, job):
    outcome = request.getfixturevalue(job)
    sample = outcome.sampled_candidates
    counts = [
        ((p <= sample).all(axis=1) & (p < sample).any(axis=1)).sum() for p in outcome.members.points
    ]
    choice = choose(outcome, method="most_dominating")
    assert counts[choice.member] == max(counts) > 0
    assert choice.explanation.endswith(f": {max(counts):,}.")


def test_best_validation_is_the_switch_back_and_the_default(regression, roc, separability):
    assert choose(regression).member == regression.result.switch_back
    assert choose(separability).member == separability.values("validation").mean(axis=1).argmax()
    sums = roc.values("validation").sum(axis=1)
    assert sums[choose(roc, method="best_validation").member] == pytest.approx(sums.min())


def test_an_ensemble_averages_the_best_on_validation(regression):
    choice, predictor = keep(regression, ensemble=3)
    assert choice.member is None
    assert choice.ensemble == np.argsort(regression.values("validation")[:, 0])[:3].tolist()
    x = np.linspace(0, 6, 20)[:, None]
    each = [keep(regression, member=member)[1].predict(x) for member in choice.ensemble]
    assert predictor.predict(x) == pytest.approx(np.mean(each, axis=0))
    assert "of the 100" in choose(regression, ensemble=100).warnings[0]


def test_min_cost_applies_the_users_own_matrix_to_the_best_model(roc):
    choice = choose(roc, costs={"2": {"0": 7}, "0.0": {"1": 0.5}})
    matrix = np.array([[0, 0.5, 1], [1, 0, 1], [7, 1, 0]])
    assert (choice.selection.method, choice.cost_matrix) == ("min_cost", matrix.tolist())
    assert choice.parameters == roc.parameters(
        np.argmax(roc.members.model_index == roc.shortlist[0])
    )
    cost = choice.estimates["search"].cost
    assert cost.low < cost.value == pytest.approx((searched(choice) * matrix).sum() / 450)


def test_priors_reweight_the_costs_and_the_figures(binary):
    choice = choose(binary, method="min_cost", priors={"1": 0.05})
    assert np.array(choice.cost_matrix) == pytest.approx(np.array([[0, 0.95 * 1.5], [0.15, 0]]))
    report = choice.estimates["search"]
    assert report.error_rate.value == pytest.approx(objectives(choice) @ [0.95, 0.05])
    assert report.cost.value == pytest.approx(report.error_rate.value)


def test_min_cost_leaves_the_textbook_rule_when_scores_are_miscalibrated():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=2000)
    too_low = 1 / (1 + np.exp(-(2 * rng.normal(2 * y - 1) - 3)))
    outcome = run((too_low[:, None], y), {"name": "scores", "columns": {"1": "x0"}})
    choice, predictor = keep(outcome, method="min_cost")
    assert 0.02 < choice.threshold < 0.1
    assert predictor.predict(too_low) == (too_low > choice.threshold).tolist()


def test_a_comparison_takes_the_best_family(roc):
    noise = np.random.default_rng(0).normal(size=TRAIN[0].shape)
    useless = run((noise, TRAIN[1]), **HELD_OUT, generations=4, cost_samples=20)
    limits = [{"true": 2, "max": 0.2}]
    for method in ("min_cost", "farthest", "weighted_product", "best_validation"):
        selection = Selection(method=method, limits=limits)
        job, choice, _ = select_among({"a": useless, "b": roc}, selection, preview=True)
        assert job == "b"
        assert choice.cost_matrix == choose(roc, method=method, limits=limits).cost_matrix


@pytest.mark.parametrize(
    ("job", "selection", "code", "words"),
    [
        ("roc", {"method": "knee", "costs": {"0": {"1": 2}}}, "invalid_request", "'min_cost'"),
        ("roc", {"member": 0, "ensemble": 2}, "invalid_request", "'best_validation'"),
        ("roc", {"method": "member"}, "invalid_request", "needs `member`"),
        ("roc", {"member": 10**9}, "invalid_request", "from 0 to"),
        ("roc", {"costs": {"9": {"1": 2}}}, "unknown_class", "'9'"),
        ("roc", {"costs": {"1": {"1": 2}}}, "invalid_request", "subtract"),
        ("binary", {"costs": {"0": {"1": 0}, "1": {"0": 0}}}, "invalid_request", "all 0"),
        ("roc", {"priors": {"0": 2}}, "invalid_request", "Name every class"),
        ("binary", {"priors": {"0": 0, "1": 0}}, "invalid_request", "all 0"),
        ("roc", {"weights": {"rate:0-1": 1}}, "unknown_objective", "'rate:0->1'"),
        ("roc", {"weights": {"rate:0->1": 0}}, "invalid_request", "all 0"),
        ("roc", {"priorities": [{"objective": "mse"}]}, "unknown_objective", "'mse'"),
        ("binary", {"method": "best_validation"}, "unsupported_combination", "validation_fraction"),
        ("regression", {"method": "farthest"}, "unsupported_combination", "'knee'"),
        ("regression", {"priors": {"0": 1}}, "unsupported_combination", "predicts numbers"),
        ("separability", {"method": "most_dominating"}, "unsupported_combination", "'min_cost'"),
    ],
)
def test_a_selection_that_makes_no_sense_is_refused(request, job, selection, code, words):
    assert words in refused(request.getfixturevalue(job), code, **selection).detail
