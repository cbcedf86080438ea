"""SQL beside the predictor that it came from. PostgreSQL joins in if its URL is set."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from benchmarks.databases import CONNECTIONS, evaluate
from skerry import TunedDecisionRegressor
from skerry_engine.data.grouping import Groups
from skerry_engine.data.table import Table
from skerry_engine.decisions.rules import CostMatrixRule, MarginRule
from skerry_engine.families.registry import family_class
from skerry_engine.readable.sql.model import to_sql
from skerry_schema.errors import Refusal
from skerry_schema.specs import Bands
from tests.export.helpers import assert_sql_agrees
from tests.export.models import (
    THREE,
    TRADEOFF,
    TWO,
    kept,
    loans,
    refitted,
    searched,
    searched_scores,
)

SMALL_TREE = {"name": "tree", "ranges": {"leaves": [8, 8]}}


def fresh():
    frame = loans(None, seed=1)
    frame.loc[:7, "town"] = ["Oslo", "AYR", " ayr ", "Rio Grande", "?", "n/a", "", "na"]
    frame.loc[10:12, "age"] = [-1000, 0, 41.5]
    frame.loc[16:17, "grade"] = [4, 0]
    return frame.assign(grade=frame.grade.astype(float))


@pytest.fixture(scope="module")
def linear():
    kinds = {"grade": "category"}
    return {
        2: kept(searched(loans(TWO), "mlr", kinds=kinds), costs={"true": {"false": 2}}),
        3: kept(searched(loans(THREE), "mlr", kinds=kinds), costs={"bad": {"good": 5}}),
        None: kept(searched(loans(None), "linear", TRADEOFF, kinds=kinds)),
    }


@pytest.mark.parametrize("n_classes", [2, 3, None])
def test_linear_models_trees_and_their_average_on_missing_and_unseen_values(linear, n_classes):
    tree = refitted(linear[n_classes], family_class("tree"))
    other = refitted(linear[n_classes], family_class("tree"), slice(100))
    for each in linear[n_classes], tree, replace(tree, models=tree.models + other.models):
        assert_sql_agrees(each, fresh())


@pytest.mark.parametrize("family", ["mlr", SMALL_TREE], ids=["mlr", "tree"])
def test_names_levels_and_labels_stay_text(family):
    names = {"age": 'a"ge', "town": "to'wn; --", "owner": "_v0", "grade": "größe %s ?"}
    levels = {"Ayr": "O'Hara\\", "Évry": '"); DROP TABLE t; --', "rio grande": "two\nlines"}
    frame = loans(["it's", 'say "no"', "50%"], 600).replace({"town": levels}).rename(columns=names)
    predictor = kept(searched(frame, family), actions={"ask 'em": 0.3})
    assert {'a"ge', "to'wn; --", "_v0"} <= set(predictor.features)
    assert_sql_agrees(predictor, frame)


@pytest.mark.parametrize("family", ["linear", "tree"])
def test_dates_by_their_cycles_and_spans(family):
    rng = np.random.default_rng(0)
    start = pd.Series(pd.to_datetime(rng.integers(-2e8, 1.7e9, 600), unit="s"))
    days = rng.integers(60, size=600)
    y = (start.dt.day_of_week > 4) + start.dt.hour / 12 + start.dt.month / 6 + days / 30
    end = (start + pd.to_timedelta(days, "D")).mask(days == 7)
    frame = pd.DataFrame({"start": start, "end": end, "y": y})
    assert_sql_agrees(kept(searched(frame, family, TRADEOFF)), frame)


@pytest.mark.parametrize("n_columns", [1, 3])
@pytest.mark.parametrize("calibrate", TWO)
@pytest.mark.parametrize("score_type", ["probabilities", "logits", "log_probabilities"])
def test_every_kind_of_scores(score_type, calibrate, n_columns):
    outcome, frame = searched_scores(score_type, calibrate, n_columns)
    assert_sql_agrees(kept(outcome, costs={"bad": {"fair": 2}}), frame)


def test_rounded_scores_tie_as_they_do_on_the_server():
    rng = np.random.default_rng(0)
    p = rng.multinomial(30, rng.dirichlet([2, 2, 2], 1500)) / 30
    frame = pd.DataFrame(p, columns=THREE).assign(y=[rng.choice(THREE, p=each) for each in p])
    family = {"name": "scores", "columns": {k: k for k in THREE}, "calibrate": False}
    predictor = kept(searched(frame, family))
    costs = np.array([[[1, 3, 0.6, 1, 1, 0.6, 2, 1, 0.6]]], np.float32)
    assert_sql_agrees(replace(predictor, rule=CostMatrixRule(costs, actions=["review"])), frame)


@pytest.mark.parametrize(
    ("family", "amounts", "by"),
    [
        ("mlr", ["amount", "grade"], ["region", "owner"]),
        ("mlr", [], "floor"),
        ("tree", ["amount"], Bands(column="age", cuts=[2, 35, 40])),
        ("tree", [], "town"),
    ],
)
def test_actions_amounts_and_groups(linear, family, amounts, by):
    rng, frame = np.random.default_rng(0), fresh()
    frame["amount"] = rng.exponential(size=len(frame))
    frame["region"] = ["West", "NORTH", *rng.choice(["North", "South", None], len(frame) - 2)]
    frame["floor"] = [99, *rng.choice([0, 2, 2.5, np.nan], len(frame) - 1)]
    grouping = Groups.fit(by, Table.from_frame(frame[20:]).column, "by")
    costs = rng.uniform(0, 1, (len(grouping) + 1, 1 + len(amounts), 9)).astype(np.float32) ** 2
    rule = CostMatrixRule(costs, actions=["review"], amounts=amounts, grouping=grouping)
    assert_sql_agrees(replace(refitted(linear[3], family_class(family)), rule=rule), frame)


def test_a_row_that_the_server_refuses_gives_null(linear):
    rule = CostMatrixRule(np.ones((1, 2, 2), np.float32), amounts=["amount"])
    frame, sql = fresh()[:3].assign(amount=[1, -1, None]), to_sql(replace(linear[2], rule=rule))
    for database in CONNECTIONS:
        assert [each is None for each in evaluate(database, sql, frame)] == [False, True, True]


def test_other_families_are_refused_by_name(linear):
    with pytest.raises(Refusal) as caught:
        to_sql(refitted(linear[2], family_class("knn")))
    assert (caught.value.code, caught.value.context) == (
        "unsupported_combination",
        {"family": "knn"},
    )


@pytest.mark.parametrize("family", ["linear", "tree"])
@pytest.mark.parametrize("amounts", [[], ["grade"]])
def test_a_regression_s_margin(linear, family, amounts):
    rule = MarginRule(
        *(2.0, np.array([-1, 0.5, 0]), np.array([2, 3, 3.5]), np.array([0.2, 1, 0.7])),
        *(np.array([[0, 1.0], [2, 0]]), np.array([0.4, 0.55]), np.array([-0.3, 0.6])),
        amounts=amounts,
        grouping=Groups.fit("owner", Table.from_frame(fresh()).column, "by"),
    )
    assert_sql_agrees(replace(refitted(linear[None], family_class(family)), rule=rule), fresh())


def test_a_margin_on_another_model_s_predictions():
    frame = pd.DataFrame({"guess": loans(None, seed=1).y, "y": loans(None).y})
    tuned = TunedDecisionRegressor(LinearRegression(), under_cost=3, over_cost=1)
    predictor = tuned.fit(frame[["guess"]], frame.y)._model._predictor
    assert_sql_agrees(predictor, frame[["guess"]].set_axis(predictor.features, axis=1))
