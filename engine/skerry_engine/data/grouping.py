"""Dividing rows into groups by columns, such as sex or bands of age."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from skerry_engine.data.columns import Column, ColumnReader
from skerry_engine.data.distinct import Distinct
from skerry_engine.data.texts import Spellings, canonical_text, loose_text
from skerry_schema.base import text_of
from skerry_schema.errors import Refusal, quoted
from skerry_schema.specs import Bands

MAX_GROUPS = 30
MISSING = "(missing)"

By = str | Bands | list[str | Bands]


@dataclass(frozen=True)
class Grouping:
    """The groups that some rows fell into. Rows with no value are a group of their own."""

    column: str
    cuts: list[float] | None  # a value at a cut belongs to the band above it
    names: list[str]  # for people
    keys: list[str]  # for matching: a band's name, or a value's canonical text
    is_numeric: bool
    spellings: Spellings = "keep"  # as 0.2.0 stored them
    aliases: Sequence[str] = ()  # the other spellings that `fit` saw

    @classmethod
    def fit(cls, by: str | Bands, cells: Column, field: str) -> "Grouping":
        cuts = None if isinstance(by, str) else by.cuts
        distinct = Distinct.of(cells) if cuts is None else _bands(cells, cuts, field)
        values, found = distinct.values, np.unique(distinct.codes).tolist()
        if not 2 <= len(found) <= MAX_GROUPS:
            detail = f"Column {cells.name!r} puts every row in one group. Group by another."
            if len(found) > MAX_GROUPS:
                detail = (
                    f"Column {cells.name!r} makes {len(found):,} groups, and the most is "
                    f'{MAX_GROUPS}. Cut a number into bands, as {{"column": "age", "cuts": '
                    "[25, 60]}, or merge small groups."
                )
            raise Refusal("invalid_request", detail, field)
        if cuts is None:
            found.sort(key=lambda at: (values[at] is None, values[at]))
        names = [MISSING if values[at] is None else text_of(values[at]) for at in found]
        keys, is_numeric = [distinct.keys[at] for at in found], bool(cuts) or not cells.is_text
        spellings = cells.spellings or "merge"
        return cls(cells.name, cuts, names, keys, is_numeric, spellings, distinct.aliases)

    def __len__(self) -> int:
        return len(self.names)

    def codes(self, cells: Column, field: str | None = None) -> np.ndarray:
        """(n_rows,): each row's group, and `len(self)` for a group that `fit` did not see."""
        places = {key: place for place, key in enumerate(self.keys)}
        if self.cuts is not None:
            bands = _bands(cells, self.cuts, field)
            return np.array([places.get(key, len(self)) for key in bands.keys])[bands.codes]
        loose = {loose_text(k): at for k, at in places.items()} if self.spellings == "merge" else {}

        def place(value: object) -> int:
            text = "" if value is None else text_of(value)
            found = places.get(text, places.get(canonical_text(text)))
            return loose.get(loose_text(text), -1) if found is None else found

        codes = cells.look_up(place)
        return np.where(codes < 0, len(self), codes)


@dataclass(frozen=True)
class Groups:
    """The combinations of one or more groupings that some rows fell into."""

    parts: list[Grouping]
    combinations: list[list[int]]  # for each group, its place in each of the parts

    @classmethod
    def fit(cls, by: By, columns: ColumnReader, field: str) -> "Groups":
        named = by if isinstance(by, list) else [by]
        parts = [Grouping.fit(each, columns(column_of(each), field), field) for each in named]
        codes = [part.codes(columns(part.column, field), field) for part in parts]
        found = np.unique(np.column_stack(codes), axis=0)
        if len(found) > MAX_GROUPS:
            detail = (
                f"These columns make {len(found):,} combinations, and the most is {MAX_GROUPS}. "
                "Use fewer columns, or merge small groups."
            )
            raise Refusal("invalid_request", detail, field)
        return cls(parts, found.tolist())

    def __len__(self) -> int:
        return len(self.combinations)

    @property
    def columns(self) -> list[str]:
        return [part.column for part in self.parts]

    @property
    def names(self) -> list[str]:
        return [
            ", ".join(part.names[at] for part, at in zip(self.parts, each, strict=True))
            for each in self.combinations
        ]

    @property
    def table(self) -> np.ndarray:
        """Each combination's group, with an axis for each part; `len(self)` if it was not seen."""
        table = np.full([len(part) + 1 for part in self.parts], len(self))
        table[tuple(np.transpose(self.combinations))] = np.arange(len(self))
        return table

    def codes(self, columns: ColumnReader, field: str | None = None) -> np.ndarray:
        """(n_rows,): each row's group, and `len(self)` for one that `fit` did not see."""
        codes = (part.codes(columns(part.column, field or ""), field) for part in self.parts)
        return self.table[tuple(codes)]

    def values_in(self, columns: ColumnReader, rows: np.ndarray) -> str:
        """The first few values that these rows have, for a message."""
        levels = (columns(name, "by").take(rows[:1000]).levels() for name in self.columns)
        found = zip(*([values[at] for at in codes] for values, codes in levels), strict=True)
        return quoted((each if len(each) > 1 else each[0] for each in dict.fromkeys(found)), most=5)


def columns_of(by: By | None) -> list[str]:
    return [column_of(each) for each in (by if isinstance(by, list) else [by]) if each is not None]


def column_of(by: str | Bands) -> str:
    return by if isinstance(by, str) else by.column


def band_names(cuts: list[float]) -> list[str]:
    inner = [f"{low:.12g} to under {high:.12g}" for low, high in pairwise(cuts)]
    return [f"under {cuts[0]:.12g}", *inner, f"{cuts[-1]:.12g} and over"]


def _bands(cells: Column, cuts: list[float], field: str | None) -> Distinct:
    numbers = cells.numbers()
    if len(words := cells.unparsed(numbers)):
        detail = f"{cells.cite(words[0])}. Only a column of numbers can be cut into bands."
        raise Refusal("invalid_value", detail, field)
    bands = np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(cuts, numbers, "right"))
    return Distinct([*band_names(cuts), None], bands, [])
