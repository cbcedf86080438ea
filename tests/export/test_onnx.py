import json
from dataclasses import replace

import numpy as np
import onnx
import pytest

from skerry_engine.data.grouping import Groups
from skerry_engine.data.table import Table
from skerry_engine.decisions.rules import CostMatrixRule
from skerry_engine.export.model import to_onnx
from skerry_engine.families.linear import Mlr
from skerry_engine.families.registry import family_class
from skerry_schema.errors import Refusal
from skerry_schema.specs import Bands
from tests.export.helpers import assert_agrees, run, session_of
from tests.export.models import (
    FITTED,
    THREE,
    TRADEOFF,
    TWO,
    kept,
    loans,
    refitted,
    searched,
    searched_scores,
)


def fresh():
    frame = loans(None, seed=1)
    frame.loc[:9, "town"] = [
        "Oslo",
        "AYR",
        "ayr",
        "E\u0301vry",
        "Rio Grande",
        "?",
        "n/a",
        "",
        "na",
        "x",
    ]
    frame.loc[10:15, "age"] = [np.inf, -np.inf, 1e300, -1e9, 0, 41.5]
    frame.loc[16:17, "grade"] = [4, -1]
    frame.loc[18, "branch"] = np.inf
    return frame.assign(grade=frame.grade.astype(float))


@pytest.fixture(scope="module")
def encoders():
    """For each kind of target, a predictor whose fit can be swapped for another family's."""
    kinds = {"grade": "category"}
    return {
        2: kept(searched(loans(TWO), "mlr", kinds=kinds), costs={"true": {"false": 2}}),
        3: kept(searched(loans(THREE), "mlr", kinds=kinds), costs={"bad": {"good": 5}}),
        None: kept(searched(loans(None), "linear", TRADEOFF, kinds=kinds)),
    }


@pytest.mark.parametrize(
    ("name", "n_classes"),
    [
        (name, n_classes)
        for name in FITTED
        for n_classes in (2, 3, None)
        if ("classification" if n_classes else "regression") in family_class(name).tasks
    ],
)
def test_every_family_agrees_on_missing_extreme_and_unseen_values(encoders, name, n_classes):
    found = assert_agrees(refitted(encoders[n_classes], family_class(name)), fresh())
    assert len(set(found["decision" if n_classes else "prediction"])) > 1


@pytest.mark.parametrize("name", [name for name in FITTED if name != "linear"])
@pytest.mark.parametrize("without", [["fair"], ["bad", "good"]])
def test_a_fit_on_a_few_rows_that_lack_classes(encoders, name, without):
    assert_agrees(refitted(encoders[3], family_class(name), slice(9), without), fresh())


@pytest.mark.parametrize("name", FITTED)
def test_a_fit_on_weighted_rows(encoders, name):
    predictor = encoders[None if name == "linear" else 2]
    weights = np.random.default_rng(0).uniform(0.1, 2, 60)
    assert_agrees(
        refitted(predictor, family_class(name), slice(60), sample_weight=weights), fresh()
    )


@pytest.mark.parametrize("labels", [[0, 7], THREE, None])
def test_an_ensemble_of_feature_subsets(labels):
    problem = {"kind": "tradeoff", "objectives": ["log_loss" if labels else "mse", "n_features"]}
    problem["select_features"] = True
    outcome = searched(loans(labels), "knn", problem, validation_fraction=0.3, generations=6)
    predictor = kept(outcome, method="best_validation", ensemble=3)
    assert len(predictor.models) > 1
    assert_agrees(predictor, fresh())


@pytest.mark.parametrize("labels", [TWO, THREE])
def test_a_rule_tuned_to_a_limit_keeps_each_leaf_on_its_side(labels):
    outcome = searched(loans(labels, 600), "tree")
    for most in (0.2, 0.3, 0.4):
        assert_agrees(kept(outcome, limits=[{"true": labels[0], "max": most}]), fresh())


