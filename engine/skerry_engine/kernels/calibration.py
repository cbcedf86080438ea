"""Temperature scaling with a bias for each class: p = softmax(scale · outputs + biases).

A calibration is the array [scale, bias of class 0, …]. An empty one leaves outputs as they are.
"""

import numpy as np
from numba import float64

from skerry_engine.kernels.simd import given, kernel

NONE = np.empty(0)

_BIAS_RIDGE = 1.0  # keeps a rare class from being written off
_LEAST_SCALE = 1e-3  # a negative scale would turn a useless model into a lucky one
_NEWTON_STEPS = 25
_TOLERANCE = 1e-6  # of the loss, for each row


def softmax(outputs: np.ndarray, calibration: np.ndarray = NONE) -> np.ndarray:
    """(N, Q) probabilities from raw outputs (N, Q)."""
    logits = outputs * calibration[0] + calibration[1:] if len(calibration) else outputs
    return _softmax(np.ascontiguousarray(logits, np.float64))


def log_loss(probabilities: np.ndarray, class_counts: np.ndarray) -> float:
    return float(-np.vdot(class_counts, np.log(probabilities)) / class_counts.sum())


def calibrate(outputs: np.ndarray, class_counts: np.ndarray) -> np.ndarray:
    """The calibration with the least log loss, by Newton's method. Both arguments are (n, Q)."""
    n_rows, n_classes = float(class_counts.sum()), outputs.shape[1]
    weights = class_counts.sum(axis=1, keepdims=True, dtype=np.float64)
    # As if one row had a random label, so that perfect outputs still get a finite scale.
    targets = (class_counts + weights / (n_rows * n_classes)) * (n_rows / (n_rows + 1))
    outputs = outputs - outputs.max(axis=1, keepdims=True)
    ridge = np.array([1e-9] + [_BIAS_RIDGE] * n_classes)

    def attempt(calibration: np.ndarray) -> tuple[float, np.ndarray]:
        p = softmax(outputs, calibration)
        return -np.vdot(targets, np.log(p + 1e-300)) + ridge @ calibration**2 / 2, p

    calibration = np.array([min(1, 10 / (1e-9 - outputs.mean()))] + [0.0] * n_classes)
    loss, p = attempt(calibration)
    for _ in range(_NEWTON_STEPS):
        gradient, hessian = _derivatives(outputs, p, weights, targets)
        gradient, hessian = gradient + ridge * calibration, hessian + np.diag(ridge)
        step = np.linalg.solve(hessian, gradient)
        if calibration[0] <= _LEAST_SCALE and step[0] > 0:
            step = np.append(0, np.linalg.solve(hessian[1:, 1:], gradient[1:]))
        if step @ gradient < _TOLERANCE * n_rows:
            break
        for halvings in range(20):
            proposed = calibration - step / 2**halvings
            proposed[0] = max(proposed[0], _LEAST_SCALE)
            proposed_loss, proposed_p = attempt(proposed)
            if proposed_loss < loss:
                calibration, loss, p = proposed, proposed_loss, proposed_p
                break
        else:
            break
    return calibration


def _derivatives(
    outputs: np.ndarray, p: np.ndarray, weights: np.ndarray, targets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    expected = weights * p
    centred = outputs - np.einsum("ik,ik->i", p, outputs)[:, None]
    excess, leverage = expected - targets, expected * centred
    hessian = np.empty((p.shape[1] + 1,) * 2)
    hessian[0, 0] = np.vdot(leverage, centred)
    hessian[0, 1:] = hessian[1:, 0] = leverage.sum(axis=0)
    hessian[1:, 1:] = np.diag(expected.sum(axis=0)) - expected.T @ p
    return np.append(np.vdot(excess, outputs), excess.sum(axis=0)), hessian


@kernel(given(float64, 2))
def _softmax(logits: np.ndarray) -> np.ndarray:
    """Compiled, since NumPy is slow to reduce over a short last axis."""
    p = np.empty(logits.shape)
    for i in range(logits.shape[0]):
        top, total = logits[i, 0], 0.0
        for k in range(1, logits.shape[1]):
            top = max(top, logits[i, k])
        for k in range(logits.shape[1]):
            p[i, k] = np.exp(logits[i, k] - top)
            total += p[i, k]
        for k in range(logits.shape[1]):
            p[i, k] /= total
    return p
