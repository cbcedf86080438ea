"""The same fit, with its calibration and its rule set afresh on labelled rows."""

from dataclasses import replace

import numpy as np

from skerry_engine.auditing.criteria import objectives_of, usable_selection
from skerry_engine.auditing.rows import LabelledRows, record_of
from skerry_engine.data.scores.reading import recalibrated
from skerry_engine.data.units import OwnRows
from skerry_engine.decisions.margins.asking import asks_for_margin
from skerry_engine.decisions.methods import SOLVED, given_arguments, with_method
from skerry_engine.decisions.rules import CostMatrixRule
from skerry_engine.families.base import Outputs
from skerry_engine.kernels.calibration import calibrate
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import notices_of
from skerry_schema.selections import Method, Selection

_LEAST_ROWS = 2  # of each class
_LEAST_NUMBERS = 10  # of a regression
_MOST_BLIND = 0.002  # of the rows may have a decision for which there is no label


def retune(
    predictor: Predictor,
    rows: LabelledRows,
    selection: Selection | None = None,
    default: Method = "farthest",
    is_fitted: bool = False,
) -> Predictor:
    """For the model's own selection, unless another is given. The rows become its search rows.

    `default` is the method of a selection that says nothing. `is_fitted` says of a `scores` model
    that whatever gives the scores was fitted on the model's own rows.
    """
    choice, labelling = record_of(predictor)
    _check_rows(predictor, rows, is_fitted or predictor.encoder.scores is None)
    warnings: list[str] = []
    if selection is None or selection == choice.selection:
        selection, warnings = usable_selection(choice.selection, rows)
    if not (predictor.classes or predictor.encoder.scores or asks_for_margin(selection)):
        detail = (
            "This model predicts numbers, and the selection asks for no margin on them. Give "
            "`under_cost` and `over_cost` or a limit such as 'under_share', or search again."
        )
        raise Refusal("unsupported_combination", detail, "selection")
    selection = with_method(selection, default)
    start = _starting_costs(predictor, selection)
    predictor, x = _recalibrated(predictor, rows)
    own = labelling.own
    if rows.hashes is not None:
        own = own.with_seen(rows.hashes) if own else OwnRows.of(rows.hashes, rows.targets.units)
    predictor = replace(predictor, labelling=replace(labelling, own=own, starting_costs=start))
    predictions = Predictions(rows.targets, predictor.outputs_of(x))
    objectives = objectives_of(predictor, selection)
    predictor = predictor.tuned(predictions, rows.columns, selection, objectives)
    new = record_of(predictor)[0]
    new.explanation = (
        f"Retuned on {len(x):,} fresh rows, which are now its search rows. {new.explanation}"
    )
    new.warn([*rows.warnings, *warnings])
    return predictor


def _check_rows(predictor: Predictor, rows: LabelledRows, is_fitted: bool) -> None:
    if is_fitted and not rows.is_fresh:
        detail = (
            "These are the rows that the model was fitted or tuned on, so a rule set on them "
            "would not hold. Give fresh rows, or choose from its job again."
        )
        raise Refusal("invalid_value", detail, "dataset")
    if rows.blind and len(rows.blind[1]) > _MOST_BLIND * len(rows.blind[0].x):
        cause = next(n for n in notices_of(rows.warnings) if n.code == "unlabelled_decision")
        raise Refusal("invalid_value", cause.detail, "dataset", cause.figures)
    if (classes := predictor.classes) is None:
        if len(rows.x) < _LEAST_NUMBERS:
            detail = (
                f"Retuning needs {_LEAST_NUMBERS} rows with a label, not {len(rows.x)}. Add rows."
            )
            raise Refusal("empty_table", detail, "dataset")
        return
    counts = np.bincount(rows.targets.y, minlength=len(classes))
    # Of hundreds of classes some are always rare, and their limits then say so.
    if len(scarce := np.flatnonzero(counts < _LEAST_ROWS)) and not rows.targets.is_listed:
        detail = (
            f"Too few rows of class {quoted(classes.texts[k] for k in scarce)} (found: "
            f"{quoted(counts[scarce].tolist())}). Retuning needs {_LEAST_ROWS} of each. Add rows."
        )
        raise Refusal("class_too_small", detail, "dataset")


def _starting_costs(predictor: Predictor, selection: Selection) -> np.ndarray | None:
    """(n_cells,): those of the point that the front gave, if the method is still that one."""
    choice, labelling = record_of(predictor)
    kept, method = choice.selection, selection.method
    if (
        method in SOLVED
        or method != kept.method
        or given_arguments(selection) != given_arguments(kept)
    ):
        return None
    if predictor.classes is None:
        return np.empty(0)  # the model as it is
    if labelling.starting_costs is not None:  # or each retune would add to the last one's limits
        return labelling.starting_costs
    rule = predictor.rule or CostMatrixRule.most_probable(len(predictor.classes or ()))
    return rule.costs[-1, 0].astype(np.float64) if isinstance(rule, CostMatrixRule) else None


def _recalibrated(predictor: Predictor, rows: LabelledRows) -> tuple[Predictor, np.ndarray]:
    """The predictor, and the rows as it encodes them: scores are calibrated by their encoder."""
    encoder, y, weights = predictor.encoder, rows.targets.y, rows.targets.weights
    if predictor.classes is None:
        return predictor, rows.x
    if (scores := encoder.scores) is None:
        models = [_calibrated(model, rows) for model in predictor.models]
        return replace(predictor, models=models), rows.x
    columns = [rows.columns(name, "dataset") for name in encoder.features]
    encoder = replace(encoder, scores=recalibrated(scores, columns, y, weights))
    return replace(predictor, encoder=encoder), encoder.encode(columns)


def _calibrated(model: Fitted, rows: LabelledRows) -> Fitted:
    outputs = model.raw_outputs(rows.x)
    weights = rows.targets.terms[:, 0] / rows.targets.terms[:, 0].mean()
    class_counts = Outputs(outputs).class_counts(rows.targets.y, weights)
    return replace(model, calibration=calibrate(outputs, class_counts))
