"""Each family's `outputs`, as a graph."""

from itertools import combinations

import numpy as np
import onnx

from skerry_engine.export.graph import Tensor
from skerry_engine.export.neighbours import votes
from skerry_engine.export.trees import sum_of_leaves
from skerry_engine.families.base import ABSENT, Family, State
from skerry_engine.families.rbf import precisions
from skerry_schema.errors import Refusal


def family_outputs(family: Family, state: State, x: Tensor, width: int) -> Tensor:
    """Float64 (n_rows, n_classes), or (n_rows, 1) for a regression, from features (n_rows, width).

    It goes by name, since a plugin that extends a built-in class may compute something else.
    """
    n_classes = family.n_classes
    match family.name:
        case "scores":
            return x
        case "mlr" | "linear":
            return _output_layer(state, x.astype(np.float64))
        case "mlp":
            sums = x.astype(np.float64) @ state["hidden_weights"].T + state["hidden_bias"]
            return _output_layer(state, sums.apply("Tanh"))
        case "rbf":
            return _output_layer(state, _gaussian(state["centres"], x, 0.5 * precisions(state).T))
        case "knn" | "knn_tricube":
            return votes(state, x, n_classes, tricube=family.name == "knn_tricube")
        case "random_forest" if n_classes:
            return sum_of_leaves(state, x).apply("Log")
        case "tree" | "random_forest" | "gradient_boosting":
            return sum_of_leaves(state, x)
        case "svm" if n_classes:
            return _svm(state, x, width, n_classes)
    return _plugin(family, state, x, width)


def _output_layer(state: State, units: Tensor) -> Tensor:
    return units @ state["weights"].T + state["bias"]


def _gaussian(centres: np.ndarray, x: Tensor, gamma: np.ndarray) -> Tensor:
    """exp(-gamma · squared distance) to each of `centres` (H, width), as (n_rows, H)."""
    x, centres = x.astype(np.float64), centres.astype(np.float64)
    squares = x @ (-2 * centres.T) + np.square(centres).sum(axis=1) + (x * x).sum(1, keepdims=True)
    return (squares.maximum(0) * -gamma).maximum(-100).apply("Exp")


def _svm(state: State, x: Tensor, width: int, n_classes: int) -> Tensor:
    present = state["classes"]
    base = np.where(np.isin(np.arange(n_classes), present), 0, ABSENT)
    if len(present) == 1:
        return x.astype(np.float64) @ np.zeros((width, n_classes)) + base
    owners = np.repeat(np.arange(len(present)), state["counts"])
    pairs = list(combinations(range(len(present)), 2))
    coefficients = state["coefficients"]
    weights = [
        coefficients[j - 1] * (owners == i) + coefficients[i] * (owners == j) for i, j in pairs
    ]
    kernel = _gaussian(state["vectors"], x, state["gamma"])
    decisions = kernel @ np.transpose(weights) + state["intercepts"]
    # As `svm.coupled`, on against[row, i, j]: minus the decision for i against j.
    places, signs = np.zeros((2, len(present), len(present)), np.int64)
    for place, (i, j) in enumerate(pairs):
        places[i, j] = places[j, i] = place
        signs[i, j], signs[j, i] = -1, 1
    against = decisions.take(places, axis=1) * signs
    most = against.max(2)
    log_sums = (against - most).apply("Exp").sum(2).apply("Log") + most.apply("Flatten")
    return log_sums @ -np.eye(n_classes)[present] + base


def _plugin(family: Family, state: State, x: Tensor, width: int) -> Tensor:
    exported = family.to_onnx(state, width)
    if exported is None:
        detail = (
            f"Family {family.name!r} comes from a plugin that offers no ONNX export. Use the "
            "Skerry model file, or a built-in family."
        )
        raise Refusal("unsupported_combination", detail, "format")
    outputs = x.graph.inline(onnx.load_from_string(exported), x).astype(np.float64)
    return outputs.apply("Reshape", [-1, family.n_classes or 1])
