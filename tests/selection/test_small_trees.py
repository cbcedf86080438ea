"""Trees that are searched for a job's objectives, or made for one selection."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.local_jobs import run
from skerry_engine.auditing.audit import audit
from skerry_engine.auditing.tables import read_rows
from skerry_engine.data.table import Table
from skerry_engine.formats.model import read_model, write_model
from skerry_engine.readable.outline import outline_of
from skerry_engine.selection import select
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection
from tests.export.helpers import assert_agrees

SHORT = {"generations": 8, "islands": 1}


def at_most(leaves):
    return [{"objective": "leaves", "max": leaves}]


def front(rows, *objectives, leaves=8, generations=8, **problem):
    family = {"name": "tree", "ranges": {"leaves": [2, leaves]}}
    problem |= {"kind": "tradeoff", "objectives": list(objectives)}
    return run(rows, family, problem=problem, search=SHORT | {"generations": generations}).outcome


def decoy(seed, n_rows=1000):
    """Four leaves are enough, but not after the split on `hint`, which gains most at once."""
    rng = np.random.default_rng(seed)
    town, age = rng.choice(["a", "b", "c", "d", None], n_rows), rng.integers(20, 60, n_rows)
    y = (np.isin(town, ["a", "d"]) | (town == None)) ^ (age >= 40)  # noqa: E711
    hint = y ^ (rng.random(n_rows) < 0.3)
    return pd.DataFrame(
        {"hint": hint * rng.uniform(1, 2, n_rows), "town": town, "age": age, "y": y}
    )


def rare_pocket(seed, n_rows=2000):
    """`main` says most about the class, but `flag` says where it is likely enough to be dear."""
    rng = np.random.default_rng(seed)
    main, flag = rng.random((2, n_rows))
    chance = np.where(flag > 0.5, np.where(main > 0.5, 0.9, 0.25), np.where(main > 0.9, 0.9, 0.01))
    return pd.DataFrame({"main": main, "flag": flag, "y": (rng.random(n_rows) < chance) * 1})


def predictions(predictor, rows):
    return np.array(predictor.predict(Table.from_frame(rows)))


@pytest.fixture(scope="module")
def four_leaves():
    return select(front(decoy(0), "error_rate", "leaves"), Selection(limits=at_most(4)))


def test_the_search_sees_past_a_decoy_and_reads_only_what_it_splits_on(four_leaves):
    (choice, predictor), fresh = four_leaves, decoy(1)
    assert choice.features == predictor.features == ["town", "age"]
    assert choice.job_features == ["hint", "town", "age"]
    loaded = read_model(write_model(predictor))
    assert (predictions(loaded, fresh.drop(columns="hint")) == fresh.y).all()
    assert_agrees(predictor, fresh.replace({"town": {"b": "unseen"}}))


def test_a_limit_on_size_is_a_fact(four_leaves):
    choice, predictor = four_leaves
    found = audit(predictor, read_rows(predictor, Table.from_frame(decoy(1)), None))
    for (limit,) in choice.limits, found.limits:
        assert (limit.is_fact, limit.verdict, limit.test) == (True, None, None)
    assert (choice.limits[0].value, found.verdict) == (4, None)


def test_a_file_whose_sets_do_not_fit_is_refused(four_leaves):
    (model,) = four_leaves[1].models
    damaged = replace(model, state=model.state | {"sets": model.state["sets"][:, 1:]})
    with pytest.raises(Refusal) as caught:
        read_model(write_model(replace(four_leaves[1], models=[damaged])))
    assert caught.value.code == "unreadable_model"


def test_a_regression_is_searched_too():
    rows, fresh = (decoy(seed).astype({"y": float}) for seed in (0, 1))
    rows["y"] += np.random.default_rng(0).normal(0, 0.1, len(rows))
    predictor = select(front(rows, "mse", "leaves"), Selection(limits=at_most(4)))[1]
    assert predictions(predictor, fresh) == pytest.approx(fresh.y, abs=0.1)


def test_a_tree_is_judged_on_rows_that_did_not_shape_it():
    rng = np.random.default_rng(0)
    noise = pd.DataFrame(rng.normal(size=(400, 10))).add_prefix("x").assign(y=[0, 1] * 200)
    assert front(noise, "error_rate", "leaves").values("search")[:, 0].min() > 0.4


def test_splits_serve_an_objective_other_than_error():
    recall = {"name": "recall", "class": 1}
    values = front(rare_pocket(0), "error_rate", recall, leaves=3, generations=24).values("search")
    assert values[:, 1].max() > values[values[:, 0].argmin(), 1] + 0.05


def test_a_tree_is_made_for_costs_that_its_job_never_saw():
    outcome, fresh = front(rare_pocket(0), "error_rate", "leaves"), rare_pocket(1)
    asked = Selection(costs={"1": {"0": 8}}, limits=at_most(3))
    choice, predictor = select(outcome, asked)
    assert choice.member is None and choice.limits[0].value == 3
    plain = select(outcome, Selection(limits=at_most(3)))[1]

    def cost(each):
        return np.mean((predictions(each, fresh) != fresh.y) * np.where(fresh.y, 8, 1))

    assert cost(predictor) < 0.8 * cost(replace(plain, rule=predictor.rule))


@pytest.mark.parametrize(("objective", "most"), [("leaves", 3), ("model_size", 5), ("leaves", 17)])
def test_a_job_with_no_size_among_its_objectives_can_be_capped(objective, most):
    family = {"name": "tree", "ranges": {"leaves": [40, 60]}}
    outcome = run(rare_pocket(0, 800), family, search=SHORT | {"generations": 2}).outcome
    limits = [{"objective": objective, "max": most}, {"true": 1, "max": 0.2}]
    choice, predictor = select(outcome, Selection(limits=limits))
    (model,) = predictor.models
    assert model.family.complexity(model.state)[objective] == choice.limits[0].value <= most
    assert choice.limits[1].bound <= 0.2 and choice.limits[1].verdict != "broken"


def test_a_dear_column_is_done_without():
    rows = decoy(0).assign(answer=lambda rows: rows.y * 1.0 + np.linspace(0, 1.05, len(rows)))
    rows = rows[["answer", "hint", "town", "age", "y"]]
    prices = {"answer": 50, "hint": 5}
    outcome = front(rows, "error_rate", "feature_cost", leaves=4, generations=40, prices=prices)
    choice = select(outcome, Selection(limits=[{"objective": "feature_cost", "max": 10}]))[0]
    assert choice.features == ["town", "age"]
    assert choice.estimates["test"].error_rate.value == 0


@pytest.mark.parametrize("kind", ["thresholds", "margin"])
def test_a_capped_tree_takes_the_other_kinds_of_rule(kind):
    rows, family = rare_pocket(0, 800), {"name": "tree", "ranges": {"leaves": [40, 60]}}
    asked = {"actions": {"ask": {"answer": "second", "cost": 0.1}}}
    rows.insert(0, "second", np.roll(rows.y, 1))
    options = {"search": SHORT | {"generations": 2}}
    if kind == "margin":
        rows, asked = rows.assign(y=rows.y + rows.main), {"under_cost": 3, "over_cost": 1}
        options["problem"] = {"kind": "tradeoff", "objectives": ["mse", "mae"]}
    outcome = run(rows, family, **options).outcome
    predictor = select(outcome, Selection(limits=at_most(4), **asked))[1]
    assert predictor.rule.kind == kind and outline_of(predictor).nodes[0].leaves <= 4
