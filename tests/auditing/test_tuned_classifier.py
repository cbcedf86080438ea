import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import GroupKFold, RepeatedStratifiedKFold, TimeSeriesSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import skerry
from skerry import TunedDecisionClassifier
from tests.auditing.shifted import MISSES, misses, shifted
from tests.selection.loans import FRESH, loans, triage

pytestmark = pytest.mark.filterwarnings("ignore::skerry.SkerryWarning")

ROWS = loans(3000, 0)


def on_p():
    return make_pipeline(make_column_transformer(("passthrough", ["p"])), LogisticRegression())


@pytest.mark.filterwarnings("ignore")
def test_it_passes_the_checks_of_scikit_learn():
    results = check_estimator(TunedDecisionClassifier(LogisticRegression()), on_fail=None)
    assert len(results) > 50
    assert [(r["check_name"], r["exception"]) for r in results if r["status"] == "failed"] == []


@pytest.mark.parametrize("estimator", [LogisticRegression(), RidgeClassifier()])
def test_a_limit_holds_on_new_rows_and_the_threshold_is_on_the_raw_score(estimator):
    tuned = TunedDecisionClassifier(estimator, limits=[MISSES]).fit(ROWS[["p"]], ROWS.y)
    decisions = tuned.predict(FRESH[["p"]])
    assert 0.14 < misses(decisions, FRESH) <= 0.2
    inner, X = tuned.estimator_, FRESH[["p"]]
    has_probabilities = hasattr(inner, "predict_proba")
    scores = inner.predict_proba(X)[:, 1] if has_probabilities else inner.decision_function(X)
    assert ((scores > tuned.report_.threshold) == (decisions == "good")).all()
    assert "bad called good ≤ 0.2" in str(tuned.report_)
    moved = shifted(3000, 1)
    assert tuned.audit(moved[["p"]], moved.y).verdict == "broken"


def test_the_rule_is_set_on_rows_that_the_estimator_has_not_seen():
    tuned = TunedDecisionClassifier(KNeighborsClassifier(1)).fit(ROWS[["p"]], ROWS.y)
    assert tuned.score(ROWS[["p"]], ROWS.y) == 1
    assert tuned.report_.estimates["search"].error_rate.value > 0.2


def test_amounts_and_groups_come_from_the_frame_or_from_beside_it():
    options = {
        "costs": {"bad": {"good": {"column": "amount", "times": 0.002}}},
        "actions": {"review": 0.45},
        "by": "sex",
        "rule_by_group": True,
        "limits": [{"objective": "recall", "class": "bad", "max_gap": 0.15}],
    }
    framed = TunedDecisionClassifier(on_p(), **options).fit(ROWS, ROWS.y)
    beside = TunedDecisionClassifier(LogisticRegression(), **options)
    beside.fit(ROWS[["p"]].to_numpy(), ROWS.y, columns=ROWS[["amount", "sex"]])
    decisions = pickle.loads(pickle.dumps(framed)).predict(FRESH)
    assert set(decisions) == {"bad", "good", "review"}
    assert (decisions == beside.predict(FRESH[["p"]].to_numpy(), columns=FRESH)).all()
    recalls = FRESH.assign(hit=decisions == "bad").query("y == 'bad'").groupby("sex").hit.mean()
    assert abs(recalls.f - recalls.m) <= 0.15
    with pytest.raises(skerry.InvalidInput, match="no column 'amount'"):
        beside.predict(FRESH[["p"]].to_numpy())


@pytest.mark.parametrize("labels", [(0, 1), (False, True), ("10", "9"), (1.0, 2.0)])
def test_labels_keep_their_type_beside_an_action(labels):
    y = np.where(ROWS.y == "bad", labels[1], labels[0])
    tuned = TunedDecisionClassifier(
        LogisticRegression(), costs={labels[1]: {labels[0]: 2}}, actions={"ask": 0.4}
    ).fit(ROWS[["p"]], y)
    decisions = tuned.predict(ROWS[["p"]])
    assert set(map(repr, decisions)) == set(map(repr, (*labels, "ask")))
    confusion = np.array(tuned.audit(ROWS[["p"]], y).confusion)
    assert tuned.score(ROWS[["p"]], y) == confusion.trace() / len(y)


