"""What the wrapper reads from X, what it passes on, and that it chooses as a job does."""

import pickle

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import NuSVC
from sklearn.utils.estimator_checks import check_estimator

import skerry
from skerry import TunedDecisionClassifier as Tuned
from tests.auditing.shifted import MISSES, misses, shifted
from tests.compatibility.recorded import PICKLES
from tests.selection.helpers import keep
from tests.selection.loans import FRESH, loans, loans_job, triage

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

ROWS, THREE = loans(1500, 0), triage(900, 0)
ABC = ["a", "b", "c"]
BANDS = {"column": "age", "cuts": [40]}


@pytest.mark.parametrize(
    "selection",
    [
        {"limits": [MISSES]},
        {"method": "farthest", "limits": [MISSES | {"max": 0.1}]},
        {"costs": {"bad": {"good": 4}}},
        {"aim": {"objective": "f1", "class": "bad"}},
        {"actions": {"ask": 0.3}, "costs": {"bad": {"good": {"column": "amount", "times": 0.002}}}},
        {
            "by": ["sex", BANDS],
            "rule_by_group": True,
            "limits": [MISSES | {"max": 0.3, "each_group": True}],
        },
    ],
)
def test_the_wrapper_and_a_scores_job_give_the_same_rule(selection):
    rows = ROWS.assign(good=1 - ROWS.p, bad=ROWS.p).drop(columns="p")
    choice, _ = keep(loans_job(rows[500:], "scores", test=rows[:500]), **selection)
    report = (
        Tuned("precomputed", **selection).fit(rows[500:].drop(columns="y"), rows.y[500:]).report_
    )
    assert report.estimates["search"].confusion == choice.estimates["search"].confusion
    for ours, theirs in zip(report.rules or [report], choice.rules or [choice], strict=True):
        np.testing.assert_allclose(ours.cost_matrix, theirs.cost_matrix, 1e-6)


def test_several_columns_give_their_combinations():
    tuned = Tuned("precomputed", by=["sex", BANDS]).fit(1 - ROWS.p, ROWS.y, columns=ROWS)
    sizes = ROWS.groupby(["sex", ROWS.age >= 40]).size().tolist()
    assert [each.rows for each in tuned.report_.estimates["search"].groups] == sizes


def test_groups_are_read_as_a_table_reads_them():
    untidy = np.resize(np.array([1, "1", " 1.0", "two", None, np.nan, ""], object), 1500)
    tuned = Tuned("precomputed", by="Ward").fit(1 - ROWS.p, ROWS.y, columns={"ward": untidy})
    assert [each.rows for each in tuned.report_.estimates["search"].groups] == [644, 214, 642]


@pytest.mark.parametrize("scale", [1, 100])
def test_given_scores_go_by_name_and_leave_out_what_the_rule_reads(scale):
    X = (THREE[ABC] * scale).add_prefix("share of ").assign(site=np.arange(900) % 2)
    tuned = Tuned("precomputed", by="site").fit(X, THREE.y)
    np.testing.assert_allclose(tuned.predict_proba(X.iloc[:, ::-1]), THREE[ABC])
    with pytest.raises(skerry.InvalidInput) as caught:
        tuned.predict(X.rename(columns={"share of a": "other"}))
    assert caught.value.code == "unknown_column"


def test_features_go_by_their_fitted_names():
    tuned = Tuned(GaussianNB()).fit(THREE[ABC], THREE.y)
    assert (tuned.predict(THREE[["y", "c", "a", "b"]]) == tuned.predict(THREE[ABC])).all()


def test_margins_of_pairs_of_classes_are_refused():
    with pytest.raises(skerry.InvalidInput) as caught:
        Tuned(make_pipeline(NuSVC(nu=0.1, decision_function_shape="ovo"))).fit(THREE[ABC], THREE.y)
    assert caught.value.field == "estimator"


