"""Gaussian kernels, for `rbf` and `svm`."""

import numpy as np


def spread(x: np.ndarray) -> float:
    """The root mean square distance of rows from their mean, or 1 if they are all alike."""
    return float(np.sqrt(x.var(axis=0, dtype=np.float64).sum())) or 1.0


def squared_distances(centres: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """From each of `centres` (H, features) to each of `columns` (features, N), as (H, N)."""
    distances = np.dot(-2 * centres, columns)
    distances += np.square(centres).sum(axis=1, keepdims=True)
    distances += np.square(columns).sum(axis=0)
    return np.maximum(distances, 0, out=distances)


def gaussian(centres: np.ndarray, columns: np.ndarray, gamma: np.ndarray | float) -> np.ndarray:
    """exp(-gamma · squared distance), as (H, N)."""
    exponents = squared_distances(centres, columns)
    exponents *= -gamma
    np.maximum(exponents, -100, out=exponents)  # subnormal numbers would slow the products after
    return np.exp(exponents, out=exponents)
