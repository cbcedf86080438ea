"""A selection's `costs` and `actions` as arrays."""

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.naming import DecisionNames
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import ColumnCost, Cost, Selection

MAX_AMOUNTS = 4


def check_actions(actions: list[str], classes: Classes) -> None:
    for action in actions:
        if classes.find(action) is not None:
            detail = f"The action {action!r} has the name of a class. Give it a name of its own."
            raise Refusal("invalid_request", detail, "actions")


def amount_columns(selection: Selection) -> dict[str, str]:
    """The columns that costs depend on, each with the request's field that first names it."""
    named = [("actions", cost) for cost in selection.actions.values()]
    named += [("costs", cost) for row in selection.costs.values() for cost in row.values()]
    columns: dict[str, str] = {}
    for field, cost in named:
        if not isinstance(cost, float | int):
            columns.setdefault(cost if isinstance(cost, str) else cost.column, field)
    if len(columns) > MAX_AMOUNTS:
        detail = f"Costs can depend on {MAX_AMOUNTS} columns at most, not on {quoted(columns)}."
        raise Refusal("limit_exceeded", detail, "costs")
    return columns


def cost_terms(selection: Selection, names: DecisionNames, amounts: list[str]) -> np.ndarray:
    """(T, n_cells): each cell's flat cost, then its cost for each unit of each amount."""
    layout = CellLayout(len(names.classes), len(names.actions))
    matrices = np.zeros((1 + len(amounts), *layout.diagonal.shape))
    matrices[0] = ~layout.diagonal
    for action, cost in selection.actions.items():
        matrices[:, :, names.index(action, "actions")] = _terms(cost, amounts)[:, None]
    for true, row in selection.costs.items():
        k = names.classes.index(true, "costs")
        for decision, cost in row.items():
            matrices[:, k, names.index(decision, "costs")] = _terms(cost, amounts)
        if matrices[:, k, k].any():
            detail = (
                f"`costs` gives calling {true!r} by its own name a cost. A right answer costs 0: "
                "subtract that from each cost of this class."
            )
            raise Refusal("invalid_request", detail, "costs")
    if not matrices.any():
        raise Refusal("invalid_request", "`costs` are all 0. Give some mistake a cost.", "costs")
    return layout.flatten(matrices)


def _terms(cost: Cost, amounts: list[str]) -> np.ndarray:
    """(T,)."""
    if isinstance(cost, str):
        cost = ColumnCost(column=cost)
    if isinstance(cost, ColumnCost):
        return np.array([cost.plus, *(cost.times * (name == cost.column) for name in amounts)])
    return np.array([cost, *(0.0 for _ in amounts)])
