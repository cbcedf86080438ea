"""Random selections that some threshold for each class is known to meet."""

import numpy as np
from scipy.stats import beta

from skerry import TunedDecisionClassifier


def made_up_scores(n_rows, n_classes, rng, strength=3.0):
    """Labels (N,), and probabilities (N, Q) that are badly calibrated, differently by class."""
    y = rng.permutation(np.resize(np.arange(n_classes), n_rows))
    logits = rng.normal(size=(n_rows, n_classes))
    logits[np.arange(n_rows), y] += strength * rng.uniform(0.6, 1.2, n_classes)[y]
    p = np.exp(logits * rng.uniform(1, 2.5) + rng.normal(0, 0.4, n_classes))
    return y, p / p.sum(axis=1, keepdims=True)


def attainable_case(seed):
    """Labels, probabilities, columns, and a selection whose limits are just what one rule gives."""
    rng = np.random.default_rng(seed)
    q = int(rng.choice([2, 3, 5, 10, 20, 40, 60]))
    y, p = made_up_scores(max(600, 60 * q), q, rng)
    first, top = p.argmax(axis=1), p.max(axis=1)
    thresholds = np.array([np.quantile(top[first == k], rng.uniform(0, 0.6)) for k in range(q)])
    is_kept, has_answer = top >= thresholds[first], rng.random() < 0.25
    large = np.where(rng.random(len(y)) < 0.9, y, rng.integers(q, size=len(y)))
    final = np.where(is_kept, first, large if has_answer else -1)
    is_wrong, everywhere = (final != y) & (final >= 0), np.ones(len(y), bool)

    def of_class(name, k):
        return final == y, (final if name == "precision" else y) == k

    some = rng.choice(q, min(q, 3), replace=False).tolist()
    # Each has the limit's name, its side, and the rows of each numerator and denominator.
    kinds = [
        [({"objective": "selective_error"}, "max", [(is_wrong, final >= 0)])],
        [({"objective": "error_rate"}, "max", [(is_wrong, everywhere)])],
        [({"objective": "predicted_share", "class": "ask"}, "max", [(~is_kept, everywhere)])],
        [({"true": k}, "max", [(is_wrong, y == k)]) for k in some],
    ]
    for name in ("precision", "recall"):
        figure, classes = {"objective": name}, range(q) if q <= 40 and rng.random() < 0.5 else some
        kinds.append([(figure | {"class": k}, "min", [of_class(name, k)]) for k in classes])
        kinds.append(
            [(figure | {"each_class": True}, "min", [of_class(name, k) for k in range(q)])]
        )
    chosen = [
        each for at in rng.permutation(len(kinds))[: rng.integers(1, 4)] for each in kinds[at]
    ]
    confidence = 0.95 if rng.random() < 0.5 else None
    alpha, limits = confidence and 0.05 / len(chosen), []
    for figure, side, shares in chosen:
        hits, n = np.array([[(a & b).sum(), b.sum()] for a, b in shares]).T
        against = hits if side == "max" else n - hits
        most = (
            np.nan_to_num(beta.isf(alpha, against + 1, n - against), nan=1)
            if alpha
            else against / n
        )
        most = min(most.max() + 1e-7, 1)
        limits.append(figure | {side: float(most if side == "max" else 1 - most)})
    selection = {"actions": {"ask": {"answer": "large"} if has_answer else 0.1}, "limits": limits}
    if rng.random() < 0.5:
        selection["aim"] = {"objective": "predicted_share", "class": "ask"}
    return y, p, {"large": large}, selection | {"confidence": confidence}


def tuned(y, p, columns=None, **selection):
    model = TunedDecisionClassifier("precomputed", independent_rows=True, **selection)
    return model.fit(p, y, columns=columns)
