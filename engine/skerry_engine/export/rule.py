"""A decision rule as a graph, with the amounts and the groups that it reads."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from skerry_engine.data.cells import Cells
from skerry_engine.data.columns import LARGEST_MAGNITUDE
from skerry_engine.data.dates import parse_values
from skerry_engine.data.grouping import Grouping
from skerry_engine.data.values import to_stored_type
from skerry_engine.decisions.rules import Rule
from skerry_engine.export.graph import Tensor
from skerry_engine.export.text import ANY_NUMBER, look_up


def decisions(
    rule: Rule | None,
    probabilities: Tensor,
    n_classes: int,
    columns: Mapping[str, Tensor],
    layouts: Mapping[str, str | None],
) -> Tensor:
    """(n_rows,): indices into the classes and actions, or a regression's numbers.

    `layouts` says, for the features that are numbers or dates, how the table wrote them.
    """
    if rule is None:
        return probabilities.argmax(1)
    groups = None
    if rule.grouping:
        place = probabilities.graph.constant(0, np.int64)
        for part in rule.grouping.parts:
            codes = _groups(part, columns[part.column], layouts.get(part.column))
            place = place * (len(part) + 1) + codes
        groups = probabilities.graph.constant(rule.grouping.table.ravel()).take(place)
    amounts = [_amounts(name, columns[name]) for name in rule.amounts]
    return rule.to_onnx(probabilities, n_classes, amounts, groups)


def _amounts(name: str, column: Tensor) -> Tensor:
    """As `magnitudes`."""
    numbers, wanted = _numbers(name, column), f"a number from 0 to {LARGEST_MAGNITUDE:g}"
    column.graph.require(numbers.is_within(0, LARGEST_MAGNITUDE), f"{name} must be {wanted}")
    return numbers


def _groups(grouping: Grouping, column: Tensor, layout: str | None) -> Tensor:
    """As `Grouping.codes`, from a table of the codes that it gives for sample values."""
    graph, unseen = column.graph, len(grouping)

    def codes(values: pa.Array) -> np.ndarray:
        return grouping.codes(Cells(grouping.column, to_stored_type(values)))

    if grouping.cuts is not None:
        numbers, cuts = _numbers(grouping.column, column), grouping.cuts
        above = (numbers.expand_dims(1) >= cuts).astype(np.int64).sum(1)
        by_band = codes(pa.array([-np.inf, *cuts, None], pa.float64()))
        return graph.constant(by_band).take(above.replace(numbers.is_nan(), -1))
    if column.dtype == object:
        return look_up(column, [*grouping.keys, *grouping.aliases], grouping.codes)
    values = parse_values(pa.array(grouping.keys, pa.large_string()), layout)
    no_value = next(iter(np.flatnonzero(np.isnan(values))), unseen)
    if "" in grouping.keys:  # and not a word for it, such as NA
        no_value = grouping.keys.index("")
    # A value matches no key or some, and ArgMax takes the first. The last column is for no match.
    matches = column.expand_dims(1).equals([*values, np.nan]).astype(np.float32)
    found = (matches + np.append(np.zeros(unseen), 0.5)).argmax(1)
    return found.replace(column.is_nan(), no_value)


def _numbers(name: str, column: Tensor) -> Tensor:
    """A column as doubles. It comes as text if the fit reads it as a category."""
    if column.dtype != object:
        return column
    graph, is_number = column.graph, column.matches(ANY_NUMBER)
    kinds = look_up(column.replace(is_number, ""), [], _kinds_of_word)
    graph.require(kinds >= 0, f"{name} must be a number")
    words = graph.constant([0, 1, np.nan]).take(kinds)
    return words.replace(is_number, column.replace(~is_number, "0").astype(np.float64))


def _kinds_of_word(cells: Cells) -> np.ndarray:
    """0 for false, 1 for true, 2 for no value and -1 for any other word."""
    numbers = cells.numbers()
    kinds = np.nan_to_num(numbers, nan=2).astype(np.int64)
    kinds[cells.unparsed(numbers)] = -1
    return kinds
