"""Encoders of one column: numbers and dates are standardised, and categories one-hot encoded."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.dates import CLOCK, parse_values
from skerry_engine.data.outliers import Bounds, is_round_off, outlier_bounds
from skerry_engine.data.spellings import equal_codes, refuse_ambiguous_floats
from skerry_engine.data.texts import MISSING_TOKENS, canonical_text, code_text
from skerry_engine.data.values import factorize
from skerry_schema.errors import Refusal

MAX_LEVELS = 100
# In standard deviations. Squares and sums of features then stay finite in float32.
FURTHEST = 1e6
# The level of an empty cell. No value is spelt so, as empty text is stored as null.
_EMPTY = ""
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

    @classmethod
    def fit(cls, cells: Cells) -> "CategoryEncoder":
        """Keeps the commonest levels of the search rows."""
        values, codes = factorize(cells.values)
        texts = (value for value in values if isinstance(value, str))
        as_typed = {text for group in equal_codes(texts) for text in group}
        counts = Counter[str]()
        for value, count in zip(values, np.bincount(codes).tolist(), strict=True):
            counts[code_text(value) if value in as_typed else _level(value)] += count
        ranked = sorted(counts, key=lambda key: (-counts[key], key))
        # A level seen once teaches nothing, and standardising would make an outlier of its row.
        levels = sorted([key for key in ranked[:MAX_LEVELS] if counts[key] > 1] or ranked[:1])
        return cls(levels, [counts[level] / len(cells) for level in levels])

    @property
    def width(self) -> int:
        return len(self.levels)

    def encode(self, cells: Cells) -> Iterator[np.ndarray]:
        """Yields an encoded column (n_rows,) for each level."""
        refuse_ambiguous_floats(cells, self.levels)
        values, codes = factorize(cells.values)
        indices = self._level_indices(values)[codes]
        for index, share in enumerate(self.shares):
            yield _standardised(indices == index, share, np.sqrt(share * (1 - share)))

    def is_missing(self, cells: Cells) -> np.ndarray:
        """(n_rows,): true for no value, and for NA and its like unless that is a level."""
        values, codes = factorize(cells.values)
        words, texts = set(self.levels) - {_EMPTY}, map(_level, values)
        missing = [text not in words and _fallback_key(text) == _EMPTY for text in texts]
        return np.array(missing, bool)[codes]

    def unseen(self, cells: Cells) -> np.ndarray:
        """The positions of the values that are neither a level nor missing."""
        values, codes = factorize(cells.values)
        rows = np.flatnonzero((self._level_indices(values) < 0)[codes])
        return rows[~self.is_missing(cells.take(rows))] if len(rows) else rows

    def _level_indices(self, values: list[object]) -> np.ndarray:
        """Each value's index in `levels`, or -1. The closest spelling wins."""
        exact = {level: at for at, level in enumerate(self.levels)}
        commonest_last = np.argsort(self.shares, kind="stable").tolist()
        loose = {_fallback_key(self.levels[at]): at for at in commonest_last}

        def index(value: object) -> int:
            if isinstance(value, str) and (typed := code_text(value)) in exact:
                return exact[typed]
            level = _level(value)
            return exact[level] if level in exact else loose.get(_fallback_key(level), -1)

        return np.array([index(value) for value in values], np.int64)


def _level(value: object) -> str:
    return _EMPTY if value is None else canonical_text(value)


def _fallback_key(level: str) -> str:
    """Matches an unseen spelling to a level. pandas, for one, turns the text NA into a null."""
    return _EMPTY if level.casefold() in MISSING_TOKENS else level.casefold()


def _standardised(values: np.ndarray, mean: float, sd: float) -> np.ndarray:
    if sd == 0:  # constant among the search rows, so nothing was learned about it
        return np.zeros(len(values))
    return np.clip((values - mean) / sd, -FURTHEST, FURTHEST)
