"""A single decision tree, and a random forest."""

from dataclasses import replace
from typing import Any

import numpy as np

from skerry_engine.families.base import (
    ABSENT,
    Hyper,
    Params,
    SampleWeight,
    Shapes,
    State,
    has_shapes,
)
from skerry_engine.families.ensemble import Nodes, TreeFamily, state_of_trees
from skerry_engine.families.optimise import moments, standardised

_BOOTSTRAP_ROWS = 4_000  # bounds a tree's cost, while the forest as a whole still sees every row


class Tree(TreeFamily):
    """`fit` grows it greedily, and `searched/` finds small ones. Its state may also hold:

    - `sets` (n_sets, width), which mark indicators of levels. Feature width + k is 1 for a row that
      has any level of set k.
    - `rows` (nodes,) and `means` (nodes, Q or 1), of the rows that it was fitted on. The root comes
      first, and then the two children of each split.
    """

    name = "tree"
    description = "One decision tree."
    hypers = (
        Hyper("leaves", "Leaves, at most.", 2, 1024, 128, integer=True, log=True),
        Hyper("leaf_rows", "Rows in a leaf, at least.", 1, 100, 3, integer=True, log=True),
        Hyper("smoothing", "Pull towards the parent node, in rows.", 0.1, 100, 12, log=True),
    )
    complexities = ("model_size", "leaves")
    generations = 32
    fits_all_rows = True

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        settings = _growth(params, seed)
        if self.n_classes:
            model = DecisionTreeClassifier(criterion="entropy", **settings)
            tree = model.fit(x, y, sample_weight).tree_
            means = _shares(tree, np.unique(y), self.n_classes)
        else:
            target, (mean, std) = standardised(y, sample_weight), moments(y, sample_weight)
            tree = DecisionTreeRegressor(**settings).fit(x, target, sample_weight).tree_
            means = tree.value[:, 0] * std + mean
        sizes = tree.n_node_samples, tree.weighted_n_node_samples
        return self.state_of(_nodes(tree, means), *sizes, params["smoothing"])

    def state_of(
        self, tree: Nodes, rows: np.ndarray, weights: np.ndarray, smoothing: float
    ) -> State:
        """From a tree whose values are means, and the number and weight of each node's rows."""
        if self.n_classes:
            base = np.zeros(self.n_classes)
            values = np.log(_smoothed(tree, weights, smoothing) + np.exp(ABSENT))
        else:  # float32 leaves keep their digits if the target's level is left in the base
            base = tree.values[0]
            values = _smoothed(tree, weights, smoothing) - base
        order = np.append(0, np.column_stack([tree.left, tree.right])[~tree.is_leaf])
        seen = {"rows": rows[order].astype(np.int32), "means": tree.values[order]}
        return state_of_trees([replace(tree, values=values)], base) | seen

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        if "sets" in state:
            x = np.column_stack([x, *((x[:, each] > 0).any(axis=1) for each in state["sets"])])
        return super().outputs(state, x)

    def is_sound(self, state: State, n_features: int) -> bool:
        n_sets, n_nodes = len(state.get("sets", ())), 2 * state["feature"].size + 1
        shapes: Shapes = {"roots": (1,)}
        if "sets" in state:
            shapes["sets"] = n_sets, n_features
        if "rows" in state or "means" in state:
            shapes |= {"rows": (n_nodes,), "means": (n_nodes, self.n_classes or 1)}
        return (
            has_shapes(state, shapes)
            and all(each.dtype == bool and each.any() for each in state.get("sets", ()))
            and super().is_sound(state, n_features + n_sets)
        )

    def columns_read(self, state: State, n_features: int) -> np.ndarray:
        own = state["feature"][state["feature"] < n_features]
        return np.union1d(own, np.nonzero(state["sets"])[1]) if "sets" in state else own

    def complexity(self, state: State) -> dict[str, float]:
        return super().complexity(state) | {"leaves": len(state["feature"]) + 1}

    def bulk(self, params: Params) -> float:
        return params["leaves"]


