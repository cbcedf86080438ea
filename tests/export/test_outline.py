"""A reader who follows an outline by hand gets the model's own answers."""

import operator
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from benchmarks.local_jobs import run
from skerry_engine.data.table import Table
from skerry_engine.decisions.rules import CostMatrixRule
from skerry_engine.families.registry import family_class
from skerry_engine.readable.outline import outline_of
from tests.export.models import THREE, TRADEOFF, kept, loans, refitted, searched

SIGNS = {"≤": operator.le, "<": operator.lt, "≥": operator.ge, ">": operator.gt}
SMALL_TREE = {"name": "tree", "ranges": {"leaves": [10, 10]}}


def rows_of(labels, seed=0):
    rows = loans(labels, 600, seed).drop(columns=["opened", "owner", "branch"])
    return rows.replace({"town": {"NA": "Nice", **({"Évry": "Oslo"} if seed else {})}})


def holds(node, value):
    words = node.condition.removeprefix(node.column).split(maxsplit=1)
    if words[0] in SIGNS:
        bound = float(words[1].split()[0])
        return words[1].endswith("or missing") if pd.isna(value) else SIGNS[words[0]](value, bound)
    if words[1] == "given":
        return not pd.isna(value)
    is_negated = words[1].startswith(("not ", "none of "))
    if pd.isna(value):
        return words[1].endswith(", or missing" if is_negated else "missing")
    return (value in re.findall("'(.*?)'", words[1])) != is_negated


def leaf_of(nodes, row):
    at = 0
    while nodes[at].outcome is None:
        below = (i for i, node in enumerate(nodes) if node.parent == at)
        (at,) = (i for i in below if holds(nodes[i], row[nodes[i].column]))
    return nodes[at]


@pytest.fixture(scope="module")
def tree():
    return kept(searched(rows_of(THREE), SMALL_TREE), costs={"bad": {"good": 4}})


@pytest.fixture(scope="module")
def mlr():
    return kept(searched(loans(THREE), "mlr"))


def test_a_tree_s_rules_give_its_decisions_with_alike_siblings_merged(tree):
    nodes, fresh = outline_of(tree).nodes, rows_of(THREE, 1)
    read = [leaf_of(nodes, row).outcome for row in fresh.to_dict("records")]
    assert read == tree.predict(Table.from_frame(fresh))
    assert nodes[0].rows == tree.choice.estimates["search"].rows
    assert 2 < nodes[0].leaves < 10
    for at, parent in enumerate(nodes):
        if sides := [node for node in nodes if node.parent == at]:
            assert sides[0].outcome is None or sides[0].outcome != sides[1].outcome
            counts = sum(side.rows * np.array(side.means) for side in sides)
            assert counts == pytest.approx(parent.rows * np.array(parent.means))


def test_a_range_of_weekdays_runs_on_past_the_end_of_its_cycle():
    days = pd.date_range("2025-01-01", periods=600, freq="7h")
    rows = pd.DataFrame({"day": days, "y": np.where(days.day_of_week < 5, "busy", "quiet")})
    outcome = run(
        rows, {"name": "tree", "ranges": {"leaves": 2}}, search={"generations": 1}
    ).outcome
    ranges = [
        re.findall(r"(\w+day) to (\w+day)", n.condition)
        for n in outline_of(kept(outcome)).nodes[1:]
    ]
    assert sorted(ranges) == [[("Monday", "Friday")], [("Saturday", "Sunday")]]


def test_a_leaf_says_at_which_amount_its_decision_changes(tree):
    costs = np.float32([[[1, 1, 0.3, 1, 1, 0.3, 1, 1, 0.3], [0, 0.1, 0, 0, 0, 0, 0, 0, 0]]])
    tree = replace(tree, rule=CostMatrixRule(costs, actions=["review"], amounts=["sum"]))
    fresh = rows_of(THREE, 1).assign(sum=np.geomspace(0.1, 1e4, 600))
    nodes, read = outline_of(tree).nodes, []
    for row in fresh.to_dict("records"):
        steps = (s.split(" if sum ≤ ") for s in leaf_of(nodes, row).outcome.split(", else "))
        read.append(next(name for name, *most in steps if not most or row["sum"] <= float(*most)))
    assert read == tree.predict(Table.from_frame(fresh))
    assert any(" if " in (node.outcome or "") for node in nodes)


@pytest.mark.parametrize("labels", [THREE[:2], THREE, None])
def test_the_terms_add_up_to_the_model_s_outputs(labels):
    outcome = searched(rows_of(labels), *(["mlr"] if labels else ["linear", TRADEOFF]))
    predictor, fresh = kept(outcome), rows_of(labels, 1)
    constant, *terms = outline_of(predictor).terms
    sums = np.tile(constant.coefficients, (len(fresh), 1))
    for term in terms:
        column = fresh[term.column]
        if term.term.startswith("×"):
            values = column.fillna(float(term.note.split()[0]))
        elif column.dtype.kind == "f":
            assert term.term == f"{term.column} is missing"
            values = column.isna()
        else:
            level = term.term.removeprefix("town is ").strip("'")
            values = column.fillna("missing").replace("Oslo", "any other") == level
        sums += np.outer(values, term.coefficients)
    if labels is None:
        assert sums[:, 0] == pytest.approx(predictor.predict(Table.from_frame(fresh)), 1e-5)
        return
    odds = np.exp(np.column_stack([0 * sums, sums]) if len(labels) == 2 else sums)
    expected = predictor.probabilities(Table.from_frame(fresh))
    assert odds / odds.sum(axis=1, keepdims=True) == pytest.approx(expected, abs=1e-5)


def test_a_long_tree_is_cut_short_with_no_leaf_unaccounted_for(mlr):
    large = refitted(mlr, family_class("tree"))
    large = replace(large, models=large.models * 2)
    assert outline_of(large, short=True).is_cut and outline_of(large).nodes is None
    numbers = kept(searched(loans(None), {"name": "tree", "ranges": {"leaves": 30}}, TRADEOFF))
    short, whole = outline_of(numbers, short=True), outline_of(numbers)
    parents = {node.parent for node in short.nodes}
    ends = [node for at, node in enumerate(short.nodes) if at not in parents]
    assert (short.is_cut, whole.is_cut, len(ends), len(whole.nodes)) == (True, False, 16, 59)
    assert sum(node.leaves for node in ends) == 30


def test_another_family_is_described_with_its_rule(mlr):
    outline = outline_of(refitted(mlr, family_class("random_forest")))
    assert outline.nodes is outline.terms is None
    assert outline.text.startswith("random_forest") and outline.rule[0] in outline.text


def test_names_cannot_steer_a_terminal():
    rows = rows_of(["a\x1b[2J", "b"]).rename(columns={"age": "age\x1b[31m"})
    for family in "mlr", SMALL_TREE:
        text = outline_of(kept(searched(rows, family))).text
        assert "\x1b" not in text and "age\\x1b[31m" in text
