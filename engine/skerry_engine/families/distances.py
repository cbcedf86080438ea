"""Gaussian kernels, for `rbf` and `svm`."""

import numpy as np

from skerry_engine.families.base import SampleWeight


def spread(x: np.ndarray, sample_weight: SampleWeight = None) -> float:
    """The root mean square distance of rows from their mean, or 1 if they are all alike."""
    if sample_weight is None:
        variances = x.var(axis=0, dtype=np.float64)
    else:
        moved = x - x[0]  # so that a constant column has no variance from rounding
        centred = moved - np.average(moved, axis=0, weights=sample_weight)
        variances = np.average(centred**2, axis=0, weights=sample_weight)
    return float(np.sqrt(variances.sum())) or 1.0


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
