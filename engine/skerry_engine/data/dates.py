"""Parses dates as seconds since 1970, and durations and times of day as seconds.

A table keeps them as text. A *layout* says how it is written: `ISO`, `CLOCK`, a way to count time
or a strptime format.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.cells import Cells
from skerry_engine.data.texts import NUMBER, canonical_text
from skerry_engine.data.values import (
    drop_missing_tokens,
    factorize,
    is_text,
    spread_sample,
    to_numbers,
)
from skerry_schema.errors import Refusal
from skerry_schema.notices import Coded

ISO = "iso"
CLOCK = "clock"
SHEET_DAYS = "sheet_days"
# Ways to count time: the count at the start of 1970, and the counts in a day.
COUNTS = {"unix_s": (0, 86_400), "unix_ms": (0, 86_400_000), SHEET_DAYS: (25_569, 1)}
_LIKELY_SECONDS = (6.3e8, 2.6e9)  # 1990 to 2052
# In order of preference. With dots the day always comes first; with slashes it may not.
_LAYOUTS = (
    *(ISO, "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_MINUTES = r":(?P<minute>[0-5]\d)(?::(?P<second>(?:[0-5]\d|60)(?:\.\d+)?))? ?(?P<half>[AaPp][Mm])?$"
_TIME_OF_DAY = re.compile(r"[ T]+(?P<hour>[01]?\d|2[0-3]|24(?=[:0]+$))" + _MINUTES)
# As Python, pandas and spreadsheets write one: `1 day, 2:30:00`, `-1 days +02:30:00`, `26:30`.
_DURATION = re.compile(
    r"(?:(?P<days>-?\d{1,9}) days?,? \+?|(?P<sign>-))?(?P<hour>\d{1,9})" + _MINUTES
)
_TWO_NUMBERS = re.compile(r"\d\D+\d|\d{8}")
_SAMPLE = 300


def parse_values(array: pa.Array, layout: str | None) -> np.ndarray:
    """Seconds or, with no layout, numbers: float64 (n_rows,), NaN where a value does not parse."""
    if layout is None or (layout == CLOCK and not is_text(array)):
        return to_numbers(array)
    if layout in COUNTS:
        return _counted(to_numbers(array), layout)
    values, codes = factorize(array)
    parse = _parse_duration if layout == CLOCK else partial(_parse, layout=layout)
    seconds = [np.nan if value is None else parse(canonical_text(value)) for value in values]
    return np.array(seconds, np.float64)[codes]


def number_layout(array: pa.Array) -> str | None:
    """`CLOCK` if most values are durations or times of day. Otherwise None, for plain numbers."""
    if not is_text(array):
        return None
    sample = drop_missing_tokens(spread_sample(array.drop_null())).drop_null().to_pylist()
    return CLOCK if sum(bool(_DURATION.match(text)) for text in sample) > len(sample) / 2 else None


def numbered_layout(array: pa.Array) -> str | None:
    """The layout of numbers that could all be dates: Unix times, a sheet's days, or 20241231."""
    numbers = to_numbers(array.drop_null())
    low, high = numbers.min(initial=np.inf), numbers.max(initial=0)
    for layout in COUNTS:
        first, last = _counted(np.array([low, high]), layout)
        if _LIKELY_SECONDS[0] <= first <= last <= _LIKELY_SECONDS[1]:
            return layout
    return ISO if 19000101 <= low <= high <= 21001231 else None


def infer_layouts(array: pa.Array) -> list[str]:
    """The date layout that reads most values: none if these are no dates, two if it is unclear."""
    if not is_text(array) and (layout := numbered_layout(array)):
        return [layout]
    distinct = drop_missing_tokens(pc.unique(array)).drop_null()
    picks = np.random.default_rng(0).permutation(len(distinct))[:_SAMPLE]
    texts = [canonical_text(value) for value in distinct.take(picks).to_pylist()]
    probes = [text for text in texts[:8] if _TWO_NUMBERS.search(text[:40])]
    if not any(np.isfinite(_parse_as(text, layout)) for layout in _LAYOUTS for text in probes):
        return []
    readings = {layout: np.array([_parse(text, layout) for text in texts]) for layout in _LAYOUTS}
    counts = {layout: np.isfinite(seconds).sum() for layout, seconds in readings.items()}
    best, *tied = [layout for layout in _LAYOUTS if counts[layout] == max(counts.values())]
    rivals = [one for one in tied if not np.array_equal(readings[one], readings[best], True)]
    return [best, *rivals[:1]]


def only_layout(cells: Cells, field: str) -> str:
    """A column's date layout. Refuses, under the spec's `field`, if there could be two."""
    layouts = infer_layouts(cells.values)
    if len(layouts) > 1:
        raise Refusal("invalid_value", ambiguity_warning(cells), field)
    return layouts[0] if layouts else ISO


def ambiguity_warning(cells: Cells) -> str:
    example = drop_missing_tokens(cells.values).drop_null()[0].as_py()
    return Coded(
        "ambiguous_dates",
        f"Column {cells.name!r} has dates such as {example!r} that could have the "
        "day or the month first. Write them as YYYY-MM-DD.",
        column=cells.name,
    )


def _counted(counts: np.ndarray, layout: str) -> np.ndarray:
    start, in_a_day = COUNTS[layout]
    return (counts - start) * (86_400 / in_a_day)


def _parse(text: str, layout: str) -> float:
    """Seconds since 1970, or NaN. ISO 8601 is understood beside any layout."""
    seconds = _parse_as(text, ISO)
    return _parse_as(text, layout) if seconds != seconds else seconds


def _parse_as(text: str, layout: str) -> float:
    with suppress(ValueError, OverflowError):
        if layout == ISO:
            moment = datetime.fromisoformat(text.removesuffix(" UTC"))
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        day, time = _split_clock(text)
        return datetime.strptime(day, layout).replace(tzinfo=UTC).timestamp() + time
    return np.nan


def _split_clock(text: str) -> tuple[str, float]:
    """The text before a time of day, and that time in seconds. An impossible time is left on."""
    clock = _TIME_OF_DAY.search(text[:40])
    return (text[: clock.start()], _clock_seconds(clock)) if clock else (text, 0)


def _parse_duration(text: str) -> float:
    """Seconds, from a duration, a time of day or a plain number of them."""
    clock = _DURATION.match(text)
    if not clock:
        return float(text) if re.match(NUMBER, text) else np.nan
    return int(clock["days"] or 0) * 86_400 + _clock_seconds(clock) * (-1 if clock["sign"] else 1)


def _clock_seconds(clock: re.Match[str]) -> float:
    hours = int(clock["hour"])
    if clock["half"]:
        hours = hours % 12 + 12 * (clock["half"].lower() == "pm")
    return hours * 3600 + int(clock["minute"]) * 60 + float(clock["second"] or 0)
