import numpy as np
import pytest

from skerry_engine.families.ensemble import Nodes, state_of_trees
from skerry_engine.families.trees import Tree

# Few values make ties common. As float32, 0.1 rounds up and 0.7 rounds down.
VALUES = [-1.0, 0.0, 0.1, 0.7]


def random_tree(rng, width, n_outputs):
    left, right = [0], [0]
    for _ in range(rng.integers(0, 12)):
        leaf = rng.choice(np.flatnonzero(np.equal(left, 0)))
        left[leaf], right[leaf] = len(left), len(left) + 1
        left, right = [*left, 0, 0], [*right, 0, 0]
    return Nodes(
        is_leaf=np.equal(left, 0),
        feature=rng.integers(0, 3, len(left)),
        threshold=rng.choice(VALUES, len(left)),
        left=np.array(left),
        right=np.array(right),
        values=rng.integers(-2, 3, (len(left), width)) / 4,
        column=int(rng.integers(0, n_outputs - width + 1)),
    )


def naive_outputs(trees, base, row):
    outputs = base.copy()
    for tree in trees:
        node = 0
        while not tree.is_leaf[node]:
            goes_left = float(row[tree.feature[node]]) <= tree.threshold[node]
            node = tree.left[node] if goes_left else tree.right[node]
        for offset, value in enumerate(tree.values[node]):
            outputs[tree.column + offset] += value
    return outputs


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("width", [1, 3])
def test_the_kernel_matches_a_walk_down_each_tree(width, seed):
    rng = np.random.default_rng(seed)
    trees = [random_tree(rng, width, 3) for _ in range(1 + seed)]
    base, x = rng.normal(size=3), rng.choice(VALUES, (1100, 3)).astype(np.float32)
    expected = [naive_outputs(trees, base, row) for row in x]
    assert np.array_equal(Tree(3).outputs(state_of_trees(trees, base), x), expected)


def test_a_state_that_points_outside_itself_raises():
    rng = np.random.default_rng(0)
    state = state_of_trees([random_tree(rng, 3, 3)], np.zeros(3))
    with pytest.raises(IndexError):
        Tree(3).outputs(state | {"roots": np.array([99], np.int32)}, np.zeros((1, 3)))
