"""Which of a table's rows belong together, by an id or as copies."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from skerry_engine.data import units
from skerry_engine.data.cells import Cells
from skerry_engine.data.distinct import Distinct
from skerry_engine.data.spellings import respelt
from skerry_engine.data.table import Table
from skerry_engine.data.target_copies import target_copies
from skerry_engine.data.values import drop_missing_tokens, is_text, to_numbers


def find_group(
    table: Table, rows: np.ndarray, y: np.ndarray, kinds: Mapping[str, str], stated: Collection[str]
) -> str | None:
    """The column of ids that repeat among these rows, if there is one.

    `kinds` has the columns to look among. Those whose kind the user has `stated` are taken as that.
    """
    columns = {name: table.cells(name).take(rows) for name in kinds}
    ids = [name for name in kinds if kinds[name] == "id"]
    numbers = _as_numbers(columns, kinds)
    # Among copies any column repeats with its target, so one of each is looked at.
    first = units.first_equal(units.row_hashes([y, *numbers.values()])) == np.arange(len(y))
    for name in (name for name in numbers if kinds[name] in ("number", "category")):
        is_quantity = kinds[name] == "number"
        values = to_numbers(columns[name].values) if is_quantity else numbers[name]
        if name not in stated and units.acts_as_id(
            values[first], y[first], is_quantity=is_quantity
        ):
            ids.append(name)
    if y.dtype.kind == "i":  # a code for the class repeats too
        copies = target_copies((columns[name] for name in ids), y)
        ids = [name for name in ids if name not in copies]
    return units.grouping_id({name: id_codes(columns[name]) for name in ids}, y)


def find_units(
    table: Table,
    rows: np.ndarray,
    y: np.ndarray,
    group: str | None,
    kinds: Mapping[str, str],
) -> np.ndarray | None:
    """(n_rows,): each row's unit, by its `group` and by copies in the columns of `kinds`."""
    columns = {name: table.cells(name).take(rows) for name in kinds}
    copies = units.find_copies(list(_as_numbers(columns, kinds).values()), y)
    given = id_codes(table.column(group).take(rows)) if group and table.has(group) else None
    return units.joined(given, copies)


def _as_numbers(columns: Mapping[str, Cells], kinds: Mapping[str, str]) -> dict[str, np.ndarray]:
    """All but the ids, which a copy may have been given afresh. Equal cells get equal numbers."""
    numbers = {}
    for name, cells in columns.items():
        if kinds[name] == "id":
            continue
        if not is_text(cells.values):
            numbers[name] = to_numbers(cells.values)
            continue
        codes = pc.dictionary_encode(
            respelt(cells).values, null_encoding="encode"
        ).indices.to_numpy()
        # A phrase is one of very many that could have been written, as a measurement is.
        is_fine = kinds[name] == "text"
        numbers[name] = np.random.default_rng(0).random(len(codes))[codes] if is_fine else codes
    return numbers


def id_codes(cells: Cells) -> np.ndarray:
    """Each row's group number, (n_rows,). A row with no group is a group of its own."""
    present = drop_missing_tokens(cells.values)
    distinct = Distinct.unchecked(replace(cells, values=present))
    alone = len(distinct.values) + np.arange(len(cells))
    return np.where(present.is_null().to_numpy(zero_copy_only=False), alone, distinct.codes)
