"""The same fit, with its calibration and its rule set afresh on labelled rows."""

from dataclasses import replace

import numpy as np

from skerry_engine.auditing.rows import LabelledRows, objectives_of, record_of, usable_selection
from skerry_engine.data.classes import Classes
from skerry_engine.data.scores.encoders import Probability, Score, Softmax
from skerry_engine.decisions.tuning import (
    FRONT_ARGUMENTS,
    ScoredRows,
    method_of,
    needs_front,
    tune,
)
from skerry_engine.families.base import Outputs
from skerry_engine.metrics.predictions import Predictions
from skerry_engine.models.calibration import calibrate
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal, quoted
from skerry_schema.selections import Choice, Selection

_LEAST_ROWS = 2  # of each class


def retune(
    predictor: Predictor, rows: LabelledRows, selection: Selection | None = None
) -> Predictor:
    """For the model's own selection, unless another is given. The rows become its search rows."""
    choice, labelling = record_of(predictor)
    classes, warnings = _checked_classes(predictor, rows), list[str]()
    if selection is None:
        selection, warnings = usable_selection(choice.selection, rows)
    start = _starting_costs(predictor, selection)
    predictor, x = _recalibrated(predictor, rows)
    scored = ScoredRows(
        Predictions(rows.targets, predictor.outputs_of(x)),
        rows.columns,
        objectives_of(predictor, selection),
    )
    tuned = tune(scored, classes, selection, predictor.encoder, start)
    report, predictor = tuned.report, replace(predictor, rule=tuned.rule)
    report.explanation = (
        f"Retuned on {len(x):,} fresh rows, which are now its search rows. {report.explanation}"
    )
    report.warnings += [*rows.warnings, *warnings]
    return replace(
        predictor,
        choice=Choice(
            **dict(report),
            family=choice.family,
            member=None,
            ensemble=choice.ensemble,
            parameters=choice.parameters,
            features=predictor.features,
        ),
        labelling=replace(
            tuned.criteria.labelling(labelling.target, labelling.weight), starting_costs=start
        ),
    )


def _checked_classes(predictor: Predictor, rows: LabelledRows) -> Classes:
    if (classes := predictor.classes) is None:
        detail = (
            "This model predicts numbers, so it has no calibration or rule to set. Search again "
            "with the fresh rows."
        )
        raise Refusal("unsupported_combination", detail)
    counts = np.bincount(rows.targets.y, minlength=len(classes))
    if len(scarce := np.flatnonzero(counts < _LEAST_ROWS)):
        detail = (
            f"Too few rows of class {quoted(classes.texts[k] for k in scarce)} (found: "
            f"{quoted(counts[scarce].tolist())}). Retuning needs {_LEAST_ROWS} of each. Add rows."
        )
        raise Refusal("class_too_small", detail, "dataset")
    return classes


def _starting_costs(predictor: Predictor, selection: Selection) -> np.ndarray | None:
    """(n_cells,): those of the point that the front gave, if the method is still that one."""
    choice, labelling = record_of(predictor)
    kept, method = choice.selection, method_of(selection)
    is_same = all(getattr(selection, name) == getattr(kept, name) for name in FRONT_ARGUMENTS)
    if not (needs_front(method) and method == kept.method and is_same):
        return None
    if labelling.starting_costs is not None:  # or each retune would add to the last one's limits
        return labelling.starting_costs
    if predictor.rule is None:
        n_classes = len(predictor.classes or ())
        return np.ones(n_classes * (n_classes - 1))
    return predictor.rule.costs[-1, 0].astype(np.float64)


def _recalibrated(predictor: Predictor, rows: LabelledRows) -> tuple[Predictor, np.ndarray]:
    """The predictor, and the rows as it encodes them: scores are calibrated by their encoder."""
    encoder, y, weights = predictor.encoder, rows.targets.y, rows.targets.terms[:, 0]
    if (scores := encoder.scores) is None:
        models = [_calibrated(model, rows) for model in predictor.models]
        return replace(predictor, models=models), rows.x
    columns = [rows.columns(name, "dataset") for name in encoder.features]
    score_type = scores.score_type if isinstance(scores, Score | Softmax) else "probabilities"
    if isinstance(scores, Score | Probability):
        scores = Score.fit(columns[0], y, scores.positive, score_type, weights)
    else:
        scores = Softmax.fit(columns, y, score_type, weights)
    encoder = replace(encoder, scores=scores)
    return replace(predictor, encoder=encoder), encoder.encode(columns)


def _calibrated(model: Fitted, rows: LabelledRows) -> Fitted:
    outputs = model.raw_outputs(rows.x)
    class_counts = Outputs(outputs).class_counts(rows.targets.y, rows.targets.weights)
    return replace(model, calibration=calibrate(outputs, class_counts))
