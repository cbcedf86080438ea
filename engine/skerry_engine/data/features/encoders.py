"""Columns of any kind as standardised numbers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from skerry_engine.data import dates
from skerry_engine.data.cells import Cells
from skerry_engine.data.values import MISSING_TOKENS, canonical_text, factorize, to_numbers
from skerry_schema.errors import Refusal

MAX_LEVELS = 100
# In standard deviations. Squares and sums of features then stay finite in float32.
_FURTHEST = 1e6
# The level of an empty cell. No value has this key, as empty text is stored as null.
_EMPTY = ""


def parse_values(cells: Cells, layout: str | None) -> np.ndarray:
    """Numbers or, given a layout, dates. NaN where there is none."""
    return dates.to_seconds(cells.values, layout) if layout else to_numbers(cells.values)


@dataclass(frozen=True)
class NumberEncoder:
    """A number or a date: one encoded column."""

    width: ClassVar[int] = 1

    layout: str | None
    # Words that the job's tables have in place of a value. Any other word is refused.
    missing_words: list[str]
    # Values are divided by this power of two first, so that 1e300 can be squared.
    unit: float
    low: float
    median: float
    high: float
    mean: float
    sd: float

    @classmethod
    def fit(cls, cells: Cells, layout: str | None, unparsed: list[str]) -> "NumberEncoder":
        values = parse_values(cells, layout)
        finite = values[np.isfinite(values)]
        if not len(finite):
            finite = np.zeros(1)
        unit = float(np.ldexp(0.5, np.frexp(np.abs(finite).max())[1]))
        low, median, high = np.quantile(finite / unit, [0, 0.5, 1]).tolist()
        filled = np.nan_to_num(values / unit, nan=median, neginf=low, posinf=high)
        sd = float(filled.std()) if low < high else 0.0
        return cls(layout, unparsed, unit, low, median, high, float(filled.mean()), sd)

    def encode(self, cells: Cells) -> Iterator[np.ndarray]:
        values = parse_values(cells, self.layout)
        self._refuse_new_words(cells, values)
        with np.errstate(over="ignore"):
            scaled = values / self.unit
            filled = np.nan_to_num(scaled, nan=self.median, neginf=self.low, posinf=self.high)
            standard = _standardised(filled, self.mean, self.sd)
        yield standard

    def _refuse_new_words(self, cells: Cells, values: np.ndarray) -> None:
        positions = cells.unparsed(values)
        words, codes = factorize(cells.values.take(positions))
        known = set(self.missing_words)
        new = positions[
            np.array([canonical_text(word) not in known for word in words], bool)[codes]
        ]
        if len(new):
            wanted = "a date, as 2024-12-31" if self.layout else "a number, as 1234.5"
            detail = f"{cells.cite(new[0])}. Give {wanted}, or leave it empty."
            raise Refusal("invalid_value", detail)


@dataclass(frozen=True)
class CategoryEncoder:
    """One encoded column a level. A rare or unseen level sets none of them."""

    levels: list[str]
    shares: list[float]

    @classmethod
    def fit(cls, cells: Cells) -> "CategoryEncoder":
        keys, codes = _keys(cells)
        counts = Counter[str]()
        for key, count in zip(keys, np.bincount(codes).tolist(), strict=True):
            counts[key] += count
        ranked = sorted(counts, key=lambda key: (-counts[key], key))
        # A level seen once teaches nothing, and standardising would make an outlier of its row.
        levels = sorted([key for key in ranked[:MAX_LEVELS] if counts[key] > 1] or ranked[:1])
        return cls(levels, [counts[level] / len(cells) for level in levels])

    @property
    def width(self) -> int:
        return len(self.levels)

    def encode(self, cells: Cells) -> Iterator[np.ndarray]:
        keys, codes = _keys(cells)
        places = self._level_indices(keys)[codes]
        for place, share in enumerate(self.shares):
            yield _standardised(places == place, share, np.sqrt(share * (1 - share)))

    def _level_indices(self, keys: Sequence[str]) -> np.ndarray:
        exact = {key: at for at, key in enumerate(self.levels)}
        commonest_last = np.argsort(self.shares, kind="stable").tolist()
        loose = {_fallback_key(self.levels[at]): at for at in commonest_last}
        return np.array(
            [exact.get(key, loose.get(_fallback_key(key), -1)) for key in keys], np.int64
        )


def _keys(cells: Cells) -> tuple[list[str], np.ndarray]:
    values, codes = factorize(cells.values)
    return [_EMPTY if value is None else canonical_text(value) for value in values], codes


def _fallback_key(key: str) -> str:
    """For a level not seen as it is spelt: pandas, for one, turns the text NA into a null."""
    folded = key.casefold()
    return _EMPTY if folded in MISSING_TOKENS else folded


def _standardised(values: np.ndarray, mean: float, sd: float) -> np.ndarray:
    if sd == 0:  # constant among the search rows, so nothing was learned about it
        return np.zeros(len(values))
    return np.clip((values - mean) / sd, -_FURTHEST, _FURTHEST)
