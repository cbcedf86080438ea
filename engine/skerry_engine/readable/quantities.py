"""What each encoded column stands for in the table."""

import calendar
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from skerry_engine.data.cells import Cells
from skerry_engine.data.dates import CLOCK
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features.calendar import CYCLES, DateEncoder
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_engine.data.features.stack import Scales
from skerry_engine.models.fitted import Fitted

_ROUNDING = 2.5e-7  # of an encoded value, which is float32
_SLOTS = {
    "hour": [str(hour) for hour in range(24)],
    "weekday": [calendar.day_name[(3 + day) % 7] for day in range(7)],  # 1970 began on a Thursday
    "month": list(calendar.month_name[1:]),
}


class Cut(NamedTuple):
    """Divides numbers into a lower side and an upper side."""

    value: float
    is_lower: bool  # which side the value itself is on
    missing_is_lower: bool


@dataclass(frozen=True, eq=False)
class Number:
    """A column of numbers, or the seconds from the date `since` to the date `column`."""

    column: str
    encoder: NumberEncoder
    since: str | None = None

    @property
    def is_date(self) -> bool:
        return self.encoder.layout not in (None, CLOCK)

    @property
    def fill(self) -> float:
        """What stands in for a missing value."""
        return self.encoder.median * self.encoder.unit

    @property
    def mean(self) -> float:
        return self.encoder.mean * self.encoder.unit

    @property
    def sd(self) -> float:
        """One step of the encoded column. 0 for a constant, which is encoded as 0."""
        return self.encoder.sd * self.encoder.unit

    def cut(self, threshold: float) -> Cut:
        """The shortest decimal that divides values as this threshold divides their encodings."""
        exact, room = self.mean + threshold * self.sd, _ROUNDING * max(1, abs(threshold)) * self.sd
        rounded = (0.0, *(float(f"{exact:.{digits}e}") for digits in range(17)))
        value = next(each for each in rounded if abs(each - exact) <= room)
        encoded = Scales.of([self.encoder]).standardised(np.array([[value, np.nan]]))
        return Cut(value, *(encoded[0].astype(np.float32) <= threshold).tolist())


@dataclass(frozen=True, eq=False)
class Discrete:
    """A category, a date's place in a cycle, or whether a number is given. One more value than it
    names is for any other."""

    column: str
    names: list[str]
    missing: int  # the place of a missing value
    usual: int  # the place of the value that others are compared with
    category: CategoryEncoder | None = None
    cycle: str | None = None
    number: Number | None = None


Quantity = Number | Discrete


class Input(NamedTuple):
    """An encoded column."""

    quantity: Quantity
    values: np.ndarray  # of a discrete quantity, what each of its values is encoded as


def inputs_of(model: Fitted, encoder: Encoder) -> list[Input]:
    """The columns that the model is given, in its own order."""
    inputs = [
        each
        for column, part in zip(encoder.features, encoder.parts, strict=True)
        for each in _inputs(column, part)
    ]
    return inputs if model.columns is None else [inputs[at] for at in model.columns]


def _inputs(column: str, part: NumberEncoder | CategoryEncoder) -> list[Input]:
    if isinstance(part, CategoryEncoder):
        missing = part.indices(Cells(column, pa.array([None], pa.large_string())))[0]
        usual = int(np.argmax(part.shares))
        category = Discrete(column, part.levels, int(missing) % (part.width + 1), usual, part)
        return [Input(category, values) for values in part.table]
    if not isinstance(part, DateEncoder):
        number = Number(column, part)
        mark = Input(Discrete(column, ["given"], 1, 0, number=number), np.array([0, 1], np.float32))
        return [Input(number, np.empty(0)), mark][: part.width]
    inputs = []
    for name in part.cycles:
        cycle = Discrete(column, _SLOTS[name], len(_SLOTS[name]), 0, cycle=name)
        inputs += [Input(cycle, values) for values in CYCLES[name].table.T.astype(np.float32)]
    spans = (Number(column, span, since) for since, span in part.spans.items())
    return inputs + [Input(span, np.empty(0)) for span in spans]
