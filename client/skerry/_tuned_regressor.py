"""A scikit-learn regressor for when too low and too high don't cost the same."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_array

from skerry._options import Cost
from skerry._scoring import Predicting
from skerry._wrapping import TunedDecisions
from skerry_engine.data.columns import ColumnReader
from skerry_engine.metrics.predictions import Refit, Targets
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_engine.own_scores import tune_predictions
from skerry_schema.selections import Method, Selection


class TunedDecisionRegressor(RegressorMixin, TunedDecisions):
    """Wraps a regressor, and moves its predictions by the margin that costs or limits ask for.

    The margin is a multiple of the usual error at that prediction, and is set on held-out rows.
    Limits on shares are held to Clopper–Pearson bounds, and those on means to Student's. If y is
    never negative, no prediction is.

    Parameters
    ----------
    estimator : A regressor; or "precomputed", if X holds the predictions.
    under_cost : The cost of each unit by which a prediction is too low: a number, a column's name,
        or {"column", "times", "plus"}. Default: 1.
    over_cost : The same for too high.
    limits : Bounds on "under_share", "over_share", "mean_under", "mean_over", "cost", "mae" or
        "rmse", as [{"objective": "under_share", "max": 0.1}].
    aim : The figure to make least within the limits, as {"objective": "mean_over"}.
    by : A column, bands of one as {"column", "cuts"}, or a list of these, whose groups are
        reported on and can be limited.
    rule_by_group : Whether each group may have a margin of its own.
    confidence : With which the limits must hold together. None holds plain estimates to them.
    method : "min_cost" or "aim". Default: the one that the other arguments imply. Limits on one
        side alone make the other side's mean least.
    cv : A number of folds, a splitter, or pairs of indices or masks. The margin is set on the rows
        that it holds out, and the estimator is then fitted on all rows. With "prefit" or a
        `FrozenEstimator` it is used as it is, so give rows that it was not fitted on.
    independent_rows : Whether to take every row as a case of its own, and not to look for copies
        or for an id that repeats.
    n_jobs : How many folds to fit at once.

    Examples
    --------
    >>> from sklearn.datasets import load_diabetes
    >>> from sklearn.linear_model import Ridge
    >>> X, y = load_diabetes(return_X_y=True)
    >>> limit = {"objective": "under_share", "max": 0.1}
    >>> model = TunedDecisionRegressor(Ridge(), limits=[limit]).fit(X, y)
    >>> model.report_.limits[0].met
    True
    """

    __module__ = "skerry"  # as pickles name it
    _scoring_type = Predicting

    def __init__(
        self,
        estimator: Any,
        *,
        under_cost: Cost | None = None,
        over_cost: Cost | None = None,
        limits: Sequence[Mapping[str, Any]] | None = None,
        aim: Mapping[str, Any] | None = None,
        by: str | Mapping[str, Any] | Sequence[str | Mapping[str, Any]] | None = None,
        rule_by_group: bool = False,
        confidence: float | None = 0.95,
        method: Method | None = None,
        cv: Any = 5,
        independent_rows: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.under_cost = under_cost
        self.over_cost = over_cost
        self.limits = limits
        self.aim = aim
        self.by = by
        self.rule_by_group = rule_by_group
        self.confidence = confidence
        self.method = method
        self.cv = cv
        self.independent_rows = independent_rows
        self.n_jobs = n_jobs

    def predict(self, X: Any, *, columns: Any = None) -> np.ndarray:
        """A number for each row, with its margin. `estimator_.predict` gives it without."""
        return self._decide(X, columns)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, columns: Any = None) -> float:
        """R², as for any regressor. A margin lowers it: `audit` gives the cost."""
        return float(r2_score(y, self.predict(X, columns=columns), sample_weight=sample_weight))

    def _checked_labels(self, y: np.ndarray, selection: Selection) -> np.ndarray:
        options = {"dtype": np.float64, "ensure_min_samples": 2}
        return check_array(y, ensure_2d=False, input_name="y", **options)

    def _tuned(
        self,
        scores: np.ndarray,
        targets: Targets,
        columns: ColumnReader,
        selection: Selection,
        labelling: Labelling,
        refit: Refit | None,
    ) -> Predictor:
        return tune_predictions(scores, targets, columns, selection, labelling)
