"""A `scores` model straight from a table and a selection, with no job to wait for."""

from dataclasses import replace

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.scores.fitting import fit_scores
from skerry_engine.data.splits import Subset, labelled_rows
from skerry_engine.data.table import Table
from skerry_engine.data.target import Target
from skerry_engine.decisions.tuning import ScoredRows, method_of, needs_front, tune
from skerry_engine.families.scores import Scores
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.pairs import cell_rates
from skerry_engine.metrics.predictions import Predictions, Targets
from skerry_engine.models import calibration
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal, quoted
from skerry_schema.limits import Limits
from skerry_schema.selections import Choice, Selection
from skerry_schema.specs import JobSpec


def tune_scores(spec: JobSpec, table: Table, classes: Classes, selection: Selection) -> Predictor:
    """The table's target holds indices into `classes`, and all its rows are search rows."""
    if len(classes) > (most := Limits().max_classes):
        raise Refusal("limit_exceeded", f"There are {len(classes):,} classes; the most is {most}.")
    indices = Target(spec.data.target, Classes(range(len(classes))))
    rows, warnings = labelled_rows(table, indices, spec.data.weight, []), list[str]()
    if len(absent := np.setdiff1d(np.arange(len(classes)), rows.y)):
        names = quoted(classes.labels[k] for k in absent)
        raise Refusal("class_too_small", f"No row to tune on has the class {names}. Add some.")
    encoder = fit_scores(spec, classes, {"search": rows}, warnings)
    if needs_front(method_of(selection)):
        predictor = _from_front(spec, table, classes, selection)
    else:
        predictor = _solved(spec, rows, encoder, classes, selection)
    assert predictor.choice is not None
    predictor.choice.warnings += warnings
    return predictor


def _solved(
    spec: JobSpec, rows: Subset, encoder: Encoder, classes: Classes, selection: Selection
) -> Predictor:
    model = Fitted(Scores(len(classes)), {}, calibration.NONE, None)
    outputs = model.predict(encoder.encode(rows.columns(encoder.features)))
    targets = Targets(rows.y, CellLayout(len(classes)), weights=rows.scaled_weights)
    scored = ScoredRows(Predictions(targets, outputs), rows.column, cell_rates(classes.texts))
    tuned = tune(scored, classes, selection, encoder)
    predictor = Predictor(encoder, [model], classes, tuned.rule)
    choice = Choice(
        **dict(tuned.report),
        family=Scores.name,
        member=None,
        ensemble=None,
        parameters={},
        features=predictor.features,
    )
    labelling = tuned.criteria.labelling(spec.data.target, spec.data.weight)
    return replace(predictor, choice=choice, labelling=labelling)


def _from_front(spec: JobSpec, table: Table, classes: Classes, selection: Selection) -> Predictor:
    """Searches the scores' ROC surface as a job would."""
    # Imported here, since the other methods need none of the search's kernels.
    from skerry_engine.search.in_process import run_in_process
    from skerry_engine.selection import select
    from skerry_engine.specs.resolve import resolve

    spec = spec.model_copy(deep=True)
    columns = spec.family.columns or {}
    spec.family.columns = {str(classes.index(label)): name for label, name in columns.items()}
    spec.data.test_fraction, spec.data.kinds = 0, {spec.data.target: "category"}
    spec.search.max_rows = table.n_rows
    spec, dataset = resolve(spec, {spec.data.dataset: table}, Limits())
    _, predictor = select(run_in_process(spec, replace(dataset, classes=classes)), selection)
    assert predictor is not None
    return predictor
