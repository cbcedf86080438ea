"""What a choice says of its limits: their price, and the test rows' verdict."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import beta

from skerry_engine.selection import curve_among
from skerry_schema.selections import CurveRequest
from tests.selection.helpers import choose, keep, refused
from tests.selection.loans import TEST, loans, loans_job

MISSES = {"true": "bad", "max": 0.1}


@pytest.fixture(scope="module")
def job():
    return loans_job()


def test_the_price_is_the_aim_with_and_without_the_limits(job):
    free, limited = choose(job, method="min_cost"), choose(job, method="min_cost", limits=[MISSES])
    assert free.price is None and (limited.price.aim, limited.price.direction) == ("cost", "min")
    assert limited.price.without_limits == free.estimates["search"].cost.value
    assert limited.price.with_limits == limited.estimates["search"].cost.value
    assert limited.price.looser is None and limited.warnings == []


def test_a_cliff_is_pointed_out():
    """With 101 rows of a class, 5% allows one miss and 6% two. Two of them look harmless."""
    rng = np.random.default_rng(0)
    p = np.concatenate([[0.01, 0.01], rng.uniform(0.6, 1, 99), rng.uniform(0, 0.55, 900)])
    rows = pd.DataFrame({"p": p, "y": ["bad"] * 101 + ["good"] * 900})
    outcome, limit = loans_job(rows), {"true": "bad", "max": 0.055}
    choice = choose(outcome, method="min_cost", limits=[limit])
    looser = choose(outcome, method="min_cost", limits=[limit | {"max": 0.066}])
    assert (choice.price.looser.at, choice.price.looser.value) == (0.066, looser.price.with_limits)
    assert looser.price.with_limits < 0.06 < 0.8 < choice.price.with_limits
    assert "0.066 in place of 0.055" in choice.warnings[0]


def test_the_curve_is_what_each_limit_would_give(job):
    selection = {"method": "min_cost", "limits": [MISSES]}
    curve = curve_among({"": job}, CurveRequest(selection=selection))
    at, values = np.array([(point.at, point.value) for point in curve.points]).T
    assert at[0] < curve.at == 0.1 < at[-1] and (np.diff(values) <= 0).all()
    assert values[-1] == pytest.approx(curve.without_limits, abs=0.002)
    own = choose(job, method="min_cost", limits=[MISSES | {"max": at[1]}])
    assert values[1] == own.price.with_limits
    given = curve_among({"": job}, CurveRequest(selection=selection, values=[0.001, 0.1]))
    assert [point.value for point in given.points] == [None, values[at == 0.1][0]]


def test_a_refusal_offers_limits_that_are_accepted_and_has_no_price(job):
    context = refused(job, "limits_unmet", limits=[MISSES | {"max": 0.001}]).context
    assert context["price"] is None and context["is_certain"]
    assert choose(job, limits=context["nearest_limits"]).limits[0].met


@pytest.mark.parametrize(
    ("power", "verdict"), [(0.7, "confirmed"), (1.06, "unsure"), (2, "broken")]
)
def test_the_test_rows_give_a_verdict(power, verdict):
    outcome = loans_job(test=TEST.assign(p=TEST.p**power))
    choice, _ = keep(outcome, method="min_cost", limits=[MISSES])
    (report,), (found, missed) = choice.limits, choice.estimates["test"].confusion[0]
    low, high = beta.ppf(0.05, missed, found + 1), beta.ppf(0.95, missed + 1, found)
    assert {"confirmed": high <= 0.1, "unsure": low <= 0.1 < high, "broken": low > 0.1}[verdict]
    assert (report.verdict, report.test.value, report.met) == (
        verdict,
        missed / (found + missed),
        True,
    )
    assert any("is broken" in each for each in choice.warnings) == (verdict == "broken")
    assert ("test rows break" in choice.explanation) == (verdict == "broken")
    assert choose(outcome, method="min_cost", limits=[MISSES]).limits[0].verdict is None


def test_a_limit_in_each_group_is_broken_by_one_group():
    shifted = TEST.assign(p=np.where(TEST.sex == "m", TEST.p**2, TEST.p))
    choice, _ = keep(loans_job(test=shifted), by="sex", limits=[MISSES | {"each_group": True}])
    assert (choice.limits[0].verdict, choice.limits[0].test_group) == ("broken", "m")


def test_limits_on_a_regression_get_verdicts(regression):
    limits = [{"objective": "mse", "max": 5}, {"objective": "model_size", "max": 9}]
    found = [(each.verdict, each.is_fact) for each in keep(regression, limits=limits)[0].limits]
    assert found == [("confirmed", False), (None, True)]


def test_a_model_carries_its_jobs_warning_about_the_test_rows():
    rows = loans(200, 0)
    outcome = loans_job(
        rows, "knn", test=pd.concat([rows[:50], loans(200, 1)]), search={"generations": 1}
    )
    choice = keep(outcome)[0]
    assert [(each.code, each.figures["rows"]) for each in choice.notices] == [("own_rows", 50)]
    assert choice.estimates["test"].rows == 200
    assert choose(outcome).warnings == []


def test_reweighted_figures_are_said_to_be_so(job):
    choice, _ = keep(job, method="min_cost", priors={"bad": 0.05})
    report = choice.estimates["test"]
    wrong = 1 - np.trace(report.confusion) / report.rows
    assert report.reweighted and report.error_rate.value < wrong / 2
    assert f"`priors`. Counted as they are, {wrong:.1%} of the test rows" in choice.warnings[0]
