"""STreeD's optimal trees for `small_trees.py`, which runs this file with a Python that has them.

It reads arrays from the file that it is given, and prints a test error for each number of leaves.
"""

import json
import sys
from collections import Counter

import numpy as np
from pystreed import STreeDClassifier
from sklearn.ensemble import GradientBoostingRegressor

SPLITS, DEPTH = 45, 4


def likely_splits(x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The columns and thresholds with the most gain in a small boosted model of each class."""
    gains: Counter[tuple[int, float]] = Counter()
    for label in np.unique(y):
        boosted = GradientBoostingRegressor(n_estimators=30, max_depth=3, random_state=0)
        for (member,) in boosted.fit(x, y == label).estimators_:
            tree = member.tree_
            loss = tree.impurity * tree.n_node_samples
            for node in np.flatnonzero(tree.children_left >= 0):
                below = loss[tree.children_left[node]] + loss[tree.children_right[node]]
                gains[tree.feature[node], tree.threshold[node]] += loss[node] - below
    columns, thresholds = zip(*(split for split, _ in gains.most_common(SPLITS)), strict=True)
    return np.array(columns), np.array(thresholds)


def main(path: str) -> None:
    given = np.load(path)
    columns, thresholds = likely_splits(given["x"], given["y"])
    x, test_x = ((given[name][:, columns] > thresholds).astype(int) for name in ("x", "test_x"))
    errors = []
    for leaves in given["leaves"].tolist():
        tree = STreeDClassifier(max_depth=min(DEPTH, leaves - 1), max_num_nodes=leaves - 1)
        tree.fit(x, given["y"])
        errors.append(float(np.mean(tree.predict(test_x) != given["test_y"])))
    print(json.dumps(errors))


if __name__ == "__main__":
    main(sys.argv[1])
