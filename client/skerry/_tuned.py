"""A scikit-learn classifier that decides by costs, limits or an aim. It needs no server."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import check_cv
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_is_fitted,
    column_or_1d,
    has_fit_parameter,
)

from skerry._audit import Audit
from skerry._cross_validation import RESPONSE_METHODS, out_of_fold_scores, response_method_of
from skerry._errors import InvalidInput, as_sdk_errors, warn
from skerry._estimator import Estimator, Report, share_right
from skerry._options import Cost, selection_of
from skerry._scores import bind_scores
from skerry._tables import TableLike, named_among
from skerry_engine.data.classes import Classes
from skerry_engine.data.grouping import column_of
from skerry_engine.data.table import Table
from skerry_engine.decisions.costs import amount_columns
from skerry_engine.own_scores import tune_scores
from skerry_schema.base import text_of
from skerry_schema.errors import quoted
from skerry_schema.selections import Method, Selection
from skerry_schema.specs import JobSpec

# Names in the table of scores, which no column of a user's is likely to have.
_LABEL, _WEIGHT = "(y)", "(sample_weight)"


class TunedDecisionClassifier(ClassifierMixin, MetaEstimatorMixin, BaseEstimator):
    """Wraps a classifier of any number of classes, and sets the rule that decides from its scores.

    `estimator` has `predict_proba` or `decision_function`, or is "precomputed" if X holds scores.
    The rule is set on the scores of the rows that `cv` holds out, and the estimator is then fitted
    on all rows. With `cv="prefit"` it is used as it is, so give rows that it was not fitted on.
    `calibrate` fits a temperature and a bias for each class; by default only for margins.

    The other arguments are those of a selection. With none, it makes the fewest mistakes.
    """

    __module__ = "skerry"  # as pickles name it

    def __init__(
        self,
        estimator: Any,
        *,
        method: Method | None = None,
        costs: Mapping[Any, Mapping[Any, Cost]] | None = None,
        actions: Mapping[str, Cost] | None = None,
        aim: Mapping[str, Any] | None = None,
        limits: Sequence[Mapping[str, Any]] | None = None,
        confidence: float | None = 0.95,
        priors: Mapping[Any, float] | None = None,
        by: str | Mapping[str, Any] | None = None,
        rule_by_group: bool = False,
        weights: Mapping[str, float] | None = None,
        priorities: Sequence[Mapping[str, Any]] | None = None,
        member: int | None = None,
        cv: Any = 5,
        response_method: str = "auto",
        calibrate: bool | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.estimator = estimator
        self.method = method
        self.costs = costs
        self.actions = actions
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
        self.response_method = response_method
        self.calibrate = calibrate
        self.n_jobs = n_jobs

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        *,
        columns: TableLike = None,
        groups: Any = None,
        **params: Any,
    ) -> Self:
        """Amounts and `by` are looked for in the table `columns`, and then in X.

        `groups` is for a splitter such as `GroupKFold`, and `params` for the estimator's `fit`.
        """
        selection, y = self._selection(), _checked_labels(y)
        X, y, groups = indexable(X, y, groups)
        beside = _beside(_named_in(selection), X, columns, len(y))
        if sample_weight is not None:
            beside[_WEIGHT] = _checked_weights(sample_weight, len(y))
        rows, scores = self._fit_and_score(X, y, beside.get(_WEIGHT), groups, params)
        beside[_LABEL] = self._indices(y)
        table, bound = self._table(scores, {name: v.take(rows) for name, v in beside.items()})
        with as_sdk_errors():
            classes = Classes(map(_plain_label, self.classes_.tolist()))
            spec = self._spec(bound, is_weighted=_WEIGHT in beside)
            self._model = Estimator(tune_scores(spec, table, classes, selection))
        warn(self.report_.warnings)
        return self

    def predict(self, X: Any, *, columns: TableLike = None) -> np.ndarray:
        """A class or an action for each row. It need not be the most probable class."""
        scores, predictor = self._scores(X), self._model._predictor
        assert predictor.rule is not None
        table, _ = self._table(scores, _beside(predictor.rule.columns, X, columns, len(scores)))
        with as_sdk_errors():
            decisions, warnings = predictor.rule.decide(predictor.probability_batches(table), table)
        warn(warnings)
        if predictor.rule.actions:
            return np.array([*self.classes_.tolist(), *predictor.rule.actions], object)[decisions]
        return self.classes_[decisions]

    def predict_proba(self, X: Any) -> np.ndarray:
        """Those that the rule reads: the estimator's own, unless they are calibrated."""
        table, _ = self._table(self._scores(X), {})
        with as_sdk_errors():
            return self._model._predictor.encoder.transform(table)

    def score(
        self, X: Any, y: Any, sample_weight: Any = None, *, columns: TableLike = None
    ) -> float:
        """The share of rows that get their own class."""
        return share_right(y, self.predict(X, columns=columns), sample_weight)

    def audit(
        self, X: Any, y: Any, sample_weight: Any = None, *, columns: TableLike = None
    ) -> Audit:
        """Its figures on rows that it was not tuned on, and whether each limit holds there."""
        scores, predictor = self._scores(X), self._model._predictor
        beside = _beside(_named_in(self.report_.selection), X, columns, len(scores))
        beside[_LABEL] = [_plain_label(label) for label in _checked_labels(y).tolist()]
        if sample_weight is not None:
            beside[_WEIGHT] = _checked_weights(sample_weight, len(scores))
        assert predictor.labelling is not None
        labelling = replace(predictor.labelling, weight=_WEIGHT if _WEIGHT in beside else None)
        return Estimator(replace(predictor, labelling=labelling)).audit(
            self._table(scores, beside)[0].arrow
        )

    @property
    def report_(self) -> Report:
        """As a kept model's. Its search rows are those that the rule was set on."""
        report = self._model.report_
        assert report is not None
        return report

    @property
    def n_features_in_(self) -> int:
        return self.estimator_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        return self.estimator_.feature_names_in_

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if hasattr(self.estimator, "__sklearn_tags__"):
            tags.input_tags = get_tags(self.estimator).input_tags
        return tags

    def _selection(self) -> Selection:
        given = {
            n: v for n, v in self.get_params(deep=False).items() if n in Selection.model_fields
        }
        selection = selection_of(
            {n: v for n, v in given.items() if v is not None or n == "confidence"}
        )
        says = selection.model_dump(exclude_defaults=True).keys() - {"by", "confidence", "priors"}
        return selection if says else selection.model_copy(update={"method": "min_cost"})

    def _fit_and_score(
        self, X: Any, y: np.ndarray, weights: Any, groups: Any, params: dict[str, Any]
    ) -> tuple[np.ndarray, np.ndarray]:
        """The rows to set the rule on (n,), and their scores."""
        self.__dict__.pop("_model", None)  # the old rule must not outlive a fit that fails
        if self.response_method not in (known := ("auto", *RESPONSE_METHODS)):
            detail = f"response_method is {self.response_method!r}. Give one of {quoted(known)}."
            raise InvalidInput("invalid_value", detail, "response_method")
        if self.estimator == "precomputed":
            self.estimator_: Any = None
            self.classes_ = np.unique(y)
            scores = self._precomputed(X)
            are_shares = scores.min() >= 0 and scores.max() <= 1
            self._has_margins = self.response_method == "decision_function" or not are_shares
            return np.arange(len(y)), scores
        method = response_method_of(self.estimator, self.response_method)
        self._has_margins = method == "decision_function"
        if isinstance(self.cv, str) and self.cv == "prefit":
            self._adopt(self.estimator)
            return np.arange(len(y)), getattr(self.estimator, method)(X)
        if weights is not None and has_fit_parameter(self.estimator, "sample_weight"):
            params = {"sample_weight": weights} | params
        elif weights is not None and not any(name.endswith("sample_weight") for name in params):
            name = type(self.estimator).__name__
            warn([f"{name}.fit takes no sample_weight, so only the rule is set with the weights."])
        self._adopt(clone(self.estimator).fit(X, y, **params))
        splits = check_cv(self.cv, y, classifier=True).split(X, y, groups)
        return out_of_fold_scores(self.estimator_, X, y, splits, method, params, self.n_jobs)

    def _adopt(self, fitted: Any) -> None:
        if not hasattr(fitted, "classes_"):
            detail = f"{type(fitted).__name__} has no `classes_`, so it is no fitted classifier."
            raise InvalidInput("invalid_value", detail, "estimator")
        self.estimator_, self.classes_ = fitted, np.asarray(fitted.classes_)

    def _indices(self, y: np.ndarray) -> np.ndarray:
        """(N,): each label's place in `classes_`."""
        labels, codes = np.unique(y, return_inverse=True)
        places = {label: k for k, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in labels.tolist() if label not in places]:
            detail = f"y has the class {unknown[0]!r}, and the estimator only {list(places)}."
            raise InvalidInput("unknown_class", detail, "y")
        if len(places) < 2:
            raise InvalidInput("too_few_classes", "y has one class. Give two or more.", "y")
        return np.array([places[label] for label in labels.tolist()])[codes]

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        if self.estimator_ is None:
            return self._precomputed(X)
        return getattr(self.estimator_, response_method_of(self.estimator_, self.response_method))(
            X
        )

    def _precomputed(self, X: Any) -> np.ndarray:
        """Columns that are named after the classes go by their names, and others by position."""
        table, bound = bind_scores(X, self.classes_)
        return check_array(np.column_stack([table[name] for name in bound.values()]))

    def _table(self, scores: np.ndarray, beside: dict[str, Any]) -> tuple[Table, dict[str, str]]:
        """The scores with these columns, and the column of each class that has one."""
        scores, n_classes = np.reshape(scores, (len(scores), -1)), len(self.classes_)
        are_two_margins = self._has_margins and scores.shape[1] == 2
        if n_classes == 2:  # one score says all, and gives a threshold
            scores = scores[:, -1:] - (scores[:, :1] if are_two_margins else 0)
        elif scores.shape[1] != n_classes:
            detail = f"The scores have {scores.shape[1]} columns for {n_classes} classes."
            raise InvalidInput("invalid_value", detail, "estimator")
        places = range(n_classes)[-scores.shape[1] :]
        labels = [text_of(_plain_label(label)) for label in self.classes_.tolist()]
        bound = {labels[k]: f"score[{k}]" for k in places}
        columns = dict(zip(bound.values(), scores.T.astype(np.float64), strict=True))
        with as_sdk_errors():
            return Table.from_frame(columns | beside), bound

    def _spec(self, bound: dict[str, str], is_weighted: bool) -> JobSpec:
        score_type = "margins" if self._has_margins else "probabilities"
        family = {"name": "scores", "columns": bound, "score_type": score_type}
        data = {"dataset": "rows", "target": _LABEL, "weight": _WEIGHT if is_weighted else None}
        return JobSpec.model_validate(
            {"data": data, "family": family | {"calibrate": self.calibrate}}
        )