@pytest.mark.parametrize("n_columns", [1, 3])
@pytest.mark.parametrize(
    ("score_type", "calibrate"),
    [
        *((each, fit) for each in ("probabilities", "logits", "log_probabilities") for fit in TWO),
        ("margins", True),
    ],
)
def test_every_kind_of_scores(score_type, calibrate, n_columns):
    outcome, frame = searched_scores(score_type, calibrate, n_columns)
    assert_agrees(kept(outcome, costs={"bad": {"fair": 2}}), frame)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize(
    "by",
    [
        None,
        *("town", "grade", "owner", "age", "opened"),  # which the fit reads too
        *("region", "floor"),
        *(Bands(column=column, cuts=[2, 35, 40]) for column in ("age", "grade", "floor")),
    ],
    ids=str,
)
def test_actions_amounts_and_groups(encoders, n_classes, by):
    rng, frame = np.random.default_rng(0), fresh()
    frame["amount"] = rng.exponential(size=len(frame))
    frame["region"] = ["West", "NORTH", *rng.choice(["North", "South", None], len(frame) - 2)]
    frame["floor"] = [99, -np.inf, *rng.choice([0, 2, 2.5, np.nan], len(frame) - 2)]
    frame["grade"] = frame.grade.abs()
    grouping = by and Groups.fit(by, Table.from_frame(frame[20:]).column, "by")
    costs = rng.uniform(0, 1, (len(grouping) + 1 if by else 1, 3, n_classes**2)) ** 4
    rule = CostMatrixRule(
        costs.astype(np.float32), actions=["review"], amounts=["amount", "grade"], grouping=grouping
    )
    found = assert_agrees(replace(encoders[n_classes], rule=rule), frame)
    assert len(set(found["decision"])) > 1


def test_a_selected_rule_with_all_of_them():
    frame = loans(TWO, 600).assign(amount=lambda rows: 10.0 * rows.grade)
    predictor = kept(
        searched(frame, "tree"),
        actions={"review": 3},
        costs={"true": {"false": "amount"}, "false": {"true": 10}},
        by="owner",
        rule_by_group=True,
        limits=[{"true": False, "predicted": True, "max": 0.1, "each_group": True}],
    )
    assert predictor.rule.columns == ["amount", "owner"]
    assert "review" in assert_agrees(predictor, fresh().assign(amount=20.0))["decision"]


def test_inputs_and_outputs_are_as_documented(encoders):
    session = session_of(encoders[3])
    types = {each.name: each.type for each in session.get_inputs()}
    assert list(types) == encoders[3].features
    assert [types[name] for name in ("town", "grade")] == ["tensor(string)"] * 2
    assert [types[name] for name in ("age", "opened")] == ["tensor(double)"] * 2
    assert {tuple(each.shape) for each in session.get_inputs()} == {("rows",)}
    assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == THREE
    assert run(session_of(encoders[2]), fresh())["decision"].dtype == bool
    domains = {node.domain for node in onnx.load_from_string(to_onnx(encoders[3])).graph.node}
    assert domains == {"", "ai.onnx.ml"}


def test_columns_may_be_named_as_anything_in_the_graph():
    names = {"age": "decision", "town": "decision_", "owner": "_0", "grade": "größe / m²"}
    frame = loans(TWO).rename(columns=names)
    predictor = kept(searched(frame, "mlr"))
    found = run(session_of(predictor), frame.rename(columns={"decision": "decision__"}))
    assert found["decision"].tolist() == predictor.predict(Table.from_frame(frame))


class Doubled(Mlr):
    name = "doubled"

    def outputs(self, state, x):
        return 2 * super().outputs(state, x)


class Exported(Doubled):
    def to_onnx(self, state, n_features):
        model = onnx.parser.parse_model(f"""
            <ir_version: 7, opset_import: ["": 13]>
            doubled (double[N, {n_features}] x) => (double[N, {self.n_classes}] outputs) {{
                outputs = Gemm <alpha = 2.0, beta = 2.0, transB = 1> (x, weights, bias)
            }}""")
        model.graph.initializer.extend(
            onnx.numpy_helper.from_array(state[key], key) for key in state
        )
        return model.SerializeToString()


def test_a_plugin_without_an_export_is_refused_by_name(encoders):
    with pytest.raises(Refusal, match="'doubled' comes from a plugin that offers no ONNX export"):
        to_onnx(refitted(encoders[3], Doubled))


def test_a_plugin_may_offer_an_export(encoders):
    predictor = refitted(encoders[3], Exported)
    assert_agrees(replace(predictor, models=predictor.models * 2), fresh())
