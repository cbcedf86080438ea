"""A selection's costs and `actions` as arrays."""

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import ColumnReader
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.naming import DecisionNames
from skerry_schema.errors import Refusal, quoted, suggestion
from skerry_schema.selections import ColumnCost, Cost, SecondOpinion, Selection

MAX_AMOUNTS = 4
SIGNED_COSTS = "under_cost", "over_cost"


def check_actions(actions: list[str], classes: Classes) -> None:
    for action in actions:
        if classes.find(action) is not None:
            detail = f"The action {action!r} has the name of a class. Give it a name of its own."
            raise Refusal("invalid_request", detail, "actions")


def amount_columns(selection: Selection) -> dict[str, str]:
    """The columns that costs depend on, each with the request's field that first names it."""
    named = [("actions", cost) for cost in action_costs(selection).values()]
    named += [("costs", cost) for row in selection.costs.values() for cost in row.values()]
    named += [(name, getattr(selection, name) or 0) for name in SIGNED_COSTS]
    columns: dict[str, str] = {}
    for field, cost in named:
        if not isinstance(cost, float | int):
            columns.setdefault(cost if isinstance(cost, str) else cost.column, field)
    if len(columns) > MAX_AMOUNTS:
        detail = f"Costs can depend on {MAX_AMOUNTS} columns at most, not on {quoted(columns)}."
        raise Refusal("limit_exceeded", detail, "costs")
    return columns


def answer_columns(selection: Selection) -> dict[str, str]:
    """For each action that has an answer, its column."""
    actions = selection.actions.items()
    return {name: each.answer for name, each in actions if isinstance(each, SecondOpinion)}


def read_answers(selection: Selection, classes: Classes, columns: ColumnReader) -> np.ndarray:
    """(N, n_actions): the class that each action leads to, or else the action. Some must have an
    answer."""

    def find(value: object) -> int:
        place = classes.find(value) if isinstance(value, str | int | float) else None
        return -1 if place is None else place

    found = {}
    for action, name in answer_columns(selection).items():
        column = columns(name, field := f"actions.{action}.answer")
        found[action] = column.look_up(find)
        if len(bad := np.flatnonzero(found[action] < 0)):
            (value,), context = column.take(bad[:1]).levels()[0], {"row": column.row(bad[0])}
            detail = f"{column.cite(bad[0])}, so the answer of {action!r} is "
            if value is None:
                detail += f"missing. Every row needs one, and {len(bad):,} have no class there."
                raise Refusal("invalid_value", detail, field, context)
            detail += f"no class. {suggestion(str(value), classes.texts)}"
            raise Refusal("unknown_class", detail, field, context)
    every = (found.get(name, at) for at, name in enumerate(selection.actions, len(classes)))
    return np.column_stack(np.broadcast_arrays(*every))


def cost_terms(selection: Selection, names: DecisionNames, amounts: list[str]) -> np.ndarray:
    """(T, n_cells): each cell's flat cost, then its cost for each unit of each amount."""
    layout = CellLayout(len(names.classes), len(names.actions))
    matrices = np.zeros((1 + len(amounts), *layout.diagonal.shape))
    matrices[0] = ~layout.diagonal
    for action, cost in action_costs(selection).items():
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


def signed_terms(selection: Selection, amounts: list[str]) -> np.ndarray:
    """(2, T): the terms of `under_cost` and of `over_cost`, each of which is 1 unless given."""
    given = (getattr(selection, name) for name in SIGNED_COSTS)
    terms = np.array([_terms(1 if cost is None else cost, amounts) for cost in given], np.float64)
    if not terms.any():
        detail = "`under_cost` and `over_cost` are both 0. Give one side a cost."
        raise Refusal("invalid_request", detail, "under_cost")
    return terms


def action_costs(selection: Selection) -> dict[str, Cost]:
    actions = selection.actions.items()
    return {name: each.cost if isinstance(each, SecondOpinion) else each for name, each in actions}


def _terms(cost: Cost, amounts: list[str]) -> np.ndarray:
    """(T,)."""
    if isinstance(cost, str):
        cost = ColumnCost(column=cost)
    if isinstance(cost, ColumnCost):
        return np.array([cost.plus, *(cost.times * (name == cost.column) for name in amounts)])
    return np.array([cost, *(0.0 for _ in amounts)])
