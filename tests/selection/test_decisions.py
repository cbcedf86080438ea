"""Actions, costs by amount, groups, aims and weights, on one job's scores."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta
from sklearn import metrics

from skerry_engine.formats.model import read_model, write_model
from skerry_engine.selection import select_among
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection
from tests.engine.jobs import tradeoff
from tests.selection.helpers import choose, keep, refused, searched
from tests.selection.loans import FRESH, TEST, as_table, loans, loans_job, triage, triage_job

REVIEW_CAP = {"objective": "predicted_share", "class": "review", "max": 0.1}
RECALL_GAP = {"objective": "recall", "class": "good", "max_gap": 0.08}
BY_AMOUNT = {
    "bad": {"good": "amount"},
    "good": {"bad": {"column": "amount", "times": 0.1, "plus": 20}},
}


@pytest.fixture(scope="module")
def job():
    return loans_job()


@pytest.fixture(scope="module")
def wards():
    return triage_job()


def decided(predictor, rows):
    return np.array(read_model(write_model(predictor)).predict(as_table(rows)))


def test_an_action_goes_to_the_rows_where_it_is_cheapest(job):
    choice, predictor = keep(job, actions={"review": 0.2}, costs={"bad": {"review": 0.3}})
    assert (choice.selection.method, choice.actions) == ("min_cost", ["review"])
    assert choice.cost_matrix == [[0, 1, 0.3], [1, 0, 0.2]]
    risks = np.column_stack([TEST.p, 1 - TEST.p]) @ choice.cost_matrix
    called = decided(predictor, TEST)
    assert called.tolist() == np.array(["bad", "good", "review"])[risks.argmin(axis=1)].tolist()
    report, wrong = choice.estimates["test"], (called != TEST.y) & (called != "review")
    assert report.confusion == pd.crosstab(TEST.y, called).to_numpy().tolist()
    assert report.error_rate.value == wrong.mean()
    assert report.figures["selective_error"].value == wrong[called != "review"].mean()
    assert report.figures["recall:bad"].value == np.mean(called[TEST.y == "bad"] == "bad")


def test_a_capped_queue_is_filled_with_the_least_sure_rows(job):
    choice, predictor = keep(job, actions={"review": 0}, limits=[REVIEW_CAP])
    assert 0.098 < choice.limits[0].bound <= 0.1
    doubt, is_reviewed = -abs(TEST.p - 0.5), decided(predictor, TEST) == "review"
    assert doubt[is_reviewed].min() > doubt[~is_reviewed].max()


def test_limits_with_a_review_column_need_fewer_reviews_than_one_threshold(wards):
    limits = [{"true": "c", "predicted": "a", "max": 0.02}, {"true": "b", "max": 0.15}]
    aim = {"objective": "predicted_share", "class": "review"}
    limits.append({"objective": "error_rate", "max": 0.15})
    choice = choose(wards, actions={"review": 0}, aim=aim, limits=limits, confidence=None)
    rows = triage(3000, 0)
    p, y = rows[["a", "b", "c"]].to_numpy(), rows.y.to_numpy()
    for least in np.sort(p.max(axis=1))[::10]:
        called = np.where(p.max(axis=1) >= least, np.array(list("abc"))[p.argmax(axis=1)], "review")
        wrong = (called != y) & (called != "review")
        if (
            max(wrong.mean(), wrong[y == "b"].mean()) <= 0.15
            and np.mean(called[y == "c"] == "a") <= 0.02
        ):
            break
    assert choice.price.with_limits < 0.9 * np.mean(called == "review")
    assert choice.price.without_limits == 0


def test_costs_by_amount_are_applied_row_by_row(job):
    choice, predictor = keep(job, costs=BY_AMOUNT)
    accept, reject = TEST.p * TEST.amount, (1 - TEST.p) * (0.1 * TEST.amount + 20)
    called = decided(predictor, TEST)
    assert called.tolist() == np.where(reject <= accept, "bad", "good").tolist()
    losses = np.where(TEST.y == "bad", TEST.amount, 0.1 * TEST.amount + 20) * (called != TEST.y)
    cost = choice.estimates["test"].cost
    assert cost.value == pytest.approx(losses.mean())
    assert cost.value - cost.low == pytest.approx(1.96 * losses.std() / len(TEST) ** 0.5, rel=0.01)
    assert (choice.features, choice.cost_matrix, choice.threshold) == (["p", "amount"], None, None)
    assert choice.rules[0].by_amount == {"amount": [[0, 1], [0.1, 0]]}


def test_a_cap_takes_the_rows_with_the_largest_expected_gain(job):
    cap = {"objective": "predicted_share", "class": "bad", "max": 0.1}
    _, predictor = keep(job, costs=BY_AMOUNT, limits=[cap])
    gain = TEST.p * TEST.amount - (1 - TEST.p) * (0.1 * TEST.amount + 20)
    is_rejected = decided(predictor, TEST) == "bad"
    assert gain[is_rejected].min() > gain[~is_rejected].max()
    assert 0.07 < is_rejected.mean() < 0.11


def test_groups_are_reported_without_changing_the_rule(job):
    limits = [{"true": "bad", "max": 0.2}]
    plain, _ = keep(job, method="min_cost", limits=limits)
    by = {"column": "age", "cuts": [30, 60]}
    choice, predictor = keep(job, method="min_cost", limits=limits, by=by)
    assert (choice.cost_matrix, choice.features) == (plain.cost_matrix, ["p"])
    groups, wrong = choice.estimates["test"].groups, decided(predictor, TEST) != TEST.y
    assert [each.group for each in groups] == ["under 30", "30 to under 60", "60 and over"]
    expected = wrong.groupby(pd.cut(TEST.age, [0, 30, 60, 200], right=False), observed=True).mean()
    assert [each.error_rate.value for each in groups] == pytest.approx(expected.tolist())
    assert all(each.error_rate.low < each.error_rate.value for each in groups)
    gap = choice.estimates["test"].figures["error_rate_gap"]
    assert gap.low <= gap.value == pytest.approx(np.ptp(expected))


@pytest.mark.parametrize("rule_by_group", [False, True])
@pytest.mark.parametrize("method", ["min_cost", "farthest", "knee"])
def test_a_limit_holds_in_each_group(job, method, rule_by_group):
    limits = [{"true": "bad", "max": 0.2, "each_group": True}]
    choice = choose(job, method=method, limits=limits, by="sex", rule_by_group=rule_by_group)
    counts = [each.confusion[0] for each in choice.estimates["search"].groups]
    bounds = [beta.ppf(0.975, missed + 1, found) for found, missed in counts]
    assert choice.limits[0].bound == pytest.approx(max(bounds)) and 0.19 < max(bounds) <= 0.2
    assert ("sex" in choice.features) == rule_by_group
    if rule_by_group and method == "min_cost":
        assert min(bounds) > 0.18  # neither group is held tighter than it need be


def test_a_rule_by_group_closes_a_gap_cheaply(job):
    options = {"method": "min_cost", "by": "sex", "limits": [RECALL_GAP | {"max_gap": 0.05}]}
    shared, (choice, predictor) = choose(job, **options), keep(job, **options, rule_by_group=True)
    assert choice.price.with_limits < shared.price.with_limits
    found = pd.Series(decided(predictor, FRESH) == "good")[FRESH.y == "good"]
    assert np.ptp(found.groupby(FRESH.sex).mean()) <= 0.05
    assert [rule.group for rule in choice.rules] == ["f", "m", None]
    thresholds = TEST.sex.map({rule.group: rule.threshold for rule in choice.rules})
    assert (decided(predictor, TEST) == "bad").tolist() == (TEST.p > thresholds).tolist()


def test_a_costly_shared_rule_says_what_a_rule_by_group_would_give(job):
    limits = [{"objective": "predicted_share", "class": "bad", "max_gap": 0.05}]
    shared = choose(job, method="farthest", by="sex", limits=limits)
    by_group = choose(job, method="farthest", by="sex", limits=limits, rule_by_group=True)
    assert shared.price.with_rule_by_group == by_group.price.with_limits
    assert "one_rule_is_costly" in [each.code for each in shared.notices]


def test_a_refusal_says_when_only_a_rule_by_group_would_do(job):
    limits = [RECALL_GAP, {"true": "good", "max": 0.25}, {"true": "bad", "max": 0.45}]
    refusal = refused(job, "limits_unmet", by="sex", limits=limits)
    assert "`rule_by_group`" in refusal.detail and refusal.context["met_with_rule_by_group"]
    assert all(each.met for each in choose(job, by="sex", limits=limits, rule_by_group=True).limits)


def test_rows_are_decided_alike_in_batches_of_any_size(job, monkeypatch):
    by_group = {"by": "sex", "rule_by_group": True, "limits": [RECALL_GAP]}
    ruled, table = keep(job, costs=BY_AMOUNT, **by_group)[1], as_table(TEST)
    predictors = [ruled, replace(ruled, rule=None)]

    def answers():
        return [(each.predict(table), each.probabilities(table).tolist()) for each in predictors]

    at_once = answers()
    monkeypatch.setattr("skerry_engine.models.predictor._BATCH_CELLS", 2 * 701)
    assert len(list(ruled.probability_batches(table))) == 5
    assert answers() == at_once


def test_an_unseen_group_gets_the_fallback_and_a_warning(job):
    choice, predictor = keep(job, by="sex", rule_by_group=True, limits=[RECALL_GAP])
    called, warnings = predictor.predict_with_warnings(as_table(TEST.assign(sex="x")))
    assert [each == "bad" for each in called] == (TEST.p > choice.rules[-1].threshold).tolist()
    assert "3,000 of the 3,000 rows" in warnings[0] and "'x'" in warnings[0]
    assert predictor.predict_with_warnings(as_table(TEST))[1] == []


@pytest.mark.parametrize(
    ("aim", "score"),
    [
        ({"objective": "f1", "class": "bad"}, metrics.f1_score),
        (
            {"objective": "f_beta", "class": "bad", "beta": 2},
            lambda *a: metrics.fbeta_score(*a, beta=2),
        ),
        ({"objective": "mcc"}, metrics.matthews_corrcoef),
    ],
)
def test_an_aim_finds_the_best_threshold_even_of_miscalibrated_scores(aim, score):
    rows = loans(1500, 0).assign(p=lambda rows: rows.p**4)
    choice = choose(loans_job(rows), aim=aim)
    best = max(
        score(rows.y == "bad", rows.p > t) for t in np.quantile(rows.p, np.linspace(0.3, 0.95, 25))
    )
    assert choice.selection.method == "aim"
    assert score(rows.y == "bad", rows.p > choice.threshold) >= best


def test_macro_f1_beats_the_most_probable_class(wards):
    choice, predictor = keep(wards, aim={"objective": "macro_f1"})
    rows = triage(20_000, 5)
    found = metrics.f1_score(rows.y, decided(predictor, rows), average="macro")
    assert found > metrics.f1_score(rows.y, rows[["a", "b", "c"]].idxmax(axis=1), average="macro")
    assert choice.estimates["test"].figures["macro_f1"].low < found


def test_precision_at_a_recall(job):
    limit = {"objective": "recall", "class": "bad", "min": 0.7}
    choice = choose(
        job, aim={"objective": "precision", "class": "bad"}, limits=[limit], confidence=None
    )
    rows = loans(3000, 0)
    precision, recall, _ = metrics.precision_recall_curve(rows.y == "bad", rows.p)
    assert choice.price.with_limits == pytest.approx(precision[recall >= 0.7].max())


def test_a_gap_can_be_the_aim(job):
    aim, limits = (
        {"objective": "recall_gap", "class": "good"},
        [{"objective": "balanced_error", "max": 0.3}],
    )
    usual = choose(job, by="sex", limits=limits).estimates["search"].figures["recall_gap:good"]
    choice = choose(job, by="sex", rule_by_group=True, aim=aim, limits=limits)
    assert choice.price.with_limits < 0.02 < 0.2 < usual.value


@pytest.mark.parametrize(
    "limit",
    [
        {"objective": "f1", "class": "c", "min": 0.62},
        {"objective": "mcc", "min": 0.62},
        {"objective": "selective_error", "max": 0.1},
        {"objective": "cost", "max": 0.2},
    ],
)
def test_new_figures_are_held_to_their_bounds(wards, limit):
    aim = {"objective": "predicted_share", "class": "review"}
    if "min" in limit:
        aim, limit = {"objective": "recall", "class": "a"}, limit | {"min": 0.4}
    (report,) = choose(wards, actions={"review": 0.05}, aim=aim, limits=[limit]).limits
    assert report.bound == pytest.approx(limit.get("min", limit.get("max")), abs=0.006)
    assert report.met and abs(report.bound - report.value) > 0.004


def test_an_aim_picks_among_a_tradeoffs_members(regression, subsets):
    limits, values = [{"objective": "model_size", "max": 9}], regression.values("search")
    choice = choose(regression, aim={"objective": "mse"}, limits=limits)
    assert choice.price.with_limits == values[values[:, 1] <= 9, 0].min()
    assert choice.price.without_limits == values[:, 0].min()
    limits = [{"objective": "n_features", "max": 2}, REVIEW_CAP]
    choice = choose(subsets, aim={"objective": "error_rate"}, actions={"review": 0}, limits=limits)
    assert len(choice.features) == 2 and 0 < searched(choice)[:, 3].sum() < 45
    unaided = choose(subsets, aim={"objective": "error_rate"}, limits=limits[:1])
    assert choice.price.with_limits < unaided.price.with_limits


def test_error_against_a_gap_is_a_front():
    problem = tradeoff(
        "error_rate", {"name": "predicted_share_gap", "class": "bad"}, "n_features", by="sex"
    )
    outcome = loans_job(
        loans(600, 0), "mlr", problem=problem, search={"generations": 12, "folds": 2}
    )
    assert outcome.result.objectives[1] == "predicted_share_gap:bad"
    member = int(outcome.values("search")[:, 0].argmin())
    choice, predictor = keep(outcome, member=member)
    shares = pd.Series(decided(predictor, TEST) == "bad").groupby(TEST.sex).mean()
    assert outcome.values("test")[member, 1] == pytest.approx(np.ptp(shares))
    assert choice.estimates["test"].objectives["predicted_share_gap:bad"].high > np.ptp(shares)
    assert refused(outcome, "unsupported_combination", by="age").field == "by"


def test_weights_count_in_every_figure_and_widen_its_interval():
    outcome = loans_job(data={"weight": "amount"})
    choice, predictor = keep(outcome, method="min_cost", limits=[{"true": "bad", "max": 0.2}])
    report, called = choice.estimates["test"], decided(predictor, TEST)
    weighted = {"sample_weight": TEST.amount}
    assert report.error_rate.value == pytest.approx(
        1 - metrics.accuracy_score(TEST.y, called, **weighted)
    )
    assert report.figures["mcc"].value == pytest.approx(
        metrics.matthews_corrcoef(TEST.y, called, **weighted)
    )
    assert report.confusion == pd.crosstab(TEST.y, called).to_numpy().tolist()
    assert report.effective_rows == int(TEST.amount.sum() ** 2 / (TEST.amount**2).sum())
    unweighted = choose(loans_job(), method="min_cost", limits=[{"true": "bad", "max": 0.2}])
    assert choice.limits[0].value < unweighted.limits[0].value < choice.limits[0].bound <= 0.2


def test_test_rows_may_lack_a_group_and_bring_a_new_one():
    outcome = loans_job(test=TEST.assign(sex=TEST.sex.replace("f", "x")), data={"weight": "amount"})
    options = {"by": "sex", "rule_by_group": True, "priors": {"bad": 0.2}, "costs": BY_AMOUNT}
    choice, predictor = keep(outcome, **options, limits=[RECALL_GAP])
    report, called = choice.estimates["test"], decided(predictor, TEST.replace({"sex": {"f": "x"}}))
    assert [(each.group, each.rows) for each in report.groups] == [
        ("f", 0),
        ("m", sum(TEST.sex == "m")),
    ]
    assert report.groups[0].error_rate.value is report.groups[0].cost.value is None
    assert report.confusion == pd.crosstab(TEST.y, called).to_numpy().tolist()
    assert (choice.limits[0].verdict, choice.limits[0].test.value) == ("unsure", None)


def test_a_regression_is_reported_by_group(regression):
    choice, _ = keep(regression, by={"column": "x0", "cuts": [3]})
    report = choice.estimates["test"]
    total = sum(each.rows * each.objectives["mse"].value for each in report.groups)
    assert total == pytest.approx(report.rows * report.objectives["mse"].value)
    limits = [{"objective": "mse", "max": 1, "each_group": True}]
    refused(regression, "unsupported_combination", by={"column": "x0", "cuts": [3]}, limits=limits)


def test_everything_at_once_on_a_comparison_of_fitted_families():
    data = {"ignore": ["amount", "sex", "balance", "income"], "split": "ordered"}
    search = {"generations": 2, "folds": 2, "noise": 0.05, "noise_copies": 2}
    jobs = {
        name: loans_job(loans(1500, 0), name, data=data, search=search) for name in ("knn", "mlr")
    }
    selection = Selection(
        costs=BY_AMOUNT,
        actions={"review": 30},
        by="sex",
        rule_by_group=True,
        limits=[REVIEW_CAP | {"each_group": True}, RECALL_GAP | {"max_gap": 0.2}],
    )
    _, choice, predictor = select_among(jobs, selection)
    assert (
        choice.features == ["p", "age", "amount", "sex"] and "best of 2 jobs" in choice.explanation
    )
    counts = pd.crosstab(TEST.y, decided(predictor, TEST)).to_numpy()
    assert choice.estimates["test"].confusion == counts.tolist()
    assert all(each.met and each.verdict != "broken" for each in choice.limits)


def test_a_front_that_kept_no_columns_says_to_run_the_job_again(job):
    rows = {split: replace(each, source=None) for split, each in job.problem.rows.items()}
    dataset = replace(job.dataset, **rows)
    old = replace(job, problem=type(job.problem)(job.spec, dataset))
    assert "Run the job again" in refused(old, "unsupported_combination", by="sex").detail
    assert choose(old, actions={"review": 0.2}).actions == ["review"]


@pytest.mark.parametrize(
    ("selection", "code", "words"),
    [
        ({"costs": {"bad": {"good": "amont"}}}, "unknown_column", "Did you mean 'amount'"),
        ({"costs": {"bad": {"good": "sex"}}}, "invalid_value", "An amount must be a number"),
        ({"costs": {"bad": {"good": "balance"}}}, "invalid_value", "'balance' has -"),
        ({"costs": {"bad": {"good": "income"}}}, "invalid_value", "has no value in row 8"),
        ({"costs": {"bad": {"reveiw": 1}}, "actions": {"review": 1}}, "unknown_class", "'review'"),
        ({"actions": {"good": 1}}, "invalid_request", "name of a class"),
        ({"actions": {"review": 1}, "method": "knee"}, "invalid_request", "'min_cost' or 'aim'"),
        ({"by": "amount"}, "invalid_request", "the most is 30"),
        ({"by": "gender"}, "unknown_column", "'gender'"),
        ({"by": {"column": "sex", "cuts": [1]}}, "invalid_value", "column of numbers"),
        ({"limits": [RECALL_GAP]}, "invalid_request", "needs groups"),
        ({"rule_by_group": True}, "invalid_request", "needs groups"),
        ({"aim": {"objective": "f1"}}, "invalid_request", "needs a `class`"),
        ({"aim": {"objective": "f_beta", "class": "bad"}}, "invalid_request", "needs a `beta`"),
        ({"method": "aim"}, "invalid_request", "needs `aim`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(job, selection, code, words):
    assert words in refused(job, code, **selection).detail


def test_a_small_group_is_told_how_many_rows_it_needs(job):
    limits = [{"true": "bad", "max": 0.05, "each_group": True}]
    refusal = refused(job, "limits_unmet", by={"column": "age", "cuts": [79]}, limits=limits)
    (lack,) = refusal.context["too_few_rows"]
    assert (lack["group"], lack["needed"]) == ("79 and over", 72) and lack["rows"] < 30
    assert "The group '79 and over'" in refusal.detail


@pytest.mark.parametrize(
    ("weight", "words"), [("balance", "has -"), ("income", "no value"), ("y", "target")]
)
def test_a_bad_weight_is_refused(weight, words):
    with pytest.raises(Refusal, match=words) as caught:
        loans_job(data={"weight": weight})
    assert caught.value.field == "data.weight"


def test_a_prediction_needs_its_amounts(job):
    predictor = keep(job, costs=BY_AMOUNT)[1]
    with pytest.raises(Refusal, match="no value in row 1"):
        predictor.predict(as_table(TEST.assign(amount=np.nan)))
    with pytest.raises(Refusal, match="'amount'"):
        predictor.predict(as_table(TEST.drop(columns="amount")))
