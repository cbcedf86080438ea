"""Where a wrapped estimator's scores come from: its own method, or the columns of X."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_array

from skerry._arrays import named_columns
from skerry._errors import InvalidInput
from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import ArrayColumn
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.own_scores import prediction_column, score_columns
from skerry_schema.errors import quoted
from skerry_schema.selections import Selection
from skerry_schema.specs import ScoreType

_METHODS = ("predict_proba", "decision_function")
_CHECKED_ROWS = 200


@dataclass(frozen=True)
class Scoring:
    """How rows get their scores. A pickled wrapper stores these fields by name."""

    estimator: Any  # fitted, or None if X holds the scores
    classes: np.ndarray
    has_margins: bool
    names: list[Any] | None = None  # of the columns that X had in `fit`, or of its scores

    @classmethod
    def of(
        cls, estimator: Any, X: Any, y: np.ndarray, asked: str, beside: Sequence[str], cv: Any
    ) -> "Scoring":
        """From a fitted estimator or "precomputed". Columns named in `beside` are no scores."""
        _check_words(estimator, asked, cv)
        if isinstance(estimator, str):
            return cls._of_given(X, np.unique(y), asked, beside)
        kind, wanted = type(estimator).__name__, _METHODS if asked == "auto" else (asked,)
        if not hasattr(estimator, "classes_"):
            detail = f"{kind} has no `classes_`, so it is no fitted classifier."
            raise InvalidInput("invalid_value", detail, "estimator")
        if (method := next((name for name in wanted if hasattr(estimator, name)), None)) is None:
            detail = f"{kind} has no {' or '.join(wanted)}, so it gives no scores."
            raise InvalidInput("invalid_value", detail, "estimator")
        names = _feature_names(estimator, X)
        scoring = cls(estimator, np.asarray(estimator.classes_), method != "predict_proba", names)
        if scoring.has_margins and len(scoring.classes) > 2:
            rows = scoring.inputs(
                _safe_indexing(X, np.arange(0, len(y), 1 + len(y) // _CHECKED_ROWS))
            )
            if (
                np.mean(
                    scoring.classes[scoring.scores(rows).argmax(axis=1)] == estimator.predict(rows)
                )
                < 0.75
            ):
                detail = (
                    f"The margins of {kind} are not one for each class, since the largest is not "
                    "what it predicts. Set decision_function_shape to 'ovr'."
                )
                raise InvalidInput("invalid_value", detail, "estimator")
        return scoring

    @classmethod
    def _of_given(cls, X: Any, classes: np.ndarray, asked: str, beside: Sequence[str]) -> "Scoring":
        """Columns that are named after the classes go by their names, and others by position."""
        have, others = list(named_columns(X)), _not_beside(X, beside)
        is_repeated = hasattr(X, "columns") and len(have) < len(X.columns)
        names = None if is_repeated else _named_after(classes, have) or others or None
        scoring = cls(None, classes, True, names)
        scores = scoring.inputs(X)
        are_percent = scores.shape[1] > 1 and np.allclose(scores.sum(axis=1), 100, rtol=0.03)
        are_shares = scores.min() >= 0 and (scores.max() <= 1 or are_percent)
        return replace(scoring, has_margins=asked == "decision_function" or not are_shares)

    @property
    def method(self) -> str:
        return _METHODS[self.has_margins]

    @property
    def score_type(self) -> ScoreType:
        return "margins" if self.has_margins else "probabilities"

    def inputs(self, X: Any) -> Any:
        """X with the columns that it had in `fit`, in that order. Given scores come as an array."""
        if self.estimator is None:
            have = named_columns(X)
            names = (
                self.names
                if self.names and set(self.names) <= set(have)
                else _named_after(self.classes, list(have))
            )
            if not names and self.names and len(have) > 1:
                raise _other_columns(self.names, list(have))
            if names or isinstance(X, dict):
                X = np.column_stack([np.asarray(have[name]) for name in names or have])
            scores = check_array(X, ensure_2d=False, dtype=np.float64, input_name="X")
            return scores.reshape(len(scores), -1)
        if self.names is None or not hasattr(X, "columns") or list(X.columns) == self.names:
            return X
        if set(self.names) <= set(X.columns):
            return X[self.names]
        if isinstance(self.estimator, Pipeline):  # it may never read those that are missing
            return X
        raise _other_columns(self.names, list(X.columns))

    def scores(self, X: Any) -> np.ndarray:
        """The rows' scores, as `reduced` gives them."""
        X = self.inputs(X)
        return self.reduced(
            X if self.estimator is None else getattr(self.estimator, self.method)(X)
        )

    def reduced(self, scores: np.ndarray) -> np.ndarray:
        """(N, Q) or, of two classes, (N, 1): the second one's says all, and gives a threshold."""
        scores, n_classes = (
            np.asarray(scores, np.float64).reshape(len(scores), -1),
            len(self.classes),
        )
        if scores.shape[1] != n_classes and (n_classes, scores.shape[1]) != (2, 1):
            detail = f"The scores have {scores.shape[1]} columns for {n_classes} classes."
            detail += (
                f" They are {quoted(self.names)}." if self.names and self.estimator is None else ""
            )
            raise InvalidInput("invalid_value", detail, "estimator")
        if scores.shape[1] != 2:
            return scores
        if self.has_margins:
            return scores[:, 1:] - scores[:, :1]
        sums = scores.sum(axis=1, keepdims=True)
        # Dividing by a sum that is 1 but for rounding would only break ties.
        return scores[:, 1:] / np.where(np.abs(sums - 1) < 1e-6, 1, sums)

    @property
    def layout(self) -> CellLayout | None:
        return CellLayout(len(self.classes))

    def columns(self, scores: np.ndarray) -> list[ArrayColumn]:
        """What `scores` gave, under the names that a model has."""
        return score_columns(scores, len(self.classes))

    def labels(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each label's place in `classes`, and whether the row has a label: both (N,)."""
        if len(self.classes) < 2:
            raise InvalidInput("too_few_classes", "y has one class. Give two or more.", "y")
        known, (labels, codes) = Classes(_texts(self.classes)), ArrayColumn("y", y).levels()
        places = [-1 if label is None else known.find(label) for label in labels]
        if None in places:
            label = labels[places.index(None)]
            detail = f"y has the class {label!r}, and the estimator only {self.classes.tolist()}."
            raise InvalidInput("unknown_class", detail, "y")
        if set(places) == {-1}:
            raise InvalidInput("empty_table", "No row has a label in y.", "y")
        found = np.array(places)[codes]
        return found.clip(min=0), found >= 0


class Predicting(Scoring):
    """The same for a regressor, whose one score is its prediction. It has no classes."""

    @classmethod
    def of(
        cls, estimator: Any, X: Any, y: np.ndarray, asked: str, beside: Sequence[str], cv: Any
    ) -> "Predicting":
        _check_words(estimator, asked, cv)
        if isinstance(estimator, str):
            return cls(None, np.empty(0), False, _not_beside(X, beside) or None)
        if hasattr(estimator, "classes_") or not hasattr(estimator, "predict"):
            detail = (
                f"{type(estimator).__name__} is no regressor, so it is never too low or too high. "
                "For classes, use TunedDecisionClassifier."
            )
            raise InvalidInput("unsupported_combination", detail, "estimator")
        return cls(estimator, np.empty(0), False, _feature_names(estimator, X))

    @property
    def method(self) -> str:
        return "predict"

    @property
    def layout(self) -> None:
        return None

    def columns(self, scores: np.ndarray) -> list[ArrayColumn]:
        return [prediction_column(scores)]

    def reduced(self, scores: np.ndarray) -> np.ndarray:
        """(N, 1)."""
        scores = np.asarray(scores, np.float64).reshape(len(scores), -1)
        if scores.shape[1] != 1:
            detail = f"The predictions have {scores.shape[1]} columns. Give one number for a row."
            raise InvalidInput(
                "invalid_value", detail, "X" if self.estimator is None else "estimator"
            )
        return scores

    def labels(self, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        numbers = (column := ArrayColumn("y", y)).numbers()
        if len(bad := np.union1d(column.unparsed(numbers), np.flatnonzero(np.isinf(numbers)))):
            detail = f"{column.cite(bad[0])}, and a regression needs a finite number."
            raise InvalidInput("invalid_value", detail, "y")
        if np.isnan(numbers).all():
            raise InvalidInput("empty_table", "No row has a label in y.", "y")
        return np.nan_to_num(numbers), ~np.isnan(numbers)


def _check_words(estimator: Any, asked: str, cv: Any) -> None:
    words = (
        ("response_method", asked, ("auto", *_METHODS)),
        ("estimator", estimator, ("precomputed",)),
        ("cv", cv, ("prefit",)),
    )
    for field, given, known in words:
        if isinstance(given, str) and given not in known:
            detail = f"{field} is {given!r}. Give {quoted(known)}."
            raise InvalidInput("invalid_value", detail, field)


def _feature_names(estimator: Any, X: Any) -> list[Any] | None:
    """The columns that the estimator was fitted on, if X has them all, or else those of X."""
    names = list(X.columns) if hasattr(X, "columns") and not hasattr(X, "column_names") else None
    own = list(getattr(estimator, "feature_names_in_", [None]))
    return own if names and set(own) <= set(names) else names


def _not_beside(X: Any, beside: Sequence[str]) -> list[str]:
    """The columns of X that no cost or group names, unless that leaves none."""
    have, folded = list(named_columns(X)), {name.casefold() for name in beside}
    return [name for name in have if name.casefold() not in folded] or have


def _texts(classes: np.ndarray) -> list[Any]:
    levels, codes = ArrayColumn("", classes).levels()
    return [levels[code] for code in codes]


def _named_after(classes: np.ndarray, names: list[str]) -> list[str] | None:
    """Each class's column, if each has just one that is named after it."""
    known = Classes(_texts(classes))
    found = [known.find(name) for name in names]
    if all(found.count(k) == 1 for k in range(len(classes))):
        return [names[found.index(k)] for k in range(len(classes))]
    return None


def _other_columns(wanted: list[Any], found: list[Any]) -> InvalidInput:
    lacking = quoted(name for name in wanted if name not in found)
    return InvalidInput("unknown_column", f"X has no column {lacking}, as it had in `fit`.", "X")


def refuse_recoded_labels(selection: Selection, y: np.ndarray) -> None:
    """Refuses a selection that names classes, under an ensemble that has renumbered them.

    `VotingClassifier` and its like pass 0, 1, … for the labels, and say so nowhere but in their own
    `classes_`. Of the labels 1 and 2, a limit on 1 would land on the other.
    """
    figures = [*selection.limits, *filter(None, [selection.aim])]
    names_classes = (
        selection.costs
        or selection.priors
        or selection.never
        or any(
            (each.true, each.label) != (None, None) or ":" in (each.objective or "")
            for each in figures
        )
    )
    if not names_classes or y.dtype.kind not in "iu":
        return
    passed, frame = np.unique(y).tolist(), inspect.currentframe()
    while frame and (frame := frame.f_back):
        if not frame.f_globals.get("__name__", "").startswith("sklearn."):
            continue
        caller = frame.f_locals
        if frame.f_code.co_name not in ("fit", "cross_val_predict"):
            continue
        labels = getattr(caller.get("le", caller.get("self")), "__dict__", {}).get("classes_")
        if isinstance(labels, np.ndarray) and passed == list(range(len(labels))) != labels.tolist():
            detail = (
                f"scikit-learn has renumbered the classes {quoted(labels.tolist())} from 0, so a "
                "cost or a limit could land on another. Encode y as 0, 1, … first, and name those."
            )
            raise InvalidInput("invalid_value", detail, "y")
