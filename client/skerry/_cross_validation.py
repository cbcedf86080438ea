"""A scikit-learn classifier's scores, on rows that it was not fitted on."""

from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.parallel import Parallel, delayed

from skerry._errors import InvalidInput

RESPONSE_METHODS = ("predict_proba", "decision_function")


def response_method_of(estimator: Any, asked: str) -> str:
    wanted = RESPONSE_METHODS if asked == "auto" else (asked,)
    for name in wanted:
        if hasattr(estimator, name):
            return name
    detail = f"{type(estimator).__name__} has no {' or '.join(wanted)}, so it gives no scores."
    raise InvalidInput("invalid_value", detail, "estimator")


def out_of_fold_scores(
    fitted: Any,
    X: Any,
    y: np.ndarray,
    splits: Any,
    method: str,
    params: dict[str, Any],
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    """The rows that some split holds out (n,), and their scores (n,) or (n, Q).

    Unlike `cross_val_predict`, it takes splits that leave rows out, as those of a time series do.
    A row that is held out twice counts once, or the limits' bounds would be too narrow.
    """
    splits = list(splits)
    scores = Parallel(n_jobs=n_jobs)(
        delayed(_fold_scores)(clone(fitted), X, y, split, method, params, fitted.classes_)
        for split in splits
    )
    rows, first = np.unique(np.concatenate([test for _, test in splits]), return_index=True)
    return rows, np.concatenate(scores)[first]


def _fold_scores(
    estimator: Any,
    X: Any,
    y: np.ndarray,
    split: tuple[np.ndarray, np.ndarray],
    method: str,
    params: dict[str, Any],
    classes: np.ndarray,
) -> np.ndarray:
    train, test = split
    own = {
        name: _safe_indexing(value, train) if np.shape(value)[:1] == y.shape else value
        for name, value in params.items()
    }
    if get_tags(estimator).input_tags.pairwise:
        X = _safe_indexing(X, train, axis=1)
    estimator.fit(_safe_indexing(X, train), y[train], **own)
    scores = getattr(estimator, method)(_safe_indexing(X, test))
    if (is_known := np.isin(classes, estimator.classes_)).all():
        return scores
    if method != "predict_proba":
        detail = (
            f"A split has no training row of the class {classes[~is_known].tolist()[0]!r}, so it "
            "has no margin for it. Add rows of that class, or change `cv`."
        )
        raise InvalidInput("class_too_small", detail, "cv")
    probabilities = np.zeros((len(test), len(classes)))
    probabilities[:, is_known] = scores
    return probabilities
