"""Encoders of one column: numbers and dates are standardised, and categories one-hot encoded."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.dates import CLOCK, parse_values
from skerry_engine.data.distinct import Distinct
from skerry_engine.data.outliers import Bounds, is_round_off, outlier_bounds
from skerry_engine.data.spellings import refuse_ambiguous_floats
from skerry_engine.data.texts import (
    MISSING_TOKENS,
    Spellings,
    canonical_text,
    code_text,
    loose_text,
)
from skerry_engine.data.values import factorize
from skerry_schema.errors import Refusal

MAX_LEVELS = 100
# In standard deviations. Squares and sums of features then stay finite in float32.
FURTHEST = 1e6
# The level of an empty cell. No value is spelt so, as empty text is stored as null.
_EMPTY = ""
_LOOSE: dict[Spellings | None, Callable[[str], str]] = {
    "merge": loose_text,
    "keep": str,
    None: str.casefold,
}
_WANTED = {None: "a number, as 1234.5", CLOCK: "a time, as 13:45:00"}


@dataclass(frozen=True)
class NumberEncoder:
    """Clips, imputes and standardises a column of numbers, dates or times."""

    # How text is parsed: None for numbers, or else one of the layouts in `dates`.
    layout: str | None
    # Words that the job's tables have in place of a value. Any other word is refused.
    missing_words: list[str]
    # Values are divided by this power of two, so that 1e300 can be squared. The next five
    # fields are in that unit.
    unit: float
    low: float
    median: float
    high: float
    mean: float
    sd: float
    # Values are clipped to these before anything else, in the column's own unit.
    floor: float | None = None
    ceiling: float | None = None

    @classmethod
    def fit(
        cls, values: np.ndarray, layout: str | None, missing_words: list[str]
    ) -> "NumberEncoder":
        """Fits on the search rows' parsed `values` (n_rows,), which are NaN where missing."""
        bounds = outlier_bounds(values)
        values = bounds.clip(values)
        finite = values[np.isfinite(values)]
        if not len(finite):
            finite = np.zeros(1)
        unit = float(np.ldexp(0.5, np.frexp(np.abs(finite).max())[1]))
        low, median, high = np.quantile(finite / unit, [0, 0.5, 1]).tolist()
        filled = np.nan_to_num(values / unit, nan=median, neginf=low, posinf=high)
        sd = float(filled.std()) if low < high and not is_round_off(finite) else 0.0
        return cls(
            layout, missing_words, unit, low, median, high, float(filled.mean()), sd, *bounds
        )

    @property
    def width(self) -> int:
        return 1

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.floor, self.ceiling)

    def encode(self, cells: Cells) -> Iterator[np.ndarray]:
        """Yields the one encoded column, (n_rows,)."""
        values = parse_values(cells.values, self.layout)
        self._refuse_new_words(cells, values)
        with np.errstate(over="ignore"):
            scaled = self.bounds.clip(values) / self.unit
            filled = np.nan_to_num(scaled, nan=self.median, neginf=self.low, posinf=self.high)
            standard = _standardised(filled, self.mean, self.sd)
        yield standard

    def is_missing(self, cells: Cells) -> np.ndarray:
        return np.isnan(parse_values(cells.values, self.layout))

    def _refuse_new_words(self, cells: Cells, values: np.ndarray) -> None:
        positions = cells.unparsed(values)
        words, codes = factorize(cells.values.take(positions))
        known = set(self.missing_words)
        is_new = np.array([canonical_text(word) not in known for word in words], bool)
        if is_new.any():
            wanted = _WANTED.get(self.layout, "a date, as 2024-12-31")
            detail = f"{cells.cite(positions[is_new[codes]][0])}. Give {wanted}, or leave it empty."
            raise Refusal("invalid_value", detail)


@dataclass(frozen=True)
class CategoryEncoder:
    """One standardised indicator column for each level. A rare or unseen level sets none."""

    levels: list[str]
    # The share of the search rows that has each level.
    shares: list[float]
    # How a value that is not spelt as any level is matched. None, as stored by 0.1.0 and 0.2.0,
    # ignores only its letter case.
    spellings: Spellings | None = None
    # The other spellings that the search rows had.
    aliases: list[str] = field(default_factory=list)

    @classmethod
    def fit(cls, cells: Cells) -> "CategoryEncoder":
        """Keeps the commonest levels of the search rows."""
        distinct = Distinct.of(cells)
        counts = dict(zip(distinct.keys, np.bincount(distinct.codes).tolist(), strict=True))
        ranked = sorted(counts, key=lambda key: (-counts[key], key))
        # A level seen once teaches nothing, and standardising would make an outlier of its row.
        levels = sorted([key for key in ranked[:MAX_LEVELS] if counts[key] > 1] or ranked[:1])
        shares = [counts[level] / len(cells) for level in levels]
        return cls(levels, shares, cells.spellings or "merge", distinct.aliases)

    @property
    def width(self) -> int:
        return len(self.levels)

    def encode(self, cells: Cells) -> Iterator[np.ndarray]:
        """Yields an encoded column (n_rows,) for each level."""
        refuse_ambiguous_floats(cells, self.levels)
        indices = self._level_indices(cells)
        for index, share in enumerate(self.shares):
            yield _standardised(indices == index, share, np.sqrt(share * (1 - share)))

    def is_missing(self, cells: Cells) -> np.ndarray:
        """(n_rows,): true for no value, and for NA and its like unless that is a level."""
        values, codes = factorize(cells.values)
        words, texts = set(self.levels) - {_EMPTY}, map(_level, values)
        missing = [text not in words and _is_no_value(text) for text in texts]
        return np.array(missing, bool)[codes]

    def unseen(self, cells: Cells) -> np.ndarray:
        """The positions of the values that are neither a level nor missing."""
        rows = np.flatnonzero(self._level_indices(cells) < 0)
        return rows[~self.is_missing(cells.take(rows))] if len(rows) else rows

    def _level_indices(self, cells: Cells) -> np.ndarray:
        """(n_rows,): each value's index in `levels`, or -1. The closest spelling wins."""
        exact = {level: at for at, level in enumerate(self.levels)}

        def index(value: object) -> int:
            typed = [value, code_text(value)] if isinstance(value, str) else []
            for text in (*typed, level := _level(value)):
                if text in exact:
                    return exact[text]
            return self._by_loose_key.get(self._loose_key(level), -1)

        return cells.look_up(index)

    @cached_property
    def _by_loose_key(self) -> dict[str, int]:
        commonest_last = np.argsort(self.shares, kind="stable").tolist()
        return {self._loose_key(self.levels[at]): at for at in commonest_last}

    def _loose_key(self, level: str) -> str:
        """Matches an unseen spelling to a level. pandas, for one, turns the text NA into a null."""
        return _EMPTY if _is_no_value(level) else _LOOSE[self.spellings](level)


def _level(value: object) -> str:
    return _EMPTY if value is None else canonical_text(value)


def _is_no_value(level: str) -> bool:
    return level == _EMPTY or level.casefold() in MISSING_TOKENS


def _standardised(values: np.ndarray, mean: float, sd: float) -> np.ndarray:
    if sd == 0:  # constant among the search rows, so nothing was learned about it
        return np.zeros(len(values))
    return np.clip((values - mean) / sd, -FURTHEST, FURTHEST)
