"""What carries over from a date to later rows: its place in the day, the week and the year, and
its distance from the row's other dates."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.dates import parse_values
from skerry_engine.data.features.encoders import NumberEncoder

FURTHEST_SLOT = 2**40
_NEAREST_DATES = 3  # that each date is measured from, so that many dates don't make many more spans
_SAME_AS_TIME = 0.9  # a span that follows the rows' time this closely is the raw date again


class Cycle(NamedTuple):
    """A period cut into equal slots, each with its encoded columns. A last row is for no date."""

    seconds: int  # of one slot
    table: np.ndarray  # (n_slots + 1, width)

    def slots(self, seconds: np.ndarray) -> np.ndarray:
        """(n_rows,): each time's row of `table`."""
        counted = np.nan_to_num(seconds / self.seconds).clip(-FURTHEST_SLOT, FURTHEST_SLOT)
        slots = np.floor(counted).astype(np.int64) % (len(self.table) - 1)
        return np.where(np.isnan(seconds), -1, slots)


def _cycle(seconds: int, columns: np.ndarray) -> Cycle:
    """Scaled so that all its columns together weigh as much as one standardised number."""
    centred = columns - columns.mean(axis=0)
    table = centred / np.sqrt(centred.var(axis=0).sum())
    return Cycle(seconds, np.vstack([table, np.zeros(table.shape[1])]))


def _dial(n_slots: int) -> np.ndarray:
    """(n_slots, 3): a ramp for trees to cut, and a circle for models that measure distance."""
    turn = np.arange(n_slots) / n_slots
    return np.column_stack([2 * turn, np.sin(2 * np.pi * turn), np.cos(2 * np.pi * turn)])


# Model files name these, so a name's table must never change.
CYCLES = {
    "hour": _cycle(3_600, _dial(24)),
    "weekday": _cycle(86_400, np.eye(7)),
    "month": _cycle(31_556_952 // 12, _dial(12)),
}


@dataclass(frozen=True)
class DateEncoder(NumberEncoder):
    """Reads a column of dates as its base does, and encodes their cycles and spans instead."""

    cycles: list[str] = field(default_factory=list)
    spans: dict[str, NumberEncoder] = field(default_factory=dict)  # by the column measured from

    @property
    def width(self) -> int:
        return sum(CYCLES[name].table.shape[1] for name in self.cycles) + len(self.spans)

    def seconds(self, cells: Cells) -> np.ndarray:
        """(n_rows,): since 1970, and NaN where there is no date."""
        seconds = parse_values(cells.values, self.layout)
        self.refuse_new_words(cells, seconds)
        return seconds

    def derive(self, own: np.ndarray, others: Mapping[str, np.ndarray]) -> Iterator[np.ndarray]:
        """Yields the encoded columns (n_rows,), from its own `seconds` and other columns'."""
        for cycle in map(CYCLES.__getitem__, self.cycles):
            yield from cycle.table[cycle.slots(own)].T
        for name, span in self.spans.items():
            yield from span.scales.standardised((own - others[name])[np.newaxis])


def fit_dates(
    raw: Mapping[str, NumberEncoder],
    seconds: Mapping[str, np.ndarray],
    order_by: str | None,
    *,
    with_spans: bool,
) -> dict[str, DateEncoder]:
    """Encoders for the date columns that have anything to carry over.

    `raw` reads each column, and `seconds` (n_rows,) are its search rows. A cycle is used if those
    go through it twice.
    """
    names = sorted((name for name in raw if raw[name].sd), key=lambda n: np.nanmedian(seconds[n]))
    encoders, time = {}, seconds.get(order_by or "")
    for at, name in enumerate(names):
        own = raw[name].bounds.clip(seconds[name][np.isfinite(seconds[name])])
        cycles = [
            key
            for key, cycle in CYCLES.items()
            if np.ptp(own) >= 2 * cycle.seconds * (len(cycle.table) - 1)
            and np.ptp(cycle.slots(own))
        ]
        spans = {}
        for earlier in names[:at][-_NEAREST_DATES:] if with_spans else ():
            span = seconds[name] - seconds[earlier]
            encoder = NumberEncoder.fit(span, None, [])
            if encoder.sd and not (time is not None and _follows(span, time)):
                spans[earlier] = encoder
        encoders[name] = DateEncoder(**asdict(raw[name]), cycles=cycles, spans=spans)
    measured_from = {name for encoder in encoders.values() for name in encoder.spans}
    return {name: each for name, each in encoders.items() if each.width or name in measured_from}


def _follows(span: np.ndarray, time: np.ndarray) -> bool:
    known = np.isfinite(span + time)
    if known.sum() < 2 or not (np.ptp(time[known]) and np.ptp(span[known])):
        return False
    return bool(abs(np.corrcoef(span[known], time[known])[0, 1]) > _SAME_AS_TIME)
