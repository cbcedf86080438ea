"""From a grid of text, as a CSV file or a sheet has it, to named columns."""

import re
from collections import Counter
from itertools import pairwise, takewhile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.cells import shortened
from skerry_engine.data.texts import MISSING_TOKENS
from skerry_engine.data.values import to_stored_type
from skerry_schema.notices import Coded
from skerry_service.tables.upload import Columns, Upload, unreadable

# Titles, the header, and enough rows below it to tell them apart.
HEAD_ROWS = 200

_NUMBER = re.compile(r"[-+−($€£ ]*[.,]?\d[\d.,．，' \u00a0\u202f]*([eE][-+]?\d+)?[-−)%$€£ ]*")
_TOTAL = re.compile(r"((grand )?totals?|sum):?", re.IGNORECASE)

Row = tuple[str | None, ...]


def columns_of(grid: list[pa.ChunkedArray], upload: Upload) -> Columns:
    """Finds the header and the rows. Null in `grid` is a field that a line lacks. Empties it."""
    if not grid:
        return []
    fields = sum(np.asarray(column.is_valid()).astype(np.int32) for column in grid)
    for at, column in enumerate(grid):
        grid[at] = to_stored_type(column.combine_chunks())
    filled = np.array([np.asarray(column.is_valid()) for column in grid])
    rows = np.flatnonzero(filled.any(axis=0))
    if not len(rows):
        return []
    lines = _Lines(grid, np.asarray(fields), filled)
    header, rows = _split_header(lines, rows, upload)
    rows = _without_notes(lines, rows, header, upload)
    names = _names(lines, header, rows, upload)
    return _take(grid, names, rows, filled, upload)


class _Lines:
    def __init__(self, grid: list[pa.Array], fields: np.ndarray, filled: np.ndarray) -> None:
        self.grid, self.filled = grid, filled
        # For each line: its number of fields, of values, and of fields up to its last value.
        self.fields, self.counts = fields, filled.sum(axis=0)
        self.reach = len(grid) - filled[::-1].argmax(axis=0)

    def read(self, rows: np.ndarray) -> list[Row]:
        return list(zip(*(column.take(rows).to_pylist() for column in self.grid), strict=True))

    def shown(self, row: int) -> str:
        values = (column[row].as_py() or "" for column in self.grid[: self.reach[row]])
        return repr(shortened(", ".join(values)))


def _split_header(lines: _Lines, rows: np.ndarray, upload: Upload) -> tuple[int | None, np.ndarray]:
    """The line with the names, if there is one, and the lines below it."""
    if upload.options.header is not None:  # the lines above it are skipped already
        return (rows[0], rows[1:]) if upload.options.header else (None, rows)
    head = lines.read(rows[:HEAD_ROWS])
    titles = _count_titles(lines, rows[:HEAD_ROWS], head)
    if titles:
        detail = (
            f"Skipped {titles} line(s) above the table, starting with {lines.shown(rows[0])}. "
            "If that is wrong, set `header` to the line with the column names."
        )
        upload.warnings.append(Coded("titles_skipped", detail, lines=titles))
    rows = rows[titles:]
    is_data = _is_data(head[titles], head[titles + 1 :])
    if is_data is None:
        detail = (
            f"The first row, {lines.shown(rows[0])}, is taken as the column names, though some "
            "are numbers. If it is data, set `header` to 0."
        )
        upload.warnings.append(Coded("header_assumed", detail))
    elif is_data:
        detail = (
            f"The first row, {lines.shown(rows[0])}, looks like data, so the columns are named "
            "column_1, column_2, … If it holds their names, set `header` to its line."
        )
        upload.warnings.append(Coded("no_header", detail))
        return None, rows
    return rows[0], rows[1:]


def _count_titles(lines: _Lines, rows: np.ndarray, head: list[Row]) -> int:
    """Counts the titles: lines that fill few columns, or fewer than a line of words below."""
    counts = lines.counts[rows]
    usual = np.quantile(counts, 0.75, method="higher")
    is_wordy = [not any(map(_is_number, row)) for row in head]
    for at, row in enumerate(head[:-1]):
        is_index_header = row[0] is None and counts[at] == usual - 1
        is_sparse = counts[at] <= usual / 2 and not is_index_header
        is_outdone = (
            counts[at] < counts[at + 1] and is_wordy[at + 1] and not all(is_wordy[at + 2 :])
        )
        if not is_sparse and not is_outdone:
            return at
    return len(head) - 1


def _is_number(value: str | None) -> bool:
    return value is not None and len(value) < 60 and bool(_NUMBER.fullmatch(value))