def test_labels_that_an_ensemble_has_renumbered_are_refused():
    voters = [("tuned", Tuned(GaussianNB(), limits=[{"true": 1, "max": 0.2}]))]
    with pytest.raises(skerry.InvalidInput):
        VotingClassifier(voters).fit(ROWS[["p"]], (ROWS.y == "bad") + 1)
    fitted = VotingClassifier(voters).fit(ROWS[["p"]], (ROWS.y == "bad") * 1)
    assert 1 - fitted.predict(FRESH[["p"]])[FRESH.y == "bad"].mean() <= 0.2


@pytest.mark.parametrize("routing", [False, True])
def test_weights_and_groups_reach_a_search_inside_a_pipeline(routing):
    X, weights = ROWS[["p"]], np.where(ROWS.y == "bad", 5.0, 1.0)
    with sklearn.config_context(enable_metadata_routing=routing):
        inner, scaler = LogisticRegression(), StandardScaler()
        if routing:
            inner.set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
            scaler.set_fit_request(sample_weight=False)
        search = GridSearchCV(inner, {"C": [1]}, cv=LeaveOneGroupOut())
        tuned = Tuned(make_pipeline(scaler, search), cv=3)
        tuned.fit(X, ROWS.y, weights, groups=np.arange(1500) % 6)
    wanted = LogisticRegression().fit(scaler.fit_transform(X), ROWS.y, weights).intercept_
    assert tuned.estimator_[-1].best_estimator_.intercept_ == pytest.approx(wanted)


def test_columns_are_routed_to_it():
    tuned = Tuned(GaussianNB(), costs={"bad": {"good": {"column": "amount", "times": 0.001}}})
    with sklearn.config_context(enable_metadata_routing=True):
        found = cross_validate(
            tuned, ROWS[["p"]], ROWS.y, params={"columns": ROWS[["amount"]]}, cv=2
        )
    assert (found["test_score"] > 0.6).all()


def test_fit_parameters_that_are_not_by_row_are_passed_whole():
    booster = HistGradientBoostingClassifier(max_iter=5, early_stopping=True)
    X, y = ROWS[["p"]], (ROWS.y == "bad") * 1
    masks = [(np.arange(1000) % 2 == k, np.arange(1000) % 2 != k) for k in (0, 1)]
    tuned = Tuned(booster, cv=masks).fit(X[:1000], y[:1000], X_val=X[1000:], y_val=y[1000:])
    assert tuned.report_.estimates["search"].rows == 1000


def test_rows_in_order_of_time_are_predicted_from_earlier_ones():
    X = ROWS[["p"]].set_axis(pd.date_range("2025-01-01", periods=1500, freq="h", tz="UTC"))
    assert Tuned(GaussianNB()).fit(X, ROWS.y).report_.estimates["search"].rows == 1250


def test_a_retune_mends_a_broken_limit_and_keeps_the_fit():
    tuned = Tuned(LogisticRegression(), limits=[MISSES]).fit(ROWS[["p"]], ROWS.y)
    moved, later = shifted(3000, 1), shifted(20_000, 2)
    new = pickle.loads(pickle.dumps(tuned.retune(moved[["p"]], moved.y)))
    assert (
        misses(new.predict(later[["p"]]), later) <= 0.2 < misses(tuned.predict(later[["p"]]), later)
    )
    assert new.estimator_.coef_ == tuned.estimator_.coef_
    other = tuned.retune(moved[["p"]], moved.y, actions={"ask": 0.3})
    assert (other.limits, other.report_.actions, tuned.limits) == (None, ["ask"], [MISSES])
    with pytest.raises(skerry.InvalidInput):
        tuned.retune(ROWS[["p"]], ROWS.y)


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn_with_routing():
    with sklearn.config_context(enable_metadata_routing=True):
        results = check_estimator(Tuned(LogisticRegression()), on_fail=None)
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("path", sorted(PICKLES.iterdir()), ids=lambda path: path.stem)
def test_pickles_of_every_release_predict_as_they_did(path):
    for tuned, X, columns, decisions in pickle.loads(path.read_bytes()):
        assert tuned.predict(np.array(X), columns=columns).tolist() == decisions
        assert sklearn.clone(tuned).get_params()["independent_rows"] is False
