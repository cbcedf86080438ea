"""A scikit-learn estimator's scores, on rows that it was not fitted on."""

from numbers import Integral
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.metadata_routing import get_routing_for_object, process_routing
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import _check_method_params, has_fit_parameter

from skerry._arrays import copies_in, time_order
from skerry._errors import InvalidInput, warn
from skerry._scoring import Scoring
from skerry_engine.data.folds import Fold, make_folds
from skerry_engine.data.units import fixes_target
from skerry_engine.metrics.predictions import Refit
from skerry_schema.notices import Coded

_SAMPLED_ROWS = 1_000


def fit_parameters(
    wrapper: Any, sample_weight: Any, groups: Any, params: dict[str, Any]
) -> dict[str, Any]:
    """What the wrapped estimator's `fit` gets: `params`, and the weights and groups if it can use
    them. With metadata routing, whatever it has asked for."""
    own = {"sample_weight": sample_weight, "groups": groups}
    own, estimator = {name: v for name, v in own.items() if v is not None}, wrapper.estimator
    if get_config()["enable_metadata_routing"]:
        try:
            return dict(process_routing(wrapper, "fit", **own, **params).estimator.fit)
        except UnsetMetadataPassedError:
            if not has_fit_parameter(estimator, "sample_weight"):
                raise
            weights = {"sample_weight": own.pop("sample_weight", None)}  # it has not said no
            return weights | process_routing(wrapper, "fit", **own, **params).estimator.fit
    for name, value in own.items():
        if any(given.endswith(name) for given in params):
            continue
        if key := _parameter_for(estimator, name):
            params = params | {key: value}
        elif name == "sample_weight":
            kind = type(estimator).__name__
            warn([f"{kind}.fit takes no sample_weight, so only the rule is set with the weights."])
    return params


def _parameter_for(estimator: Any, name: str) -> str | None:
    """The keyword by which a fit takes `sample_weight` or `groups`, in a pipeline too."""
    if isinstance(estimator, Pipeline):
        step, last = estimator.steps[-1]
        return (key := _parameter_for(last, name)) and f"{step}__{key}"
    if has_fit_parameter(estimator, name):
        return name
    if name == "groups":
        return name if _takes_groups(getattr(estimator, "cv", None)) else None
    is_search = hasattr(estimator, "refit") and hasattr(estimator, "estimator")
    return _parameter_for(estimator.estimator, name) if is_search else None


def _takes_groups(cv: Any) -> bool:
    return bool(get_routing_for_object(cv).consumes("split", ["groups"]))


def folds_of(
    cv: Any, X: Any, y: np.ndarray, groups: Any, units: np.ndarray | None, usable: np.ndarray
) -> list[Fold]:
    """The positions (fit, held out) of each fold, with every unit (n_rows,) on one side.

    A number of folds are shuffled and stratified by any classes, or else follow the rows' time
    if they have one. Time then parts the rows of an id that was found, unless each has one target.
    A splitter's fold that fits only on earlier rows is left as it is.
    """
    has_classes = y.dtype.kind != "f"
    splitter, rows = check_cv(cv, y, classifier=has_classes), np.arange(len(y))
    if cv is None or isinstance(cv, Integral):
        in_time = time_order(X)
        order = rows if in_time is None else in_time
        options = {"stratified": has_classes, "ordered": in_time is not None}
        is_found = in_time is not None and groups is None
        if is_found and units is not None and not fixes_target(units, y):
            units = copies_in(X, y)
            detail = (
                "The rows run in order of a date, and their ids come back, so the folds hold out "
                "rows of earlier ids. If the model is for new ids only, pass them as `groups`."
            )
            warn([Coded("ids_return", detail)])
        apart = None if units is None else units[order]
        folds = make_folds(y[order], apart, splitter.get_n_splits(), **options, seed=0)
        folds = [(order[fit], order[held]) for fit, held in folds]
        if in_time is not None and folds:
            # The earliest rows may lack a rare class or any weight, and then can't be fitted on.
            seen = [len(np.unique(y[np.intersect1d(fit, usable)])) for fit, _ in folds]
            if not (folds := [f for f, n in zip(folds, seen, strict=True) if n > has_classes]):
                detail = (
                    "The rows run in order of a date, and all but the latest are of one class or "
                    "have no weight, so there is nothing to fit on. Give a shuffled `cv`."
                )
                raise InvalidInput("class_too_small", detail, "cv")
    else:
        groups = (units if groups is None else groups) if _takes_groups(splitter) else None
        folds = [(rows[fit], rows[held]) for fit, held in splitter.split(X, y, groups)]
        if units is not None:
            # A unit goes where its first row is, and a row with no weight is as good as absent.
            order = np.argsort(~np.isin(rows, usable), kind="stable")
            first = order[np.unique(units[order], return_index=True)[1]][units]
            folds = [
                (fit, held)
                if fit.max() < held.min()
                else (rows[np.isin(first, fit)], rows[np.isin(first, held)])
                for fit, held in folds
            ]
    if not (folds := [(fit, held) for fit, held in folds if len(fit) and len(held)]):
        detail = "The rows make too few groups to hold any out. Give finer `groups`."
        raise InvalidInput("class_too_small", detail, "groups")
    return folds