def test_a_fitted_estimator_and_given_scores_are_used_as_they_are():
    fitted = LogisticRegression().fit(FRESH[["p"]], FRESH.y)
    X, aim = ROWS[["p"]], {"objective": "f1", "class": "bad"}
    prefit = TunedDecisionClassifier(fitted, cv="prefit", aim=aim).fit(X, ROWS.y)
    frozen = clone(TunedDecisionClassifier(FrozenEstimator(fitted), aim=aim)).fit(X, ROWS.y)
    given = TunedDecisionClassifier("precomputed", aim=aim).fit(fitted.predict_proba(X), ROWS.y)
    assert prefit.estimator_ is fitted
    assert prefit.report_ == frozen.report_ == given.report_
    assert (given.predict(fitted.predict_proba(X)[:, 1]) == prefit.predict(X)).all()


def test_weights_count_in_the_rule():
    weights = np.where(ROWS.y == "bad", 4.0, 1.0) * (np.arange(len(ROWS)) > 0)
    tuned = TunedDecisionClassifier("precomputed").fit(1 - ROWS.p, ROWS.y, weights)
    assert tuned.report_.threshold == pytest.approx(0.8, abs=0.06)
    assert tuned.report_.estimates["search"].rows == len(ROWS) - 1


@pytest.mark.parametrize(
    ("cv", "n_rows"),
    [
        (TimeSeriesSplit(2), 2000),
        (RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0), 3000),
        (GroupKFold(2), 3000),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_each_held_out_row_counts_once(cv, n_rows):
    tuned = TunedDecisionClassifier(LogisticRegression(class_weight={"bad": 2}), cv=cv)
    tuned.fit(ROWS[["p"]], ROWS.y, groups=ROWS.age)
    assert tuned.report_.estimates["search"].rows == n_rows


def test_a_method_that_needs_a_front_gets_one():
    rows = triage(600, 0)
    limit = {"true": "c", "max": 0.6}
    tuned = TunedDecisionClassifier("precomputed", method="knee", limits=[limit])
    tuned.fit(rows[["c", "a", "b"]], rows.y)
    assert tuned.report_.explanation.startswith("The knee")
    found = tuned.audit(rows[["a", "b", "c"]], rows.y).confusion
    assert found == tuned.report_.estimates["search"].confusion
    assert np.trace(found) > 300


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"limits": [{"true": "bad"}]}, skerry.InvalidInput, "limits.0: a limit needs"),
        ({"costs": {"bda": {"good": 2}}}, skerry.InvalidInput, "no class 'bda'"),
        ({"method": "farthest", "actions": {"a": 1}}, skerry.InvalidInput, "`actions` goes with"),
        ({"limits": [{"objective": "error_rate", "max": 0.01}]}, skerry.LimitsUnmet, "nearest"),
    ],
)
def test_refusals_name_the_cause(options, error, message):
    with pytest.raises(error, match=message):
        TunedDecisionClassifier("precomputed", **options).fit(1 - ROWS.p, ROWS.y)


def test_it_loads_no_more_than_it_needs():
    program = (
        "import sys, skerry\n"
        "assert not {'sklearn', 'numpy', 'skerry_engine'} & set(sys.modules)\n"
        "skerry.TunedDecisionClassifier('precomputed').fit([0.1, 0.2, 0.8, 0.9], [0, 0, 1, 1])\n"
        "heavy = {'ray', 'skerry_service', 'skerry_engine.data.table', 'skerry_engine.search'}\n"
        "assert not heavy & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_client_alone_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "skerry._tuned", None)
    with pytest.raises(skerry.MissingPackage, match=r"skerry-client\[estimators\]"):
        _ = skerry.TunedDecisionClassifier


@pytest.mark.parametrize("page", ["README.md", "docs/scikit-learn.md"])
def test_the_first_example_in_the_docs_runs(page):
    text, names = (Path(__file__).parents[2] / page).read_text(), {}
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], names)
    assert names["model"].report_.estimates["search"].error_rate.value < 0.15
