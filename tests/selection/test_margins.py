"""Costs and limits on a regression job."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.local_jobs import run
from skerry_engine.auditing.audit import audit
from skerry_engine.auditing.retune import retune
from skerry_engine.auditing.tables import read_rows
from skerry_engine.data.table import Table
from skerry_engine.decisions.margins.shape import Quantiles, with_scales
from skerry_engine.decisions.rules import MarginRule
from skerry_engine.formats.model import read_model, write_model
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_engine.readable.outline import outline_of
from skerry_engine.selection.select import curve_among, select_among
from skerry_schema.errors import Refusal
from skerry_schema.selections import CurveRequest, Selection
from tests.export.helpers import assert_agrees, assert_sql_agrees
from tests.selection.demand import FRESH, ROWS, SHORT, TEST, cost, demand, demand_job
from tests.selection.helpers import choose, keep, refused
from tests.selection.loans import loans_job

ODD = demand(300, 4).assign(p=np.linspace(-5, 60, 300))
ODD.loc[:9, "shop"], ODD.loc[5:15, "profit"] = "new", 0
BY_SHOP = {"by": "shop", "rule_by_group": True}
RULES = {
    "floor": {},
    "costs": {"under_cost": 9},
    "by row": {"under_cost": "profit", "over_cost": {"column": "profit", "times": 0.1, "plus": 1}},
    "by group": BY_SHOP | {"limits": [SHORT | {"each_group": True}]},
    "downwards": {"over_cost": 50},
}


@pytest.fixture(scope="module")
def job():
    return demand_job()


@pytest.fixture(scope="module")
def tree():
    return demand_job("tree")


def predict(predictor, rows=FRESH):
    return np.array(predictor.predict(Table.from_frame(rows)))


@pytest.mark.parametrize("floor", [None, 0.0])
@pytest.mark.parametrize("seed", range(5))
def test_no_margin_is_cheaper_than_the_cheapest(seed, floor):
    rng = np.random.default_rng(seed)
    outputs, weights, amounts = rng.normal(1, 2, 300), rng.random(300), rng.random((300, 1))
    y = (outputs + rng.normal(0, 1 + np.abs(outputs))).round().clip(min=0)
    predictions = Predictions(Targets(y, None, weights=weights, amounts=amounts), outputs)
    rule, costs = with_scales(MarginRule(floor=floor), predictions, 1), rng.exponential(size=(2, 2))

    def naive(margin):
        excess = replace(rule, margins=np.array([margin])).decide(outputs, None, None) - y
        under, over = costs[:, :1] + costs[:, 1:] * amounts.T
        return weights @ np.where(excess > 0, over * excess, -under * excess)

    found = naive(Quantiles(rule, predictions).cheapest(costs))
    assert found <= min(map(naive, np.linspace(-4, 4, 801))) + 1e-6


def test_costs_beat_the_mean_and_any_constant_margin_on_new_rows(job):
    (choice, predictor), plain = keep(job, under_cost=9), predict(keep(job)[1])
    constant = min(cost(FRESH, plain + margin, 9) for margin in np.linspace(0, 12, 49))
    assert cost(FRESH, predict(predictor), 9) < 0.95 * constant
    assert choice.selection.method == "min_cost"
    found, test = predict(predictor, TEST), choice.estimates["test"]
    assert test.cost.value == pytest.approx(cost(TEST, found, 9))
    assert {name: each.value for name, each in test.figures.items()} == pytest.approx(
        {
            "under_share": (found < TEST.y).mean(),
            "over_share": (found > TEST.y).mean(),
            "mean_under": cost(TEST, found, 1, 0),
            "mean_over": cost(TEST, found, 0, 1),
        }
    )


def test_costs_by_row_give_each_row_its_own_quantile(job):
    choice, predictor = keep(job, under_cost="profit")
    shares = (predict(predictor) < FRESH.y).groupby(FRESH.profit).mean()
    assert shares.tolist() == pytest.approx([0.8, 0.5, 0.1], abs=0.03)
    assert "profit" in choice.features
    in_step = keep(job, under_cost={"column": "profit", "times": 3}, over_cost="profit")[0]
    assert "profit" not in in_step.features


@pytest.mark.parametrize(
    ("limit", "aim", "on_new_rows"),
    [
        (SHORT, "mean_over", lambda p: (p < FRESH.y).mean()),
        ({"objective": "over_share", "max": 0.2}, "mean_under", lambda p: (p > FRESH.y).mean()),
        ({"objective": "mean_under", "max": 0.5}, "mean_over", lambda p: cost(FRESH, p, 1, 0)),
    ],
)
def test_a_limit_is_used_up_holds_and_has_a_price_and_a_verdict(job, limit, aim, on_new_rows):
    choice, predictor = keep(job, limits=[limit])
    (report,), price = choice.limits, choice.price
    assert report.value < report.bound == pytest.approx(limit["max"], rel=0.01)
    assert 0.7 * limit["max"] < on_new_rows(predict(predictor)) <= limit["max"]
    assert report.met and report.binds and report.verdict in ("confirmed", "unsure")
    assert price.aim == aim and price.with_limits > price.without_limits > 0


def test_limits_on_both_sides_and_on_the_error_hold_together(job):
    both = choose(job, limits=[SHORT | {"max": 0.3}, {"objective": "over_share", "max": 0.8}])
    assert both.selection.method == "min_cost" and all(each.met for each in both.limits)
    free = choose(job, under_cost=20).estimates["search"].objectives["rmse"].value
    held = choose(job, under_cost=20, limits=[{"objective": "rmse", "max": 0.8 * free}])
    assert held.limits[0].bound == pytest.approx(0.8 * free, rel=0.01)
    unmet = refused(job, "limits_unmet", limits=[SHORT, {"objective": "over_share", "max": 0.5}])
    assert not all(each["met"] for each in unmet.context["limits"])


def test_a_limit_holds_in_each_group_and_a_margin_for_each_is_cheaper(job):
    limits = [SHORT | {"each_group": True}]
    one, each = keep(job, by="shop", limits=limits), keep(job, **BY_SHOP, limits=limits)
    for _, predictor in (one, each):
        assert ((predict(predictor) < FRESH.y).groupby(FRESH.shop).mean() <= 0.1).all()
    assert each[0].price.with_limits < 0.8 * one[0].price.with_limits
    assert one[0].price.with_rule_by_group == each[0].price.with_limits
    assert [m.group for m in each[0].margin.margins] == ["calm", "wild", None]


@pytest.mark.parametrize(("figure", "gap"), [("under_share", 0.05), ("mean_under", 0.15)])
def test_margins_by_group_close_a_gap(job, figure, gap):
    limits = [{"objective": figure, "max_gap": gap}]
    own = choose(job, under_cost=4, limits=limits, **BY_SHOP)
    assert own.limits[0].value < gap / 2 and own.limits[0].met
    assert (
        own.price.with_limits
        < choose(job, under_cost=4, limits=limits, by="shop").price.with_limits
    )


def test_a_method_picks_the_model_and_a_margin_meets_the_limit(job):
    knee, limited = choose(job, method="knee"), choose(job, method="knee", limits=[SHORT])
    assert limited.parameters == knee.parameters and limited.limits[0].met
    assert choose(job, method="knee", limits=[SHORT | {"max": 0.9}]).member == knee.member
    fewest = choose(job, aim={"objective": "n_features"}, limits=[SHORT])
    assert len(fewest.features) == 1 and fewest.limits[0].met


def test_an_ensemble_and_a_comparison_take_a_margin(job, tree):
    validated = demand_job("tree", ["rmse", "model_size"], validation_fraction=0.2)
    assert choose(validated, ensemble=2, limits=[SHORT]).limits[0].met
    jobs = {"linear": job, "tree": tree}
    found = {
        name: choose(each, under_cost=3).estimates["search"].cost.value
        for name, each in jobs.items()
    }
    assert select_among(jobs, Selection(under_cost=3))[0] == min(found, key=found.get)


def test_the_two_sides_are_objectives_and_make_a_front():
    job = demand_job(objectives=["mean_under", "mean_over"])
    limit = {"objective": "mean_under", "max": 0.5}
    choice = choose(job, limits=[limit])
    under, over = np.array([[p.mean_under, p.mean_over] for p in choice.sides]).T
    assert (np.diff(under) <= 0).all() and (np.diff(over) >= 0).all() and under[0] > 10 * under[-1]
    assert [p.mean_over for p in choice.sides if p.chosen] == [choice.price.with_limits]
    curve = curve_among(
        {"": job}, CurveRequest(selection=Selection(limits=[limit]), values=[0.3, 1])
    )
    assert curve.points[0].value > choice.price.with_limits > curve.points[1].value


def test_errors_that_run_in_time_count_for_less():
    rows = ROWS.assign(y=ROWS.y + 10 + 10 * np.sin(np.arange(len(ROWS)) / 30))
    ordered = choose(demand_job(rows=rows, split="ordered"), limits=[SHORT])
    assert ordered.estimates["search"].effective_rows < len(rows) / 5
    assert ordered.limits[0].value < 0.07


def test_only_a_target_that_is_never_negative_has_a_floor(job):
    far = FRESH[:50].assign(p=-0.5)
    for selection in ({}, {"over_cost": 9}):
        assert predict(keep(job, **selection)[1], far).min() == 0
    signed = keep(demand_job(rows=ROWS.assign(y=ROWS.y - 1)))[1]
    assert predict(signed, far).max() < 0
    fresh = read_rows(signed, Table.from_frame(demand(500, 3)))
    assert predict(retune(signed, fresh, Selection(over_cost=9)), far).max() < 0


@pytest.mark.parametrize("name", RULES)
def test_the_model_file_and_onnx_carry_the_rule(job, name):
    predictor = keep(job, **RULES[name])[1]
    assert (
        predict(read_model(write_model(predictor)), ODD).tolist()
        == predict(predictor, ODD).tolist()
    )
    assert assert_agrees(predictor, ODD)["prediction"].min() == 0


@pytest.mark.parametrize("name", RULES)
@pytest.mark.parametrize("family", ["linear", "tree"])
def test_sql_carries_the_rule(job, tree, family, name):
    assert_sql_agrees(keep(tree if family == "tree" else job, **RULES[name])[1], ODD)


def test_the_words_give_the_margin(job, tree):
    choice, predictor = keep(job, under_cost=9)
    outline, margin = outline_of(predictor), choice.margin
    numbers = [margin.margins[0].margin, *margin.knots, *margin.scales]
    assert all(f"{each:.6g}" in " ".join(outline.rule) for each in numbers)
    predictor = keep(tree, under_cost=9)[1]
    leaves = {node.outcome for node in outline_of(predictor).nodes}
    assert {f"{each:.6g}" for each in predict(predictor, ODD)} <= leaves


def test_a_file_with_a_damaged_margin_is_refused(job):
    predictor = keep(job, under_cost=3)[1]
    for damage in ({"knots": predictor.rule.knots[::-1]}, {"margins": np.array([1.0, 2])}):
        with pytest.raises(Refusal) as caught:
            read_model(write_model(replace(predictor, rule=replace(predictor.rule, **damage))))
        assert caught.value.code == "unreadable_model"


@pytest.mark.parametrize("method", [None, "knee"])
def test_an_audit_finds_a_broken_limit_and_a_retune_mends_it(job, method):
    predictor = keep(job, method=method, limits=[SHORT])[1]
    first, second = (
        read_rows(predictor, Table.from_frame(rows.assign(y=rows.y * 1.3)))
        for rows in (demand(3000, 5), demand(3000, 6))
    )
    assert audit(predictor, first).verdict == "broken"
    assert 0.06 < audit(retune(predictor, first), second).limits[0].test.value < 0.105


@pytest.mark.parametrize(
    ("selection", "code", "field"),
    [
        ({"costs": {"1": {"2": 3}}}, "unsupported_combination", "costs"),
        ({"over_cost": 0}, "invalid_request", "over_cost"),
        ({"over_cost": 0, "limits": [SHORT]}, "invalid_request", "over_cost"),
        ({"under_cost": 0, "over_cost": 0}, "invalid_request", "under_cost"),
        ({"aim": {"objective": "mean_over"}}, "invalid_request", "aim"),
        (
            {"aim": {"objective": "over_share_gap"}, "by": "shop", "limits": [SHORT]},
            "invalid_request",
            "aim",
        ),
        ({"under_cost": "noise"}, "invalid_value", "under_cost"),
        ({"under_cost": 2, "method": "knee"}, "invalid_request", "under_cost"),
        ({"limits": [SHORT | {"max": 10}]}, "invalid_request", "limits.0.max"),
        (
            {"limits": [{"objective": "error_rate", "max": 0.1}]},
            "unknown_objective",
            "limits.0.objective",
        ),
    ],
)
def test_bad_selections_are_refused(job, selection, code, field):
    assert refused(job, code, **selection).field == field


def test_a_cost_of_zero_is_fine_with_a_limit_against_it(job):
    free = choose(job, under_cost=0, limits=[SHORT])
    assert free.price.with_limits == pytest.approx(choose(job, limits=[SHORT]).price.with_limits)


def test_too_few_rows_are_named(job):
    refusal = refused(job, "limits_unmet", limits=[SHORT | {"max": 0.001}])
    assert [(e["rows"], e["needed"]) for e in refusal.context["too_few_rows"]] == [(2000, 2995)]


def test_a_classifier_takes_no_signed_cost_or_figure():
    job = loans_job()
    assert refused(job, "unsupported_combination", under_cost=3).field == "under_cost"
    refusal = refused(job, "unknown_objective", limits=[SHORT])
    assert refusal.field == "limits.0.objective" and "'error_rate'" in refusal.detail


def test_a_wrong_objective_is_told_those_of_its_task():
    with pytest.raises(Refusal) as caught:
        demand_job(objectives=["rmse", "mean_ovr"])
    assert "'under_share'" in caught.value.detail and "'recall'" not in caught.value.detail


def test_a_family_of_regressions_with_no_objectives_is_offered_some():
    with pytest.raises(Refusal) as caught:
        run(ROWS, "linear")
    assert caught.value.context["problem"]["kind"] == "tradeoff"


@pytest.mark.parametrize("times", [0.5, 10])
def test_whole_numbers_that_are_refused_as_classes_are_offered_a_regression(times):
    rows = ROWS.assign(y=(ROWS.y * times).round().astype(int))
    with pytest.raises(Refusal) as caught:
        demand_job("mlr", ["error_rate", "n_features"], rows, test_dataset=None)
    objectives = caught.value.context["problem"]["objectives"]
    assert demand_job("linear", objectives, rows).dataset.classes is None