def cross_validated(
    scoring: Scoring,
    X: Any,
    y: np.ndarray,
    folds: list[Fold],
    usable: np.ndarray,
    params: dict[str, Any],
    n_jobs: int | None,
    *,
    has_limits: bool,
) -> tuple[np.ndarray, np.ndarray, Refit | None]:
    """The `usable` rows that some fold holds out (n,), their scores, and what corrects those for a
    coarse fit under limits.

    Unlike `cross_val_predict`, it takes splits that leave rows out, as those of a time series do.
    A row that is held out twice counts once, or the limits' bounds would be too narrow.
    """
    classes, method = scoring.classes, scoring.method
    spread = np.arange(0, len(y), 1 + len(y) // _SAMPLED_ROWS)
    sample = scoring.scores(_safe_indexing(X, spread)) if has_limits else np.empty((0, 1))
    is_coarse = Refit.is_needed(sample)

    def scores(estimator: Any, train: np.ndarray, wanted: list[np.ndarray]) -> list[np.ndarray]:
        rows = _safe_indexing(X, train, axis=1) if get_tags(estimator).input_tags.pairwise else X
        own = _check_method_params(X, params, train)
        estimator.fit(_safe_indexing(rows, train), y[train], **own)
        found = [getattr(estimator, method)(_safe_indexing(rows, each)) for each in wanted]
        if (is_known := np.isin(classes, getattr(estimator, "classes_", ()))).all():
            return found
        if method != "predict_proba":
            detail = (
                f"A split has no training row of the class {classes[~is_known].tolist()[0]!r}, so "
                "it has no margin for it. Add rows of that class, or change `cv`."
            )
            raise InvalidInput("class_too_small", detail, "cv")
        return [each @ np.eye(len(classes))[is_known] for each in found]

    found = Parallel(n_jobs=n_jobs)(
        delayed(scores)(clone(scoring.estimator), train, [held, train][: 1 + is_coarse])
        for train, held in folds
    )
    rows, first = np.unique(np.concatenate([held for _, held in folds]), return_index=True)
    rows, first = rows[np.isin(rows, usable)], first[np.isin(rows, usable)]
    out_of_fold = scoring.reduced(np.concatenate([each[0] for each in found])[first])
    if not (is_coarse and Refit.is_needed(sample, out_of_fold)):
        return rows, out_of_fold, None
    seen = []
    for (train, _), (_, on_train) in zip(folds, found, strict=True):
        is_used = np.isin(train, rows)
        seen.append((np.searchsorted(rows, train[is_used]), scoring.reduced(on_train)[is_used]))
    return rows, out_of_fold, Refit.of(scoring.scores(X)[rows], seen)
