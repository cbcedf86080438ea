"""Losses and optimisers for the families that are fitted by gradient."""

from collections.abc import Callable

import numpy as np

from skerry_engine.families.base import SampleWeight
from skerry_engine.families.threads import one_thread

# From weights to the loss and its gradient.
LossFunction = Callable[[np.ndarray], tuple[float, np.ndarray]]

# Far too weak to matter, except that it keeps the output of a class with no rows finite.
BIAS_PENALTY = 0.01


def moments(y: np.ndarray, sample_weight: SampleWeight = None) -> tuple[float, float]:
    """The mean and the standard deviation of a numeric target."""
    mean = np.average(y, weights=sample_weight)
    return mean, np.sqrt(np.average((y - mean) ** 2, weights=sample_weight))


def standardised(y: np.ndarray, sample_weight: SampleWeight = None) -> np.ndarray:
    """A numeric target with mean 0 and variance 1, so that no fit depends on its units."""
    mean, std = moments(y, sample_weight)
    return (y - mean) / (std or 1.0)


def output_loss(
    outputs: np.ndarray, y: np.ndarray, sample_weight: SampleWeight = None
) -> tuple[float, np.ndarray]:
    """The loss summed over rows, and its gradient by `outputs`, which has a column for each row.

    Cross-entropy for several outputs, and half the squared error for one.
    """
    losses, slopes = _row_losses(outputs, y)
    if sample_weight is not None:
        losses = losses * sample_weight
        slopes *= sample_weight
    return float(losses.sum(dtype=np.float64)), slopes


def _row_losses(outputs: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if len(outputs) == 1:
        errors = outputs - y.astype(outputs.dtype)
        return 0.5 * np.square(errors), errors
    true = y, np.arange(len(y))
    shifted = outputs - outputs.max(axis=0)
    slopes = np.exp(np.maximum(shifted, -40))  # subnormal numbers would slow the products after
    totals = slopes.sum(axis=0)
    slopes /= totals
    slopes[true] -= 1
    return np.log(totals) - shifted[true], slopes


def minimise(
    objective: LossFunction,
    start: np.ndarray,
    iterations: int,
    tolerance: float,
    visit: Callable[[np.ndarray], None] | None = None,
) -> np.ndarray:
    """L-BFGS, until a step gains less than `tolerance` of the loss. `visit` sees each step."""
    from scipy.optimize import minimize

    options = {"maxiter": iterations, "ftol": tolerance, "gtol": 0}
    with one_thread("scipy.optimize"):
        return minimize(
            objective, start, jac=True, method="L-BFGS-B", callback=visit, options=options
        ).x


def fit_output_layer(
    x: np.ndarray,
    y: np.ndarray,
    n_classes: int | None,
    penalty: float,
    sample_weight: SampleWeight = None,
) -> dict[str, np.ndarray]:
    """The `weights` and `bias` of a logistic regression, or of a ridge regression if no classes."""
    if sample_weight is None:
        centre = x.mean(axis=0, dtype=np.float64)
    else:
        centre = np.average(x, axis=0, weights=sample_weight)
    with one_thread("scipy.optimize"):
        weights, bias = _regress(x - centre, y, n_classes, penalty, sample_weight)
        return {"weights": weights, "bias": bias - weights @ centre}


def _regress(
    centred: np.ndarray,
    y: np.ndarray,
    n_classes: int | None,
    penalty: float,
    sample_weight: SampleWeight,
) -> tuple[np.ndarray, np.ndarray]:
    if centred.shape[1] > len(centred):
        # The best weights lie in the span of the rows, which is then the smaller space.
        basis, coordinates = np.linalg.qr(centred.T)
        weights, bias = _regress(coordinates.T, y, n_classes, penalty, sample_weight)
        return weights @ basis.T, bias
    if n_classes:
        return _logistic(centred, y, n_classes, penalty, sample_weight)
    return _ridge(centred, y, penalty, sample_weight)


def _ridge(
    centred: np.ndarray, y: np.ndarray, penalty: float, sample_weight: SampleWeight
) -> tuple[np.ndarray, np.ndarray]:
    mean = np.average(y, weights=sample_weight, keepdims=True)
    weighted = _weighted(centred, sample_weight)
    curvature = centred.T @ weighted + penalty * np.eye(centred.shape[1])
    return np.linalg.solve(curvature, (y - mean) @ weighted)[np.newaxis], mean


def _weighted(rows: np.ndarray, sample_weight: SampleWeight) -> np.ndarray:
    return rows if sample_weight is None else rows * sample_weight[:, np.newaxis]


def _logistic(
    centred: np.ndarray, y: np.ndarray, n_classes: int, penalty: float, sample_weight: SampleWeight
) -> tuple[np.ndarray, np.ndarray]:
    """Searches in whitened coordinates, where correlated features no longer slow L-BFGS."""
    design = np.column_stack([centred, np.ones(len(y))])
    penalties = np.append(np.full(centred.shape[1], penalty), BIAS_PENALTY)
    typical_variance = 0.05  # of a row's class, p(1 - p)
    curvature = typical_variance * (design.T @ _weighted(design, sample_weight)) + np.diag(
        penalties
    )
    whitener = np.linalg.inv(np.linalg.cholesky(curvature))
    whitened_penalty = (whitener * penalties) @ whitener.T
    objective = logistic_objective(design @ whitener.T, y, whitened_penalty, sample_weight)
    found = minimise(objective, np.zeros(n_classes * len(penalties)), 200, tolerance=1e-6)
    weights = found.reshape(n_classes, -1) @ whitener
    return weights[:, :-1], weights[:, -1]


def logistic_objective(
    design: np.ndarray, y: np.ndarray, penalty: np.ndarray, sample_weight: SampleWeight = None
) -> LossFunction:
    """Cross-entropy plus ½ wᵀ·penalty·w for each class's weights w."""
    columns = np.ascontiguousarray(design.T)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(columns))
        loss, slopes = output_loss(weights @ columns, y, sample_weight)
        pull = weights @ penalty
        return loss + 0.5 * float(np.vdot(weights, pull)), (slopes @ columns.T + pull).ravel()

    return objective
