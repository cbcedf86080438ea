"""A fitted tree as conditions on the table's own values."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from skerry_engine.data.encoder import Encoder
from skerry_engine.families.base import State
from skerry_engine.models.fitted import Fitted, postprocess
from skerry_engine.readable.quantities import Cut, Discrete, Input, Number, inputs_of


class Beside(NamedTuple):
    """That a number is on one side of a cut."""

    quantity: Number
    cut: Cut
    is_lower: bool

    @property
    def takes_missing(self) -> bool:
        return self.cut.missing_is_lower == self.is_lower

    @property
    def sign(self) -> str:
        return ("<" if self.is_lower else ">") + "=" * (self.cut.is_lower == self.is_lower)


class Among(NamedTuple):
    """That a discrete quantity has one of the marked values."""

    quantity: Discrete
    marked: np.ndarray  # (len(names) + 1,)

    @property
    def takes_missing(self) -> bool:
        return bool(self.marked[self.quantity.missing])


Condition = Beside | Among


@dataclass(frozen=True, eq=False)
class Branch:
    """A leaf with its `outcome`, or else two `sides`, each with the condition that leads there."""

    rows: int | None  # that it was fitted on. Earlier releases kept neither these nor their means
    means: np.ndarray | None  # their class shares (Q,), or their mean target (1,)
    outcome: Hashable = None
    sides: Sequence[tuple[Condition, "Branch"]] = ()
    n_leaves: int = 1


def branches_of(
    model: Fitted, encoder: Encoder, outcomes_of: Callable[[np.ndarray], Sequence[Hashable]]
) -> Branch:
    """The root. Sibling leaves are merged wherever their outcomes are equal.

    `outcomes_of` is given the leaves' probabilities (n, Q), or their predictions (n,).
    """
    state, inputs = model.state, inputs_of(model, encoder)
    raw = state["base"] + state["leaves"]
    raw = raw if model.family.n_classes else raw[:, 0]
    outcomes = outcomes_of(postprocess(model.family, raw, model.calibration))
    # By their places in `rows`. A list serves for the walk, as a tree can be too deep to recurse.
    nodes, places = np.append(state["roots"], state["children"]).tolist(), [0]
    for place in places:
        places += [2 * nodes[place] + 1, 2 * nodes[place] + 2] * (nodes[place] >= 0)
    built: dict[int, Branch] = {}
    for place in reversed(places):
        node, rows, means = nodes[place], None, None
        if "rows" in state:
            rows, means = int(state["rows"][place]), state["means"][place]
        if node < 0:
            built[place] = Branch(rows, means, outcomes[~node])
            continue
        left, right = built[2 * node + 1], built[2 * node + 2]
        if not (left.sides or right.sides) and left.outcome == right.outcome:
            built[place] = Branch(rows, means, left.outcome)
        else:
            sides = list(zip(_conditions(state, node, inputs), (left, right), strict=True))
            built[place] = Branch(rows, means, None, sides, left.n_leaves + right.n_leaves)
    return built[0]


def walk(root: Branch) -> Iterator[tuple[list[tuple[Condition, int]], Branch]]:
    """Every branch, depth first, with its path: each condition, and which side that was."""
    waiting: list[tuple[list[tuple[Condition, int]], Branch]] = [([], root)]
    while waiting:
        path, branch = waiting.pop()
        yield path, branch
        for side, (condition, below) in reversed(list(enumerate(branch.sides))):
            waiting.append(([*path, (condition, side)], below))


def _conditions(state: State, split: int, inputs: list[Input]) -> tuple[Condition, Condition]:
    """For going left, and for going right."""
    feature, threshold = state["feature"][split], float(state["threshold"][split])
    if feature >= len(inputs):
        members = [inputs[at] for at in np.flatnonzero(state["sets"][feature - len(inputs)])]
        quantity, is_right = members[0].quantity, np.any([m.values > 0 for m in members], axis=0)
    else:
        quantity, is_right = inputs[feature].quantity, inputs[feature].values > threshold
    if isinstance(quantity, Discrete):
        return Among(quantity, ~is_right), Among(quantity, is_right)
    cut = quantity.cut(threshold)
    return Beside(quantity, cut, True), Beside(quantity, cut, False)