class RandomForest(TreeFamily):
    name = "random_forest"
    description = "The average of decision trees, each grown on a bootstrap sample."
    hypers = (
        Hyper("trees", "Trees.", 1, 250, 200, integer=True),
        Hyper("leaves", "Leaves of a tree, at most.", 2, 1024, 512, integer=True, log=True),
        Hyper("leaf_rows", "Rows in a leaf, at least.", 1, 50, 1, integer=True, log=True),
        Hyper("breadth", "A split tries (features ^ breadth) of the features.", 0.2, 0.75, 0.5),
    )
    generations, paper_generations = 6, 8
    races = True
    folds = 4

    def fit(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight = None,
    ) -> State:
        return self._grow(params, x, y, seed, sample_weight)[0]

    def fit_out_of_bag(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        units: np.ndarray | None = None,
    ) -> tuple[State, np.ndarray]:
        """The state, and each row's outputs by the trees whose samples left it out.

        The rows of one of `units` (N,), which are numbered from 0, are drawn together.
        """
        state, unsampled = self._grow(params, x, y, seed, None, units)
        sums, votes = np.zeros((len(x), len(state["base"]))), np.sum(unsampled, axis=0)[:, None]
        for number, left_out in enumerate(map(np.flatnonzero, unsampled)):
            tree = {name: state[name][number : number + 1] for name in ("roots", "columns")}
            tree["base"] = np.zeros_like(state["base"])
            outputs = super().outputs(state | tree, x.take(left_out, axis=0))
            sums[left_out] += outputs.reshape(-1, sums.shape[1])
        scale = len(state["roots"]) / votes.clip(min=1)
        if self.n_classes:
            return state, np.log((state["base"] + sums) * scale)
        return state, (state["base"] + sums * scale)[:, 0]

    def _grow(
        self,
        params: Params,
        x: np.ndarray,
        y: np.ndarray,
        seed: int,
        sample_weight: SampleWeight,
        units: np.ndarray | None = None,
    ) -> tuple[State, list[np.ndarray]]:
        """The state, and for each tree a mask (N,) of the rows that it left out.

        The trees are those of scikit-learn's forest, which takes a third longer over its checks.
        """
        from sklearn import config_context
        from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

        count, rng, present = int(params["trees"]), np.random.RandomState(seed), np.unique(y)
        settings = _growth(params, rng) | {"max_features": round(x.shape[1] ** params["breadth"])}
        if self.n_classes:
            model, target = DecisionTreeClassifier(criterion="entropy", **settings), y
            # A part of a vote for every class, as no vote at all would have no logarithm.
            base = np.full(self.n_classes, 0.25 / count)
        else:
            model, target = DecisionTreeRegressor(**settings), standardised(y, sample_weight)
            mean, std = moments(y, sample_weight)
            base = np.array([mean])
        x, trees, unsampled = np.ascontiguousarray(x, np.float32), [], []
        for tree_seed in [rng.randint(2**31 - 1) for _ in range(count)]:
            rng.seed(tree_seed)
            draws = _bootstrap(np.arange(len(x)) if units is None else units, sample_weight, rng)
            rng.seed(tree_seed)
            with config_context(skip_parameter_validation=True, assume_finite=True):
                tree = model.fit(x, target, draws, check_input=False).tree_
            if self.n_classes:
                trees.append(_nodes(tree, _shares(tree, present, self.n_classes) / count))
            else:
                trees.append(_nodes(tree, tree.value[:, 0] * std / count))
            unsampled.append(draws == 0)
        return state_of_trees(trees, base), unsampled

    def outputs(self, state: State, x: np.ndarray) -> np.ndarray:
        means = super().outputs(state, x)
        return np.log(means) if self.n_classes else means

    def bulk(self, params: Params) -> float:
        return params["trees"] * params["leaves"]


def _bootstrap(units: np.ndarray, weights: SampleWeight, rng: np.random.RandomState) -> np.ndarray:
    """(N,): how often each row is drawn. Rows with weights are each a unit."""
    n_units = units.max() + 1
    size = min(n_units, _BOOTSTRAP_ROWS)
    if weights is None:
        return np.bincount(rng.randint(0, n_units, size), minlength=n_units)[units]
    return np.bincount(rng.choice(n_units, size, p=weights / weights.sum()), minlength=n_units)


def _growth(params: Params, seed: int | np.random.RandomState) -> dict[str, Any]:
    return {
        "max_leaf_nodes": int(params["leaves"]),
        "min_samples_leaf": int(params["leaf_rows"]),
        "random_state": seed,
    }


def _nodes(tree: Any, values: np.ndarray) -> Nodes:
    left, right = tree.children_left, tree.children_right
    return Nodes(left < 0, tree.feature, tree.threshold, left, right, values)


def _shares(tree: Any, present: np.ndarray, n_classes: int) -> np.ndarray:
    shares = np.zeros((tree.node_count, n_classes))
    shares[:, present] = tree.value[:, 0]
    return shares


def _smoothed(tree: Nodes, weights: np.ndarray, smoothing: float) -> np.ndarray:
    """Each node's value, as if it also had `smoothing` rows at its parent's smoothed value."""
    smoothed, trust = tree.values.copy(), weights / (weights + smoothing)
    parents = np.array([0])
    while len(parents := parents[~tree.is_leaf[parents]]):
        level = np.concatenate([tree.left[parents], tree.right[parents]])
        inherited = smoothed[np.tile(parents, 2)]
        smoothed[level] = inherited + trust[level, np.newaxis] * (tree.values[level] - inherited)
        parents = level
    return smoothed
