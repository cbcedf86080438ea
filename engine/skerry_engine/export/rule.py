"""A decision rule as a graph, with the amounts and the groups that it reads."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from skerry_engine.data.cells import Cells
from skerry_engine.data.dates import parse_values
from skerry_engine.data.grouping import Grouping
from skerry_engine.data.values import to_numbers, to_stored_type
from skerry_engine.decisions.rules import Rule
from skerry_engine.export.features import spellings
from skerry_engine.export.graph import Tensor


def decisions(
    rule: Rule | None,
    probabilities: Tensor,
    n_classes: int,
    columns: Mapping[str, Tensor],
    layouts: Mapping[str, str | None],
) -> Tensor:
    """(n_rows,): indices into the classes and actions.

    `layouts` says, for the features that are numbers or dates, how the table wrote them.
    """
    if rule is None:
        return probabilities.apply("ArgMax", axis=1, keepdims=0, dtype=np.int64)
    groups = None
    if rule.grouping:
        place = probabilities.graph.constant(0, np.int64)
        for part in rule.grouping.parts:
            codes = _groups(part, columns[part.column], layouts.get(part.column))
            place = place * (len(part) + 1) + codes
        groups = probabilities.graph.constant(rule.grouping.table.ravel()).take(place)
    amounts = [_numbers(columns[name]) for name in rule.amounts]
    return rule.to_onnx(probabilities, n_classes, amounts, groups)


def _groups(grouping: Grouping, column: Tensor, layout: str | None) -> Tensor:
    """As `Grouping.codes`, from a table of the codes that it gives for sample values."""
    graph, unseen = column.graph, len(grouping)

    def codes(values: pa.Array) -> np.ndarray:
        return grouping.codes(Cells(grouping.column, to_stored_type(values)))

    if grouping.cuts is not None:
        numbers, cuts = _numbers(column), grouping.cuts
        above = (numbers.expand_dims(1) < cuts).apply("Not").astype(np.int64).sum(1)
        by_band = codes(pa.array([-np.inf, *cuts, None], pa.float64()))
        return graph.constant(by_band).take(above.replace(numbers.is_nan(), -1))
    if column.dtype == object:
        known = spellings(grouping.keys)
        return graph.constant([*codes(known), unseen]).take(
            graph.index_in(column, known.to_pylist())
        )
    values = parse_values(pa.array(grouping.keys, pa.large_string()), layout)
    no_value = next(iter(np.flatnonzero(np.isnan(values))), unseen)
    if "" in grouping.keys:  # and not a word for it, such as NA
        no_value = grouping.keys.index("")
    # A value matches no key or some, and ArgMax takes the first. The last column is for no match.
    matches = column.expand_dims(1).equals([*values, np.nan]).astype(np.float32)
    found = (matches + np.append(np.zeros(unseen), 0.5)).apply(
        "ArgMax", axis=1, keepdims=0, dtype=np.int64
    )
    return found.replace(column.is_nan(), no_value)


def _numbers(column: Tensor) -> Tensor:
    """A column as doubles. It comes as text if the fit reads it as a category."""
    if column.dtype != object:
        return column
    graph, words = column.graph, spellings(["0", "1"])  # those that Cast might not read
    positions = graph.index_in(column, words.to_pylist())
    is_word = positions > -1
    parsed = column.replace(is_word, "0").astype(np.float64)
    return parsed.replace(is_word, graph.constant(to_numbers(words)).take(positions))