def _is_data(first: Row, below: list[Row]) -> bool | None:
    """Whether the first row is data. None if its numbers could be names, as of classes."""
    numbers, recurs = [], []
    for at, value in enumerate(first):
        column = Counter(row[at] for row in below if row[at] is not None)
        if value is None or value.lower() in MISSING_TOKENS or not column:
            continue
        if sum(count for text, count in column.items() if _is_number(text)) > column.total() / 2:
            numbers.append(value)
        elif len(column) <= column.total() / 2:
            recurs.append(value in column)
    if not numbers or not all(map(_is_number, numbers)):
        return False
    if not all(number.isdecimal() for number in numbers):
        return True
    counts_up = len(numbers) > 1 and all(int(a) + 1 == int(b) for a, b in pairwise(numbers))
    return (any(recurs) if recurs else not counts_up) or None


def _without_notes(
    lines: _Lines, rows: np.ndarray, header: int | None, upload: Upload
) -> np.ndarray:
    """Drops units and notes at either end of the table, and the header where it is repeated."""
    if header is None or lines.counts[header] < 2:
        return rows
    is_note = np.ones(len(rows), bool)
    for column in lines.grid:
        if (name := column[header]).is_valid and is_note.any():
            is_note &= np.asarray(pc.equal(column, name).fill_null(False))[rows]
    head = zip(*lines.read(rows[:30]), strict=True)
    numeric = [sum(map(_is_number, one)) > sum(map(bool, one)) / 2 for one in head]
    for edge in (np.arange(len(rows) - 1), np.arange(len(rows) - 1, 0, -1)):
        notes = takewhile(lambda at: _is_note(lines, rows, at, header, numeric), edge[:HEAD_ROWS])
        is_note[list(notes)] = True
    if is_note.any():
        detail = (
            f"Skipped {is_note.sum():,} line(s) of units, totals, notes or repeated names, "
            f"starting with {lines.shown(rows[is_note][0])}."
        )
        upload.warnings.append(Coded("notes_skipped", detail, lines=is_note.sum()))
    return rows[~is_note]


def _is_note(lines: _Lines, rows: np.ndarray, at: int, header: int, numeric: list[bool]) -> bool:
    """Whether a line has words for numbers and no word that recurs, or is a footnote or Total."""
    row, first = rows[at], int(lines.filled[:, header].argmax())
    values = lines.read(rows[at : at + 1])[0]
    words = {k: text for k, text in enumerate(values) if text and not _is_number(text)}
    new = {k for k, text in words.items() if pc.equal(lines.grid[k], text).true_count == 1}
    tokens = {k for k, text in words.items() if text.lower() in MISSING_TOKENS}
    n_misplaced = sum(numeric[k] for k, text in words.items() if k not in tokens or text in "-–—")
    if new | tokens == words.keys() and n_misplaced > lines.counts[row] - len(words):
        return True
    is_alone = lines.counts[row] == 1 and (lines.counts[header] > 2 or lines.fields[row] == 1)
    return at > 0 and first in new and (is_alone or bool(_TOTAL.fullmatch(words[first])))


def _names(lines: _Lines, header: int | None, rows: np.ndarray, upload: Upload) -> list[str]:
    if not len(rows):
        return []
    if header is None:
        width = int(np.bincount(lines.fields[rows]).argmax())
        _check_even(lines, rows, int(min(width, lines.reach[rows].max())), width)
        return [f"column_{at + 1}" for at in range(width)]
    names = [name or "" for name in lines.read(np.array([header]))[0][: lines.fields[header]]]
    is_one_short = np.median(lines.reach[rows]) == len(names) + 1
    if is_one_short and len(names) > 1:  # as R writes a table with row names
        detail = (
            "The header has one name fewer than the rows have fields, so the first column is "
            "taken to have none, and is called 'unnamed_1'. If another lacks it, add its name."
        )
        upload.warnings.append(Coded("short_header", detail))
        names.insert(0, "")
    _check_even(lines, rows, max(at + 1 for at, name in enumerate(names) if name), len(names))
    return names


def _check_even(lines: _Lines, rows: np.ndarray, least: int, most: int) -> None:
    """A field too few or too many shifts the others, and nobody can say which."""
    uneven = np.flatnonzero((lines.fields[rows] < least) | (lines.reach[rows] > most))
    if len(uneven):
        row = rows[uneven[0]]
        raise unreadable(
            f"Row {uneven[0] + 1:,}, {lines.shown(row)}, has {lines.fields[row]} field(s) where "
            f"the table has {least} column(s). Correct that row, quoting any value that holds the "
            "separator, or set `delimiter` and `header`."
        )


def _take(
    grid: list[pa.Array], names: list[str], rows: np.ndarray, filled: np.ndarray, upload: Upload
) -> Columns:
    """Columns with neither a name nor a value are margins, and are left off."""
    kept = [at for at, name in enumerate(names) if name or filled[at, rows].any()]
    upload.check_shape(len(rows), len(kept))
    for at in kept:
        is_block = rows[-1] - rows[0] + 1 == len(rows)
        grid[at] = grid[at][rows[0] : rows[-1] + 1] if is_block else grid[at].take(rows)
    columns = [(names[at], grid[at]) for at in kept]
    grid.clear()
    return columns
