"""A tree's nodes in words, with the rule applied to its leaves."""

import heapq
from typing import NamedTuple

import numpy as np

from skerry_engine.decisions.rules import Rule
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor
from skerry_engine.readable import wording
from skerry_engine.readable.branches import Branch, branches_of, walk
from skerry_schema.outlines import TreeNode

_AMOUNTS = np.append(0, np.geomspace(1e-6, 1e12, 721))  # at which a rule is tried
_HALVINGS = 24
_MOST_SWEEPS = 200  # over the amounts: one for each leaf in each group


class TreeInWords(NamedTuple):
    nodes: list[TreeNode]
    outcomes: str  # what the leaves give
    has_rule: bool  # whether they say all that the rule does


def nodes_of(predictor: Predictor, model: Fitted, most_leaves: int | None) -> TreeInWords:
    """Past `most_leaves`, the branches with the fewest rows are left closed."""
    rule, classes = predictor.applied_rule, predictor.classes
    if rule and rule.amounts:
        sweeps = len(model.state["leaves"]) * (len(rule.grouping or ()) + 1)
        rule = rule if classes and len(rule.amounts) == 1 and sweeps <= _MOST_SWEEPS else None
    rule = rule if len(predictor.models) == 1 else None

    def outcomes(outputs: np.ndarray) -> list[str]:
        if rule:
            return _decisions(rule, outputs, [*classes.texts, *rule.actions] if classes else None)
        digits = ".4g" if classes else ".6g"
        return [", ".join(format(value, digits) for value in np.ravel(each)) for each in outputs]

    root = branches_of(model, predictor.encoder, outcomes)
    opened = _largest_splits(root, most_leaves and most_leaves - 1)
    nodes: list[TreeNode] = []
    parents: dict[Branch, int | None] = {root: None}
    for path, branch in walk(root):
        if branch not in parents:
            continue
        if branch in opened:
            parents |= {below: len(nodes) for _, below in branch.sides}
        above = [condition for condition, _ in path]
        node = TreeNode(
            parent=parents[branch],
            condition=wording.condition_text(above[-1], above[:-1]) if path else None,
            column=above[-1].quantity.column if path else None,
            rows=branch.rows,
            means=None if branch.means is None else branch.means.tolist(),
            leaves=branch.n_leaves,
            outcome=None if branch.sides else str(branch.outcome),
        )
        nodes.append(node)
    given = ("decision" if rule else "probabilities") if classes else "prediction"
    return TreeInWords(nodes, given, rule is not None)


def _largest_splits(root: Branch, count: int | None) -> set[Branch]:
    """That many splits from the root down, by their rows, or all of them."""
    opened: set[Branch] = set()
    waiting = [(0, 0, root)] if root.sides else []
    while waiting and len(opened) != count:
        opened.add(branch := heapq.heappop(waiting)[2])
        for side, (_, below) in enumerate(branch.sides):
            if below.sides:
                heapq.heappush(waiting, (-(below.rows or 0), 2 * len(opened) + side, below))
    return opened


def _decisions(rule: Rule, outputs: np.ndarray, names: list[str] | None) -> list[str]:
    """What the rule makes of each leaf's outputs, in each group and at any amount."""

    def in_group(group: int | None) -> list[str]:
        if rule.amounts and names:
            return [_by_amount(rule, each, group, names) for each in outputs]
        groups = None if group is None else np.full(len(outputs), group)
        return [names[d] if names else f"{d:.6g}" for d in rule.decide(outputs, None, groups)]

    if rule.grouping is None:
        return in_group(None)
    titles, texts = [*map(repr, rule.grouping.names), "any other group"], []
    for by_group in zip(*map(in_group, range(len(titles))), strict=True):
        alike: dict[str, list[str]] = {}
        for title, text in zip(titles, by_group, strict=True):
            alike.setdefault(text, []).append(title)
        parts = (f"for {wording.listed(groups)}: {text}" for text, groups in alike.items())
        columns = ", ".join(rule.grouping.columns)
        texts.append(f"by {columns}, {'; '.join(parts)}" if len(alike) > 1 else by_group[0])
    return texts


def _by_amount(rule: Rule, probabilities: np.ndarray, group: int | None, names: list[str]) -> str:
    """The amounts at which the decision changes are found by asking the rule itself."""

    def decide(amounts: np.ndarray) -> np.ndarray:
        groups = None if group is None else np.full(len(amounts), group)
        return rule.decide(np.tile(probabilities, (len(amounts), 1)), amounts[:, None], groups)

    decisions = decide(_AMOUNTS)
    changes = np.flatnonzero(decisions[1:] != decisions[:-1])
    low, high = _AMOUNTS[changes], _AMOUNTS[changes + 1]
    for _ in range(_HALVINGS if len(changes) else 0):
        middle = (low + high) / 2
        is_before = decide(middle) == decisions[changes]
        low, high = np.where(is_before, middle, low), np.where(is_before, high, middle)
    steps = (
        f"{names[decision]} if {rule.amounts[0]} ≤ {end if end >= _AMOUNTS[1] else 0:.5g}"
        for decision, end in zip(decisions[changes], high, strict=True)
    )
    return ", else ".join([*steps, names[decisions[-1]]])
