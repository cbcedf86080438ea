"""Labelled rows, read as a kept model reads them."""

from dataclasses import dataclass, field

import numpy as np

from skerry_engine.data.grouping import column_of
from skerry_engine.data.source import ColumnReader
from skerry_engine.data.splits import labelled_rows
from skerry_engine.data.table import Table
from skerry_engine.data.target import Target
from skerry_engine.decisions.criteria import Criteria
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics import Metric
from skerry_engine.metrics.complexity import KnownComplexity
from skerry_engine.metrics.groups import GAP_SUFFIX
from skerry_engine.metrics.naming import DecisionNames, MetricName
from skerry_engine.metrics.pairs import cell_rates, pair_aucs
from skerry_engine.metrics.predictions import Targets
from skerry_engine.models.labelling import Labelling
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal
from skerry_schema.selections import Choice, Selection


@dataclass(frozen=True)
class LabelledRows:
    """The truth about N rows, the model's encoded inputs (N, width), and their other columns."""

    targets: Targets
    x: np.ndarray
    columns: ColumnReader
    warnings: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, predictor: Predictor, table: Table, target: str | None = None) -> "LabelledRows":
        """The rows that have a label, in the column `target` or else in the one of training."""
        labelling, classes, warnings = record_of(predictor)[1], predictor.classes, list[str]()
        truth = Target(target or labelling.target, classes)
        subset = labelled_rows(table, truth, labelling.weight, warnings)
        layout = CellLayout(len(classes)) if classes else None
        targets = Targets(subset.y, layout, weights=subset.scaled_weights)
        x = predictor.encoder.encode(subset.columns(predictor.encoder.features), clip=True)
        return cls(targets, x, subset.column, warnings + predictor.encoder.warnings(table))


def record_of(predictor: Predictor) -> tuple[Choice, Labelling]:
    """What the model says of its own choice, which a file of format version 1 does not."""
    if predictor.choice is None or predictor.labelling is None:
        detail = (
            "This model file is from Skerry 0.1.0, which did not write the target's name, the "
            "limits or the figures into it. Use the model's id on the server that holds it, or "
            "choose the point again and download that."
        )
        raise Refusal("unsupported_combination", detail)
    return predictor.choice, predictor.labelling


def kept_criteria(predictor: Predictor, rows: LabelledRows) -> tuple[Criteria, list[str]]:
    """The model's own criteria on these rows, with its own groups and priors; and warnings."""
    choice, labelling = record_of(predictor)
    selection, warnings = usable_selection(choice.selection, rows)
    objectives = objectives_of(predictor, selection)
    criteria = Criteria(
        selection, predictor.classes, rows.targets, rows.columns, objectives, labelling
    )
    return criteria, warnings


def usable_selection(selection: Selection, rows: LabelledRows) -> tuple[Selection, list[str]]:
    """Groups that are only reported on need not be recorded in use, so their column may lack."""
    named = [*selection.limits, *filter(None, [selection.aim])]
    is_needed = (
        selection.rule_by_group
        or any(limit.each_group or limit.max_gap is not None for limit in selection.limits)
        or any(_is_gap(figure.objective or "") for figure in named)
    )
    if selection.by is None or is_needed:
        return selection, []
    try:
        rows.columns(column := column_of(selection.by), "by")
    except Refusal:
        warning = f"The rows have no column {column!r}, so there are no figures by group."
        return selection.model_copy(update={"by": None}), [warning]
    return selection, []


def objectives_of(predictor: Predictor, selection: Selection) -> list[Metric]:
    """The objectives of the model's job, from their names. Gaps are left out without groups."""
    estimates, classes = record_of(predictor)[0].estimates["search"].objectives, predictor.classes
    of_pairs = [*cell_rates(classes.texts), *pair_aucs(classes.texts)] if classes else []
    by_name = {metric.full_name: metric for metric in of_pairs}

    def metric(name: str) -> Metric:
        plain, colon, text = name.partition(":")
        parsed = MetricName.parse(plain)
        assert parsed is not None
        if parsed.metric.task is None:
            return KnownComplexity(name, estimates[name].value or 0)
        given = None if not colon else text if parsed.metric.argument == "class" else float(text)
        bound = parsed.bind(given, None, DecisionNames(classes) if classes else None, "objectives")
        bound.full_name = name
        return bound

    names = [name for name in estimates if selection.by is not None or not _is_gap(name)]
    return [by_name.get(name) or metric(name) for name in names]


def _is_gap(name: str) -> bool:
    return name.partition(":")[0].endswith(GAP_SUFFIX)
