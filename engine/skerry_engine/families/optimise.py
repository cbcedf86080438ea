"""Losses and optimisers for the families that are fitted by gradient."""

from collections.abc import Callable

import numpy as np

from skerry_engine.families.threads import one_thread

# From weights to the loss and its gradient.
LossFunction = Callable[[np.ndarray], tuple[float, np.ndarray]]

# Far too weak to matter, except that it keeps the output of a class with no rows finite.
BIAS_PENALTY = 0.01


def standardised(y: np.ndarray) -> np.ndarray:
    """A numeric target with mean 0 and variance 1, so that no fit depends on its units."""
    return (y - y.mean()) / (y.std() or 1.0)


def output_loss(outputs: np.ndarray, y: np.ndarray) -> tuple[float, np.ndarray]:
    """The loss summed over rows, and its gradient by `outputs`, which has a column for each row.

    Cross-entropy for several outputs, and half the squared error for one.
    """
    if len(outputs) == 1:
        errors = outputs - y.astype(outputs.dtype)
        return 0.5 * float(np.square(errors).sum(dtype=np.float64)), errors
    true = y, np.arange(len(y))
    shifted = outputs - outputs.max(axis=0)
    slopes = np.exp(np.maximum(shifted, -40))  # subnormal numbers would slow the products after
    totals = slopes.sum(axis=0)
    loss = (np.log(totals) - shifted[true]).sum(dtype=np.float64)
    slopes /= totals
    slopes[true] -= 1
    return float(loss), slopes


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
    x: np.ndarray, y: np.ndarray, n_classes: int | None, penalty: float
) -> dict[str, np.ndarray]:
    """The `weights` and `bias` of a logistic regression, or of a ridge regression if no classes."""
    centre = x.mean(axis=0, dtype=np.float64)
    with one_thread("scipy.optimize"):
        weights, bias = _regress(x - centre, y, n_classes, penalty)
        return {"weights": weights, "bias": bias - weights @ centre}


def _regress(
    centred: np.ndarray, y: np.ndarray, n_classes: int | None, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    if centred.shape[1] > len(centred):
        # The best weights lie in the span of the rows, which is then the smaller space.
        basis, coordinates = np.linalg.qr(centred.T)
        weights, bias = _regress(coordinates.T, y, n_classes, penalty)
        return weights @ basis.T, bias
    return _logistic(centred, y, n_classes, penalty) if n_classes else _ridge(centred, y, penalty)


def _ridge(centred: np.ndarray, y: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    mean = y.mean(dtype=np.float64, keepdims=True)
    curvature = centred.T @ centred + penalty * np.eye(centred.shape[1])
    return np.linalg.solve(curvature, (y - mean) @ centred)[np.newaxis], mean


def _logistic(
    centred: np.ndarray, y: np.ndarray, n_classes: int, penalty: float
) -> tuple[np.ndarray, np.ndarray]:
    """Searches in whitened coordinates, where correlated features no longer slow L-BFGS."""
    design = np.column_stack([centred, np.ones(len(y))])
    penalties = np.append(np.full(centred.shape[1], penalty), BIAS_PENALTY)
    typical_variance = 0.05  # of a row's class, p(1 - p)
    curvature = typical_variance * (design.T @ design) + np.diag(penalties)
    whitener = np.linalg.inv(np.linalg.cholesky(curvature))
    objective = logistic_objective(design @ whitener.T, y, (whitener * penalties) @ whitener.T)
    found = minimise(objective, np.zeros(n_classes * len(penalties)), 200, tolerance=1e-6)
    weights = found.reshape(n_classes, -1) @ whitener
    return weights[:, :-1], weights[:, -1]


def logistic_objective(design: np.ndarray, y: np.ndarray, penalty: np.ndarray) -> LossFunction:
    """Cross-entropy plus ½ wᵀ·penalty·w for each class's weights w."""
    columns = np.ascontiguousarray(design.T)

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        weights = flat.reshape(-1, len(columns))
        loss, slopes = output_loss(weights @ columns, y)
        pull = weights @ penalty
        return loss + 0.5 * float(np.vdot(weights, pull)), (slopes @ columns.T + pull).ravel()

    return objective