def _named_in(selection: Selection) -> list[str]:
    with as_sdk_errors():
        return [*amount_columns(selection), *([column_of(selection.by)] if selection.by else [])]


def _beside(names: Sequence[str], X: Any, columns: TableLike, n_rows: int) -> dict[str, Any]:
    """The named columns as Arrow arrays, from `columns` or else from X."""
    found = named_among(X, names) | named_among(columns, names)
    for name in names:
        if name not in found:
            detail = (
                f"There is no column {name!r}. Give X as a data frame that has it, or pass "
                f"columns={{{name!r}: values}}."
            )
            raise InvalidInput("unknown_column", detail, "columns")
        if len(found[name]) != n_rows:
            detail = f"Column {name!r} has {len(found[name]):,} values for {n_rows:,} rows."
            raise InvalidInput("invalid_value", detail, "columns")
    return found


def _checked_labels(y: Any) -> np.ndarray:
    y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
    check_classification_targets(y)
    return y


def _checked_weights(given: Any, n_rows: int) -> np.ndarray:
    weights = check_array(given, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.shape != (n_rows,) or (weights < 0).any() or not weights.any():
        detail = f"sample_weight needs {n_rows:,} numbers, none negative and not all zero."
        raise InvalidInput("invalid_value", detail, "sample_weight")
    return weights


def _plain_label(label: Any) -> Any:
    return label if isinstance(label, int | float | str) else str(label)
