"""A table of fresh rows, read as a kept model reads it."""

from dataclasses import replace

import numpy as np

from skerry_engine.auditing.rows import LabelledRows, as_evidence, record_of
from skerry_engine.data.belonging import find_group, find_units
from skerry_engine.data.splits import Subset, weighted
from skerry_engine.data.table import Table
from skerry_engine.data.target import Target
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.metrics.predictions import Targets
from skerry_engine.models.predictor import Predictor
from skerry_schema.errors import Refusal


def read_rows(predictor: Predictor, table: Table, target: str | None = None) -> LabelledRows:
    """The rows to judge it on. Labels are in the column `target`, or else in that of training."""
    labelling, classes, encoder = record_of(predictor)[1], predictor.classes, predictor.encoder
    labels, warnings = table.column(target or labelling.target), list[str]()
    labelled, found = Target(labels.name, classes).read(labels)
    y = np.zeros(table.n_rows, found.dtype)
    y[labelled] = found
    given = Subset(table, None, np.arange(table.n_rows), y, None)
    if labelling.weight is not None:
        given = weighted(given, labelling.weight, warnings)
    if not (has_label := np.isin(given.rows, labelled)).any():
        raise Refusal("empty_table", f"No row has a {labels.name!r}. Fill that column in.")
    rows, truth, group = given.rows[has_label], given.y[has_label], labelling.group
    kinds = {c.name: c.kind for c in table.columns if c.name not in (labels.name, labelling.weight)}
    if labelling.independent_rows:
        kinds = {}
    elif not (group and table.has(group)):
        group = find_group(table, rows, truth, kinds, encoder.features)
    units = None
    if (of_labelled := find_units(table, rows, truth, group, kinds)) is not None:
        units = of_labelled.max() + 1 + np.arange(len(given))
        units[has_label] = of_labelled
    layout = CellLayout(len(classes)) if classes else None
    targets = Targets(given.y, layout, weights=given.scaled_weights, units=units)
    targets = replace(targets, in_order=labelling.in_order, has_negatives=labelling.has_negatives)
    x = encoder.encode(given.columns(encoder.features), clip=True)
    warnings += encoder.warnings(table)
    everything = LabelledRows(
        targets, x, given.column, warnings, encoder.hashes(x, given.y, given.column)
    )
    return as_evidence(predictor, everything, has_label)
