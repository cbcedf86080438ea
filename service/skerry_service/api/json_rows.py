"""The `rows` of a JSON request, read into columns.

As a list of dicts they would take twenty times the memory of their text.
"""

import json
import re
from array import array
from collections.abc import Sequence
from typing import Any

from skerry_engine.data.table import Table, distinct_names
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_service.config.enforcement import require_shape

_SPACE = r"[ \t\r\n]*"
_OPENING = re.compile(rf'"rows"{_SPACE}:{_SPACE}\[{_SPACE}')
_COMMA = re.compile(rf"{_SPACE}(,{_SPACE})?")
_DECODER = json.JSONDecoder()


class JsonRows:
    """Keeps each column's values with the numbers of the rows that have one."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._places: dict[str, array[int]] = {}
        self._texts: dict[str, str] = {}  # so that a level is held once, however many rows have it
        self.values: dict[str, list[Any]] = {}
        self.count = 0

    def cut_from(self, text: str) -> str:
        """Take in the rows of a request, and give the request with `[]` in their place."""
        opening = _OPENING.search(text)
        if opening is None or text.startswith("]", opening.end()):
            return text
        at, has_more = opening.end(), True
        while has_more:
            row, at = _DECODER.raw_decode(text, at)
            self.add(row)
            comma = _COMMA.match(text, at)
            assert comma
            at, has_more = comma.end(), bool(comma[1])
        if not text.startswith("]", at):
            raise json.JSONDecodeError("Expecting ',' delimiter", text, at)
        return text[: opening.end()] + text[at:]

    def add(self, row: object) -> None:
        if not isinstance(row, dict):
            field = f"rows.{self.count}"
            raise Refusal("invalid_request", f"{field}: Give a row as {{column: value}}.", field)
        if not row.keys() <= self.values.keys():
            self._add_columns([name for name in row if name not in self.values])
        for name, value in row.items():
            is_text = type(value) is str
            self.values[name].append(self._texts.setdefault(value, value) if is_text else value)
            self._places[name].append(self.count)
        self.count += 1

    def table(self, wanted: Sequence[str]) -> Table:
        """The rows, without the columns that can't stand for any of `wanted`."""
        if not self.count:
            return Table.from_records([])
        require_shape(self._limits, self.count, len(self.values))
        names = wanted if self.values.keys() >= set(wanted) else self._alike(wanted)
        return Table.from_columns((name, self._column(name)) for name in names)

    def _alike(self, wanted: Sequence[str]) -> list[str]:
        """The names that are among `wanted` but for their spacing or their letter case."""
        Table.from_records([dict.fromkeys(self.values)]).matching(wanted)  # or it refuses
        tidy, folded = distinct_names(self.values), set(map(str.casefold, wanted))
        return [
            name for name, own in zip(self.values, tidy, strict=True) if own.casefold() in folded
        ]

    def _add_columns(self, names: list[str]) -> None:
        require_shape(self._limits, self.count + 1, len(self.values) + len(names))
        for name in names:
            self.values[name], self._places[name] = [], array("I")

    def _column(self, name: str) -> list[Any]:
        values = self.values[name]
        if len(values) == self.count:
            return values
        column = [None] * self.count
        for place, value in zip(self._places[name], values, strict=True):
            column[place] = value
        return column
