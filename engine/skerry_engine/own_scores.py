"""A `scores` model straight from arrays and a selection, with no job to wait for."""

from dataclasses import replace

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import ArrayColumn, ColumnReader
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.grouping import columns_of
from skerry_engine.data.scores.encoders import Numbers
from skerry_engine.data.scores.reading import fit_score_encoder, score_warnings
from skerry_engine.decisions.methods import SOLVED, with_method
from skerry_engine.decisions.rules import CostMatrixRule
from skerry_engine.families.scores import Scores
from skerry_engine.kernels.cells import MOST_IN_A_MATRIX
from skerry_engine.metrics.pairs import cell_rates
from skerry_engine.metrics.predictions import Predictions, Refit, Targets
from skerry_engine.metrics.regression import MeanAbsoluteError, RootMeanSquaredError
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal, quoted
from skerry_schema.limits import Limits
from skerry_schema.selections import Selection
from skerry_schema.specs import JobSpec, ScoreType

_CELLS_AT_ONCE = 4_000_000


def score_columns(scores: np.ndarray, n_classes: int) -> list[ArrayColumn]:
    """Scores (N, Q), or (N, 1) for the second of two classes, under the names that a model has."""
    places = range(n_classes)[-scores.shape[1] :]
    return [ArrayColumn(f"score[{k}]", each) for k, each in zip(places, scores.T, strict=True)]


def tune_scores(
    scores: np.ndarray,
    targets: Targets,
    classes: Classes,
    columns: ColumnReader,
    selection: Selection,
    labelling: Labelling,
    reading: tuple[ScoreType, bool | None],
    refit: Refit | None = None,
) -> Predictor:
    """The model whose search rows have these scores, as `score_columns` takes them.

    `reading` is their type and whether to calibrate them. `refit` holds scores of that type too.
    """
    if len(classes) > (most := Limits().max_score_classes):
        detail = f"There are {len(classes):,} classes, and the most is {most:,}. Merge rare ones."
        raise Refusal("limit_exceeded", detail, "y", {"limit": "max_score_classes", "max": most})
    has_rates = len(classes) <= MOST_IN_A_MATRIX
    if len(absent := np.setdiff1d(np.arange(len(classes)), targets.y)) and has_rates:
        names = quoted(classes.labels[k] for k in absent)
        detail = (
            f"No row to tune on has the class {names}. Add some or, if its rows come before all "
            "those that folds in order of time hold out, give a shuffled `cv`."
        )
        raise Refusal("class_too_small", detail)
    given, selection = score_columns(scores, len(classes)), with_method(selection, "min_cost")
    encoding = fit_score_encoder(given, 1, targets.y, targets.weights, *reading)
    model = Fitted(Scores(len(classes)), {}, np.empty(0), None)
    encoder = Encoder([column.name for column in given], scores=encoding)
    predictor = Predictor(encoder, [model], classes, None, labelling=labelling)

    def probabilities(scores: np.ndarray) -> np.ndarray:
        """A batch of rows at a time, since encoding takes several times their memory."""
        columns, found = score_columns(scores, len(classes)), []
        for rows in np.array_split(np.arange(len(scores)), 1 + scores.size // _CELLS_AT_ONCE):
            found.append(model.predict(encoding.encode([each.take(rows) for each in columns])))
        return np.concatenate(found)

    refit = refit and replace(refit, outputs=probabilities(refit.outputs))
    predictions = Predictions(targets, probabilities(scores), refit=refit)
    if selection.method not in SOLVED and has_rates:
        predictor = _from_front(predictor, predictions, columns, selection)
    if predictor.choice is None or refit:  # a front knows nothing of the shipped fit
        rates = cell_rates(classes.texts) if has_rates else []
        predictor = predictor.tuned(predictions, columns, selection, rates)
    assert predictor.choice is not None
    predictor.choice.warn(score_warnings(encoding, given, targets.y, classes))
    return predictor


def prediction_column(predictions: np.ndarray) -> ArrayColumn:
    """A regression's predictions (N, 1), under the name that a model has."""
    return ArrayColumn("prediction", predictions[:, 0])


def tune_predictions(
    predictions: np.ndarray,
    targets: Targets,
    columns: ColumnReader,
    selection: Selection,
    labelling: Labelling,
) -> Predictor:
    """The same for a regression, whose search rows have these predictions (N, 1)."""
    given, model = prediction_column(predictions), Fitted(Scores(None), {}, np.empty(0), None)
    encoder = Encoder([given.name], scores=Numbers())
    predictor = Predictor(encoder, [model], None, None, labelling=labelling)
    scored = Predictions(targets, model.predict(encoder.encode([given])))
    objectives = [MeanAbsoluteError(), RootMeanSquaredError()]
    return predictor.tuned(scored, columns, with_method(selection, "min_cost"), objectives)


def _from_front(
    predictor: Predictor, predictions: Predictions, columns: ColumnReader, selection: Selection
) -> Predictor:
    """Searches the probabilities' ROC surface as a job would, and chooses from it."""
    # Imported here, since the other methods need neither Arrow nor the search's kernels.
    from skerry_engine.data.table import Table
    from skerry_engine.search.in_process import run_in_process
    from skerry_engine.selection import select
    from skerry_engine.specs.resolve import resolve

    targets = predictions.targets
    bound = {str(k): f"(p {k})" for k in range(predictions.outputs.shape[1])}
    beside = {"target": targets.y, "weight": targets.weights, "group": targets.units}
    names = {field: f"({field})" for field, values in beside.items() if values is not None}
    frame = dict(zip(bound.values(), predictions.outputs.T.astype(np.float64), strict=True))
    frame |= {name: beside[field] for field, name in names.items()}
    for name in columns_of(selection.by):
        levels, codes = columns(name, "by").levels()
        frame[name] = np.array(levels, object)[codes]
    data = {"dataset": "rows", "test_fraction": 0, "split": "random", "independent_rows": True}
    spec = JobSpec.model_validate(
        {
            "data": data | names,
            "family": {"name": "scores", "columns": bound},
        }
    )
    spec, dataset = resolve(spec, {"rows": Table.from_frame(frame)}, Limits())
    dataset = replace(dataset, classes=predictor.classes)
    choice, found = select(run_in_process(spec, dataset), selection)
    assert found and found.labelling and predictor.labelling and predictor.classes
    rule = found.rule
    assert isinstance(rule, CostMatrixRule)
    labelling = replace(
        predictor.labelling,
        grouping=found.labelling.grouping,
        priors=found.labelling.priors,
        starting_costs=rule.costs[-1, 0],
    )
    stated = rule.describe(len(predictor.classes), predictor.encoder.threshold)
    predictor = replace(predictor, rule=rule, labelling=labelling)
    choice = choice.model_copy(update=stated | {"features": predictor.features})
    return replace(predictor, choice=choice)
