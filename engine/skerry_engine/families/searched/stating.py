"""A searched tree over bins, as a state of the family `tree` over the encoded features."""

import numpy as np

from skerry_engine.families.base import SampleWeight, State
from skerry_engine.families.ensemble import Nodes
from skerry_engine.families.searched.beam import Shape
from skerry_engine.families.searched.bins import Binned
from skerry_engine.families.trees import Tree


def state_of_shape(
    family: Tree,
    shape: Shape,
    binned: Binned,
    rows: tuple[np.ndarray, np.ndarray, SampleWeight],
    smoothing: float,
) -> State:
    """`rows` are the features, targets and weights that were binned and searched."""
    x, y, weights = rows
    under = _rows_under(shape)
    feature, threshold = np.zeros(len(under), np.int64), np.zeros(len(under))
    left, right = shape.first.copy(), shape.first + 1
    sets: list[np.ndarray] = []
    for node in np.flatnonzero(shape.column >= 0):
        at = shape.column[node]
        if not binned.is_category[at]:
            feature[node] = binned.sources[at][0]
            below, above = (x[under[side[node]], feature[node]] for side in (left, right))
            threshold[node] = (float(below.max()) + float(above.min())) / 2
            continue
        levels = [binned.bins[under[side[node]], at] for side in (left, right)]
        # Any level outside the set goes left: with the rows that have none, or else with most rows.
        if max((0, 1), key=lambda side: (0 in levels[side], len(levels[side]))):
            left[node], right[node], levels = right[node], left[node], levels[::-1]
        feature[node], threshold[node] = x.shape[1] + len(sets), 0.5
        sets.append(np.isin(np.arange(x.shape[1]), binned.sources[at][np.unique(levels[1]) - 1]))
    targets = np.eye(family.n_classes)[y] if family.n_classes else y[:, None]
    weighted = under * (1.0 if weights is None else weights)
    totals = weighted.sum(axis=1)
    means = weighted @ targets / totals[:, None]
    nodes = Nodes(shape.column < 0, feature, threshold, left, right, means)
    state = family.state_of(nodes, under.sum(axis=1), totals, smoothing)
    return state | {"sets": np.array(sets)} if sets else state


def _rows_under(shape: Shape) -> np.ndarray:
    """(nodes, N): whether each row passes through each node."""
    under = shape.leaf == np.arange(len(shape.column))[:, None]
    for node in np.flatnonzero(shape.column >= 0)[::-1]:
        under[node] = under[shape.first[node]] | under[shape.first[node] + 1]
    return under
