"""The decision rule, as a graph."""

import numpy as np

from skerry_engine.export.graph import Tensor


def decisions(probabilities: Tensor, costs: np.ndarray | None, matrix: np.ndarray) -> Tensor:
    if costs is None:
        return probabilities.apply("ArgMax", axis=1, keepdims=0, dtype=np.int64)
    if len(matrix) == 2:
        odds = probabilities.take(1, axis=1) / probabilities.take(0, axis=1)
        return (odds > (matrix[0, 1] / matrix[1, 0] if matrix[1, 0] > 0 else np.inf)).astype(
            np.int64
        )
    risks = (probabilities.expand_dims(2) * matrix).sum_in_order(1)
    return risks.apply("ArgMin", axis=1, keepdims=0, dtype=np.int64)
