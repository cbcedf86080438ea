"""A scikit-learn classifier that decides by costs, limits or an aim. It needs no server."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array

from skerry._estimator import share_right
from skerry._options import Cost
from skerry._packages import needs_packages
from skerry._scoring import Scoring, refuse_recoded_labels
from skerry._wrapping import TunedDecisions
from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import ColumnReader
from skerry_engine.metrics.predictions import Refit, Targets
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_engine.own_scores import tune_scores
from skerry_schema.selections import Method, Selection


class TunedDecisionClassifier(ClassifierMixin, TunedDecisions):
    """Wraps a classifier of up to 1,000 classes, and sets the rule that decides from its scores.

    The rule is a cost matrix, found as in Narasimhan and others, "Consistent Multiclass Algorithms
    for Complex Metrics and Constraints", or else a threshold for each class. Limits are held to
    Clopper–Pearson bounds.

    Parameters
    ----------
    estimator : A classifier with `predict_proba` or `decision_function`; or "precomputed", if X
        holds the scores.
    method : How to choose, as "min_cost", "aim" or "farthest". Default: the one that the other
        arguments imply, and otherwise the fewest mistakes.
    costs : `costs[true][decision]` is a number, a column's name, or {"column", "times", "plus"}.
        Mistakes that are not named cost 1.
    actions : Decisions beside the classes, each with its cost, as {"review": 0.2}. One that
        leads to a class names the column of that class, as {"ask": {"answer": "large_model"}}.
    never : Classes that the rule must not give.
    aim : The figure to make best within the limits, as {"objective": "f1", "class": 1}.
    limits : Bounds on figures, as [{"true": 1, "max": 0.05}] for at most 5% of class 1 missed.
        With "each_class": True in place of a "class", a figure is bounded for every class.
    confidence : With which the limits must hold together. None holds plain estimates to them.
    priors : The classes' shares in use, if they are not those of y.
    by : A column, bands of one as {"column", "cuts"}, or a list of these, whose groups are
        reported on and can be limited.
    rule_by_group : Whether the rule may read each row's group.
    weights : By objective, for the methods "weighted_sum" and "weighted_product".
    priorities : The objectives in order, for the method "lexicographic".
    member : The row of the front to take, for the method "member".
    cv : A number of folds, a splitter, or pairs of indices or masks. The rule is set on the rows
        that it holds out, and the estimator is then fitted on all rows. With "prefit" or a
        `FrozenEstimator` it is used as it is, so give rows that it was not fitted on.
    independent_rows : Whether to take every row as a case of its own, and not to look for copies
        or for an id that repeats.
    response_method : "predict_proba", "decision_function", or "auto" for the first that it has.
    calibrate : Whether to fit a temperature and a bias for each class. Default: only for margins.
    n_jobs : How many folds to fit at once.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.naive_bayes import GaussianNB
    >>> X, y = load_breast_cancer(return_X_y=True)
    >>> model = TunedDecisionClassifier(GaussianNB(), limits=[{"true": 0, "max": 0.1}]).fit(X, y)
    >>> model.report_.limits[0].met
    True
    """

    __module__ = "skerry"  # as pickles name it
    _scoring_type = Scoring

    def __init__(
        self,
        estimator: Any,
        *,
        method: Method | None = None,
        costs: Mapping[Any, Mapping[Any, Cost]] | None = None,
        actions: Mapping[str, Cost] | None = None,
        never: Sequence[Any] | None = None,
        aim: Mapping[str, Any] | None = None,
        limits: Sequence[Mapping[str, Any]] | None = None,
        confidence: float | None = 0.95,
        priors: Mapping[Any, float] | None = None,
        by: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] | None = None,
        rule_by_group: bool = False,
        weights: Mapping[str, float] | None = None,
        priorities: Sequence[Mapping[str, Any]] | None = None,
        member: int | None = None,
        cv: Any = 5,
        independent_rows: bool = False,
        response_method: str = "auto",
        calibrate: bool | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.costs = costs
        self.actions = actions
        self.never = never
        self.aim = aim
        self.limits = limits
        self.confidence = confidence
        self.priors = priors
        self.by = by
        self.rule_by_group = rule_by_group
        self.weights = weights
        self.priorities = priorities
        self.member = member
        self.cv = cv
        self.independent_rows = independent_rows
        self.response_method = response_method
        self.calibrate = calibrate
        self.n_jobs = n_jobs

    def predict(self, X: Any, *, columns: Any = None) -> np.ndarray:
        """A class or an action for each row. It need not be the most probable class."""
        decisions = self._decide(X, columns)
        if actions := self.report_.actions:
            return np.array([*self.classes_.tolist(), *actions], object)[decisions]
        return self.classes_[decisions]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n_rows, n_classes), as the rule reads them: the estimator's own, unless calibrated."""
        return self._encoded(X)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, columns: Any = None) -> float:
        """The share of rows that get their own class."""
        return share_right(y, self.predict(X, columns=columns), sample_weight)

    def _checked_labels(self, y: np.ndarray, selection: Selection) -> np.ndarray:
        y = check_array(y, ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        refuse_recoded_labels(selection, y)
        return y

    def _tuned(
        self,
        scores: np.ndarray,
        targets: Targets,
        columns: ColumnReader,
        selection: Selection,
        labelling: Labelling,
        refit: Refit | None,
    ) -> Predictor:
        self.classes_ = self._scoring.classes
        classes = Classes(map(_plain_label, self.classes_.tolist()))
        reading = self._scoring.score_type, self.calibrate
        with needs_packages("A method that needs a front"):
            return tune_scores(
                scores, targets, classes, columns, selection, labelling, reading, refit
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {"independent_rows": False, "never": None} | state
        if state.get("_skerry_version", 1) == 1 and "_has_margins" in state:
            kept = {"estimator": state["estimator_"], "classes": state["classes_"]}
            state["_scoring"] = kept | {"has_margins": state.pop("_has_margins")}
        super().__setstate__(state)


def _plain_label(label: Any) -> Any:
    return label if isinstance(label, int | float | str) else str(label)
