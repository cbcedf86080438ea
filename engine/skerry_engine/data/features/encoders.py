"""Encoders of one column: numbers and dates are standardised, and categories one-hot encoded."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.dates import CLOCK, parse_values
from skerry_engine.data.distinct import Distinct
from skerry_engine.data.features.stack import FURTHEST, Scales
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
    # Whether a second encoded column follows, which is 1 where the number is missing and else 0.
    marks_missing: bool = False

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
        return 1 + self.marks_missing

    @property
    def bounds(self) -> Bounds:
        return Bounds(self.floor, self.ceiling)

    @cached_property
    def scales(self) -> Scales:
        return Scales.of([self])

    def is_missing(self, cells: Cells) -> np.ndarray:
        return np.isnan(parse_values(cells.values, self.layout))

    def refuse_new_words(self, cells: Cells, values: np.ndarray) -> None:
        """`values` (n_rows,) are the cells as they were parsed."""
        if not len(positions := cells.unparsed(values)):
            return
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

    @cached_property
    def table(self) -> np.ndarray:
        """Float32 (width, width + 1): the encoded columns of each level, and last of any other."""
        shares = np.reshape(self.shares, (self.width, 1))
        sds = np.sqrt(shares * (1 - shares))  # 0 for a constant, about which nothing was learned
        standard = (np.eye(self.width, self.width + 1) - shares) / np.where(sds == 0, 1, sds)
        return np.where(sds == 0, 0, standard.clip(-FURTHEST, FURTHEST)).astype(np.float32)

    def indices(self, cells: Cells) -> np.ndarray:
        """(n_rows,): each value's index in `levels`, or -1."""
        refuse_ambiguous_floats(cells, self.levels)
        return cells.look_up(self._index)

    def is_missing(self, cells: Cells) -> np.ndarray:
        """(n_rows,): true for no value, and for NA and its like unless that is a level."""
        values, codes = factorize(cells.values)
        words, texts = set(self.levels) - {_EMPTY}, map(_level, values)
        missing = [text not in words and _is_no_value(text) for text in texts]
        return np.array(missing, bool)[codes]

    def unseen(self, cells: Cells) -> np.ndarray:
        """The positions of the values that are neither a level nor missing."""
        rows = np.flatnonzero(cells.look_up(self._index) < 0)
        return rows[~self.is_missing(cells.take(rows))] if len(rows) else rows

    def _index(self, value: object) -> int:
        """The closest spelling wins."""
        exact = self._by_level
        if isinstance(value, str) and (value in exact or code_text(value) in exact):
            return exact[value if value in exact else code_text(value)]
        level = _level(value)
        if level in exact:
            return exact[level]
        return self._by_loose_key.get(self._loose_key(level), -1)

    @cached_property
    def _by_level(self) -> dict[str, int]:
        return {level: at for at, level in enumerate(self.levels)}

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
