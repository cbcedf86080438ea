"""A scikit-learn classifier that decides by costs, limits or an aim. It needs no server."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self, Unpack

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d

from skerry._arrays import (
    as_column,
    as_numbers,
    checked_weights,
    columns_beside,
    find_units,
    numbers_of,
    reader_of,
)
from skerry._audit import Audit
from skerry._cross_validation import cross_validated, fit_parameters, folds_of
from skerry._errors import as_sdk_errors, warn
from skerry._estimator import Estimator, Report, share_right
from skerry._options import Cost, SelectionOptions, selection_of
from skerry._packages import needs_packages
from skerry._scoring import Scoring, refuse_recoded_labels
from skerry_engine.auditing.audit import audit
from skerry_engine.auditing.rows import LabelledRows, as_evidence
from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import ArrayColumn
from skerry_engine.data.grouping import columns_of
from skerry_engine.data.units import OwnRows, row_hashes
from skerry_engine.decisions.costs import amount_columns, answer_columns
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.predictions import Targets
from skerry_engine.models.labelling import Labelling
from skerry_engine.own_scores import score_columns, tune_scores
from skerry_schema.selections import Method, Selection


class TunedDecisionClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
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
    __metadata_request__fit: ClassVar = dict.fromkeys(("sample_weight", "columns", "groups"), True)
    __metadata_request__predict: ClassVar = {"columns": True}
    __metadata_request__score: ClassVar = {"columns": True}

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

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        columns: Any = None,
        groups: Any = None,
        **params: Any,
    ) -> Self:
        """Fits the estimator, with `params`, and sets the rule.

        Amounts, answers and `by` are looked for in the table `columns`, and then in X. Rows that
        share a value of `groups` (n_rows,) stay in one fold, and count for as much as they differ.
        """
        self.__dict__.pop("_model", None)  # the old rule must not outlive a fit that fails
        given = {
            n: v for n, v in self.get_params(deep=False).items() if n in Selection.model_fields
        }
        selection = selection_of(
            {n: v for n, v in given.items() if v is not None or n == "confidence"}
        )
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_classification_targets(y)
        refuse_recoded_labels(selection, y)
        X, y, groups = indexable(X, y, groups)
        weights, named = checked_weights(sample_weight, len(y)), _named_in(selection)
        beside = columns_beside(named, X, columns, len(y))
        is_as_given = isinstance(self.estimator, str | FrozenEstimator) or isinstance(self.cv, str)
        if is_as_given:
            self._scoring = Scoring.of(self.estimator, X, y, self.response_method, named, self.cv)
        else:
            params = fit_parameters(self, weights, groups, params)
            fitted = clone(self.estimator).fit(X, y, **params)
            self._scoring = Scoring.of(fitted, X, y, self.response_method, named, "prefit")
        scoring = self._scoring
        self.estimator_, self.classes_ = scoring.estimator, scoring.classes
        targets, hashes = self._truth(X, scoring.indices(y), weights, groups, beside)
        rows = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        if is_as_given:
            scores, refit = scoring.scores(X)[slice(None) if weights is None else rows], None
        else:
            folds = folds_of(self.cv, X, targets.y, groups, targets.units)
            rows, scores, refit = cross_validated(
                scoring, X, y, folds, rows, params, self.n_jobs, has_limits=bool(self.limits)
            )
        own = OwnRows.of(hashes, targets.units)
        labelling = Labelling("(y)", None if weights is None else "(sample_weight)", own=own)
        reader = reader_of({name: column.take(rows) for name, column in beside.items()})
        classes = Classes(map(_plain_label, self.classes_.tolist()))
        reading = scoring.score_type, self.calibrate
        with as_sdk_errors(), needs_packages("A method that needs a front"):
            model = tune_scores(
                scores, targets.take(rows), classes, reader, selection, labelling, reading, refit
            )
        self._model = Estimator(model)
        warn(self.report_.warnings)
        return self

    def predict(self, X: Any, *, columns: Any = None) -> np.ndarray:
        """A class or an action for each row. It need not be the most probable class."""
        x, predictor = self.predict_proba(X), self._model._predictor
        rule = predictor.rule
        assert rule is not None
        with as_sdk_errors():
            decisions, warnings = predictor.decide(
                x, reader_of(columns_beside(rule.columns, X, columns, len(x)))
            )
        warn(warnings)
        if rule.actions:
            return np.array([*self.classes_.tolist(), *rule.actions], object)[decisions]
        return self.classes_[decisions]

    def predict_proba(self, X: Any) -> np.ndarray:
        """(n_rows, n_classes), as the rule reads them: the estimator's own, unless calibrated."""
        check_is_fitted(self)
        scores = score_columns(self._scoring.scores(X), len(self.classes_))
        with as_sdk_errors():
            return self._model._predictor.encoder.encode(scores)

    def score(self, X: Any, y: Any, sample_weight: Any = None, *, columns: Any = None) -> float:
        """The share of rows that get their own class."""
        return share_right(y, self.predict(X, columns=columns), sample_weight)

    def audit(
        self, X: Any, y: Any, sample_weight: Any = None, *, columns: Any = None, groups: Any = None
    ) -> Audit:
        """Its figures on fresh rows, and whether each limit holds there.

        Give all the rows that it decided, with None or NaN in y where there is no label.
        """
        with as_sdk_errors():
            rows = self._fresh_rows(X, y, sample_weight, columns, groups, self.report_.selection)
            return Audit._of(self.report_, audit(self._model._predictor, rows).model_dump())

    def retune(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        columns: Any = None,
        groups: Any = None,
        method: Method | None = None,
        **options: Unpack[SelectionOptions],
    ) -> Self:
        """A new classifier with the same fit, and its calibration and rule set on these rows.

        They are given as to `audit`. Any of a selection's arguments replace the whole of its own.
        """
        from skerry_engine.auditing.retune import retune

        new, selection = copy.copy(self), self.report_.selection
        if method or options:
            selection = selection_of({"method": method, **options})
            blank = type(self)(None).get_params(deep=False).items()
            new.set_params(
                **{n: v for n, v in blank if n in Selection.model_fields}
                | {"method": method, **options}
            )
        with as_sdk_errors():
            rows = self._fresh_rows(X, y, sample_weight, columns, groups, selection)
            is_fitted_here = self.estimator_ is not None and self.estimator_ is not self.estimator
            new._model = Estimator(
                retune(self._model._predictor, rows, selection, "min_cost", is_fitted_here)
            )
        warn(new.report_.warnings)
        return new

    @property
    def report_(self) -> Report:
        """As a kept model's. Its search rows are those that the rule was set on."""
        check_is_fitted(self)
        assert self._model.report_ is not None
        return self._model.report_

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.estimator_.feature_names_in_

    def get_metadata_routing(self) -> MetadataRouter:
        """It takes weights, groups and columns, and passes on what its estimator asks for."""
        to_fit = MethodMapping().add(caller="fit", callee="fit")
        router = MetadataRouter(owner=self).add_self_request(self)
        return router.add(estimator=self.estimator, method_mapping=to_fit)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def __getstate__(self) -> dict[str, Any]:
        """Version 2 of its pickle, whose own parts are plain values and a model file."""
        state = dict(super().__getstate__()) | {"_skerry_version": 2}
        return state | ({"_scoring": vars(self._scoring)} if "_scoring" in state else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = {"independent_rows": False, "never": None} | state
        if state.pop("_skerry_version", 1) == 1 and "_has_margins" in state:
            kept = {"estimator": state["estimator_"], "classes": state["classes_"]}
            state["_scoring"] = kept | {"has_margins": state.pop("_has_margins")}
        super().__setstate__(
            state | ({"_scoring": Scoring(**state["_scoring"])} if "_scoring" in state else {})
        )

    def _truth(
        self,
        X: Any,
        y: np.ndarray,
        weights: np.ndarray | None,
        groups: Any,
        beside: dict[str, ArrayColumn],
    ) -> tuple[Targets, np.ndarray]:
        """The rows' targets, from class indices with −1 for no label; and their hashes."""
        numbers = as_numbers(self._scoring.inputs(X), len(y))
        with np.errstate(over="ignore"):
            hashes = row_hashes(each.astype(np.float32) for each in numbers.values())
        numbers = as_numbers(X, len(y)) if self.estimator_ is None else numbers
        numbers |= {name: numbers_of(column) for name, column in beside.items()}
        rows, units = np.flatnonzero(y >= 0), None
        labelled = numbers if len(rows) == len(y) else {n: v[rows] for n, v in numbers.items()}
        groups = (
            None if groups is None else as_column("groups", groups, len(y), "groups").take(rows)
        )
        found = find_units(labelled, y[rows], groups, is_independent=self.independent_rows)
        if found is not None:
            units = found.max() + 1 + np.arange(len(y))
            units[rows] = found
        weights = None if weights is None else weights / weights[weights > 0].mean()
        return Targets(
            y.clip(min=0), CellLayout(len(self.classes_)), weights=weights, units=units
        ), hashes

    def _fresh_rows(
        self, X: Any, y: Any, sample_weight: Any, columns: Any, groups: Any, selection: Selection
    ) -> LabelledRows:
        predictor, scores = self._model._predictor, self._scoring.scores(X)
        y = self._scoring.indices(as_column("y", y, len(scores), "y").values)
        weights = checked_weights(sample_weight, len(y))
        beside = columns_beside(
            [*_named_in(selection), *_named_in(self.report_.selection)], X, columns, len(y)
        )
        targets, hashes = self._truth(X, y, weights, groups, beside)
        given = score_columns(scores, len(self.classes_))
        reader = reader_of(beside | {column.name: column for column in given})
        rows = LabelledRows(targets, predictor.encoder.encode(given), reader, [], hashes)
        kept = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        return as_evidence(predictor, rows.take(kept), y[kept] >= 0)


def _named_in(selection: Selection) -> list[str]:
    with as_sdk_errors():
        return [
            *amount_columns(selection),
            *answer_columns(selection).values(),
            *columns_of(selection.by),
        ]


def _plain_label(label: Any) -> Any:
    return label if isinstance(label, int | float | str) else str(label)
