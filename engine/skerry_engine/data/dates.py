"""Dates, which a table keeps as text, read as seconds since 1970."""

import re
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.values import canonical_text, factorize

ISO = "iso"
# In order of preference. With dots the day always comes first; with slashes it may not.
_LAYOUTS = (
    *(ISO, "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%Y-%m", "%d.%m.%Y", "%d.%m.%y"),
    *("%d/%m/%Y", "%m/%d/%Y", "%d/%m/%y", "%m/%d/%y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"),
)
_CLOCK = re.compile(r"[ T]+(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([AaPp][Mm])?$")
_TWO_NUMBERS = re.compile(r"\d\D+\d|\d{8}")
_SAMPLE = 300


def to_seconds(array: pa.Array, layout: str) -> np.ndarray:
    """NaN where a value is no date. ISO 8601 is understood beside any layout."""
    values, codes = factorize(array)
    seconds = [
        np.nan if value is None else _parse(canonical_text(value), layout) for value in values
    ]
    return np.array(seconds, np.float64)[codes]


def infer_layouts(array: pa.Array) -> list[str]:
    """The layout that reads most values: none if these are no dates, two if it is ambiguous."""
    distinct = pc.unique(array.drop_null())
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


def ambiguity_warning(name: str, array: pa.Array) -> str:
    return (
        f"Column {name!r} has dates such as {array.drop_null()[0].as_py()!r} that could have the "
        "day or the month first. Write them as YYYY-MM-DD."
    )


def _parse(text: str, layout: str) -> float:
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
    clock = _CLOCK.search(text[:40])
    if not clock:
        return text, 0
    hour, minute, second, half = clock.groups()
    hours = int(hour) % 12 + 12 * (half.lower() == "pm") if half else int(hour)
    return text[: clock.start()], hours * 3600 + int(minute) * 60 + float(second or 0)
