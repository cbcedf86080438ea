"""What the classifier and the regressor share: all but how they read scores and labels."""

import copy
from dataclasses import replace
from typing import Any, ClassVar, Self, Unpack

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping
from sklearn.utils.validation import check_is_fitted, column_or_1d

from skerry._arrays import (
    as_column,
    as_numbers,
    checked_weights,
    columns_beside,
    find_units,
    numbers_of,
    reader_of,
    time_order,
)
from skerry._audit import Audit
from skerry._cross_validation import cross_validated, fit_parameters, folds_of
from skerry._errors import as_sdk_errors, warn
from skerry._estimator import Estimator, Report
from skerry._options import SelectionOptions, selection_of
from skerry._scoring import Scoring
from skerry_engine.auditing.audit import audit
from skerry_engine.auditing.rows import LabelledRows, as_evidence, record_of
from skerry_engine.data.columns import ArrayColumn, ColumnReader
from skerry_engine.data.grouping import columns_of
from skerry_engine.data.units import OwnRows, row_hashes
from skerry_engine.decisions.costs import amount_columns, answer_columns
from skerry_engine.metrics.predictions import Refit, Targets
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_schema.selections import Method, Selection


class TunedDecisions(MetaEstimatorMixin, BaseEstimator):
    """Fits an estimator, and sets a rule on its scores of rows that it was not fitted on.

    Those of a subclass's parameters that a selection has are its selection.
    """

    __metadata_request__fit: ClassVar = dict.fromkeys(("sample_weight", "columns", "groups"), True)
    __metadata_request__predict: ClassVar = {"columns": True}
    __metadata_request__score: ClassVar = {"columns": True}
    _scoring_type: ClassVar[type[Scoring]]

    estimator: Any
    cv: Any
    independent_rows: bool
    n_jobs: int | None

    def _checked_labels(self, y: np.ndarray, selection: Selection) -> np.ndarray:
        """y (n_rows,) as the estimator is to get it, unless it is of the wrong kind."""
        raise NotImplementedError

    def _tuned(
        self,
        scores: np.ndarray,
        targets: Targets,
        columns: ColumnReader,
        selection: Selection,
        labelling: Labelling,
        refit: Refit | None,
    ) -> Predictor:
        """The model whose search rows have these scores (n_rows, k)."""
        raise NotImplementedError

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
        y = self._checked_labels(column_or_1d(y, warn=True), selection)
        X, y, groups = indexable(X, y, groups)
        weights, named = checked_weights(sample_weight, len(y)), _named_in(selection)
        beside = columns_beside(named, X, columns, len(y))
        is_as_given = isinstance(self.estimator, str | FrozenEstimator) or isinstance(self.cv, str)
        estimator, cv = self.estimator, self.cv
        if not is_as_given:
            params = fit_parameters(self, weights, groups, params)
            estimator, cv = clone(estimator).fit(X, y, **params), "prefit"
        asked = getattr(self, "response_method", "auto")
        self._scoring = scoring = self._scoring_type.of(estimator, X, y, asked, named, cv)
        self.estimator_ = scoring.estimator
        targets, hashes = self._truth(X, *scoring.labels(y), weights, groups, beside)
        rows, folds = np.arange(len(y)) if weights is None else np.flatnonzero(weights), []
        if is_as_given:
            scores, refit = scoring.scores(X)[slice(None) if weights is None else rows], None
        else:
            folds = folds_of(self.cv, X, targets.y, groups, targets.units, rows)
            has_limits = bool(selection.limits and targets.layout)
            rows, scores, refit = cross_validated(
                scoring, X, y, folds, rows, params, self.n_jobs, has_limits=has_limits
            )
        own = OwnRows.of(hashes, targets.units)
        labelling = Labelling("(y)", None if weights is None else "(sample_weight)", own=own)
        if targets.layout is None:
            looks_ahead = any(fit.max() > held.min() for fit, held in folds) or not folds
            in_order = not looks_ahead or time_order(X) is not None
            labelling = replace(labelling, in_order=in_order)
            targets = replace(targets, in_order=in_order, has_negatives=bool((y < 0).any()))
        reader = reader_of({name: column.take(rows) for name, column in beside.items()})
        with as_sdk_errors():
            model = self._tuned(scores, targets.take(rows), reader, selection, labelling, refit)
        self._model = Estimator(model)
        warn(self.report_.warnings)
        return self

    def _decide(self, X: Any, columns: Any) -> np.ndarray:
        """(n_rows,): the rule's decisions, as the engine gives them."""
        x, predictor = self._encoded(X), self._model._predictor
        read = predictor.rule.columns if predictor.rule else []
        with as_sdk_errors():
            decisions, warnings = predictor.decide(
                x, reader_of(columns_beside(read, X, columns, len(x)))
            )
        warn(warnings)
        return decisions

    def _encoded(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        scores = self._scoring.columns(self._scoring.scores(X))
        with as_sdk_errors():
            return self._model._predictor.encoder.encode(scores)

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
        """A new one with the same fit, and its rule and any calibration set on these rows.

        They are given as to `audit`. Any of a selection's arguments replace the whole of its own.
        """
        from skerry_engine.auditing.retune import retune

        new, selection = copy.copy(self), self.report_.selection
        if method or options:
            selection = selection_of({"method": method, **options})
            blank, given = type(self)(None).get_params(deep=False), {"method": method, **options}
            new.set_params(
                **{n: given.get(n, v) for n, v in blank.items() if n in Selection.model_fields}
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
        state = {name: value for name, value in state.items() if name != "_skerry_version"}
        if "_scoring" in state:
            state["_scoring"] = self._scoring_type(**state["_scoring"])
        super().__setstate__(state)

    def _truth(
        self,
        X: Any,
        y: np.ndarray,
        has_label: np.ndarray,
        weights: np.ndarray | None,
        groups: Any,
        beside: dict[str, ArrayColumn],
    ) -> tuple[Targets, np.ndarray]:
        """The rows' targets, from what `Scoring.labels` gives; and their hashes."""
        numbers = as_numbers(self._scoring.inputs(X), len(y))
        layout = self._scoring.layout
        # Measuring again at the same settings gives a regression fresh rows.
        identifying = [*numbers.values(), *[y] * (layout is None)]
        with np.errstate(over="ignore"):
            hashes = row_hashes(each.astype(np.float32) for each in identifying)
        numbers = as_numbers(X, len(y)) if self.estimator_ is None else numbers
        numbers |= {name: numbers_of(column) for name, column in beside.items()}
        rows, units = np.flatnonzero(has_label), None
        labelled = numbers if len(rows) == len(y) else {n: v[rows] for n, v in numbers.items()}
        groups = (
            None if groups is None else as_column("groups", groups, len(y), "groups").take(rows)
        )
        found = find_units(labelled, y[rows], groups, is_independent=self.independent_rows)
        if found is not None:
            units = found.max() + 1 + np.arange(len(y))
            units[rows] = found
        weights = None if weights is None else weights / weights[weights > 0].mean()
        return Targets(y, layout, weights=weights, units=units), hashes

    def _fresh_rows(
        self, X: Any, y: Any, sample_weight: Any, columns: Any, groups: Any, selection: Selection
    ) -> LabelledRows:
        predictor, scores = self._model._predictor, self._scoring.scores(X)
        y, has_label = self._scoring.labels(as_column("y", y, len(scores), "y").values)
        weights = checked_weights(sample_weight, len(y))
        beside = columns_beside(
            [*_named_in(selection), *_named_in(self.report_.selection)], X, columns, len(y)
        )
        targets, hashes = self._truth(X, y, has_label, weights, groups, beside)
        known = record_of(predictor)[1]
        targets = replace(targets, in_order=known.in_order, has_negatives=known.has_negatives)
        given = self._scoring.columns(scores)
        reader = reader_of(beside | {column.name: column for column in given})
        rows = LabelledRows(targets, predictor.encoder.encode(given), reader, [], hashes)
        kept = np.arange(len(y)) if weights is None else np.flatnonzero(weights)
        return as_evidence(predictor, rows.take(kept), has_label[kept])


def _named_in(selection: Selection) -> list[str]:
    with as_sdk_errors():
        return [
            *amount_columns(selection),
            *answer_columns(selection).values(),
            *columns_of(selection.by),
        ]
