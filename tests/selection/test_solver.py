"""Limits that some rule is known to meet are met, and at no greater cost."""

import numpy as np
import pytest

from skerry_engine.data.classes import Classes
from skerry_engine.decisions.candidates import Observed
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.decisions.tuning import tune
from skerry_engine.kernels.bayes_rule import as_probabilities
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_schema.errors import Refusal
from skerry_schema.selections import Selection
from tests.selection.loans import as_table, triage

CLASSES = Classes("abc")
FIGURES = [
    {"true": "c", "predicted": "a", "max": 1},
    {"true": "b", "max": 1, "each_group": True},
    {"objective": "predicted_share", "class": "review", "max": 1},
    {"objective": "precision", "class": "c", "min": 0},
    {"objective": "recall", "class": "a", "max_gap": 1},
    {"objective": "selective_error", "max": 1},
    {"objective": "macro_f1", "min": 0},
]


def scored(rng):
    frame = triage(2000, 0).assign(amount=rng.lognormal(0, 0.5, 2000))
    frame["ward"] = np.digitize(frame.a + rng.normal(0, 0.5, 2000), [0.4, 0.8])
    targets = Targets(np.searchsorted(CLASSES.labels, frame.y), CellLayout(3))
    p = as_probabilities(frame[CLASSES.labels].to_numpy())
    return Predictions(targets, p), as_table(frame).column


def solve_within_reach(seed):
    """The report for limits a little looser than a random rule's bounds, and that rule's cost."""
    rng = np.random.default_rng(seed)
    predictions, columns = scored(rng)
    limits = [FIGURES[i] for i in rng.choice(len(FIGURES), 4, replace=False)]
    options = {"actions": {"review": 0.25}, "costs": {"c": {"a": "amount"}}, "by": "ward"}
    options |= {"method": "min_cost", "rule_by_group": bool(seed % 2)}

    def criteria_of(room):
        given = [
            limit | {side: room(n, side) for side in limit.keys() & {"min", "max", "max_gap"}}
            for n, limit in enumerate(limits)
        ]
        selection = Selection(**options, limits=given)
        return Criteria(selection, CLASSES, predictions.targets, columns)

    criteria = criteria_of(lambda n, side: 0.5)
    costs = criteria.cost.costs * rng.lognormal(0, 0.5, (4 if seed % 2 else 1, 1, 9))
    known = Observed.of(predictions, criteria.targets, criteria.rule(costs))
    bounds = [report.bound for report in criteria.constraints.reports(known)]
    tight = criteria_of(lambda n, side: min(1, bounds[n] + (-0.01 if side == "min" else 0.01)))
    return tune(predictions, CLASSES, columns, tight.selection)[1], known.values(criteria.cost)[0]


@pytest.mark.parametrize("seed", range(10))
def test_limits_within_reach_are_met(seed):
    report, known_cost = solve_within_reach(seed)
    assert report.price.with_limits <= 1.05 * known_cost


def test_too_many_bounds_are_refused_at_once():
    predictions, columns = scored(np.random.default_rng(0))
    selection = Selection(by="ward", method="min_cost", limits=[FIGURES[1]] * 200)
    with pytest.raises(Refusal, match="600 bounds") as caught:
        tune(predictions, CLASSES, columns, selection)
    assert caught.value.code == "limit_exceeded"


def test_a_selection_too_large_for_a_matrix_gets_thresholds():
    predictions, columns = scored(np.random.default_rng(0))
    selection = Selection(
        method="min_cost",
        actions={str(n): 1 for n in range(10)},
        costs={"c": {"a": "a", "b": "b"}, "a": {"b": "c", "c": "amount"}},
        by={"column": "amount", "cuts": np.linspace(0.5, 2, 28).tolist()},
    )
    assert tune(predictions, CLASSES, columns, selection)[1].class_thresholds
