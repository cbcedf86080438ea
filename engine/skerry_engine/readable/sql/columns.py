"""Reads a table's columns in SQL as the server reads them."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pyarrow as pa

from skerry_engine.data.cells import Cells
from skerry_engine.data.dates import CLOCK, COUNTS
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features.calendar import CYCLES
from skerry_engine.data.features.encoders import NumberEncoder
from skerry_engine.data.grouping import Grouping, Groups
from skerry_engine.data.texts import MISSING_TOKENS, TRUTHS
from skerry_engine.data.values import to_stored_type
from skerry_engine.readable.quantities import Discrete, Number
from skerry_engine.readable.sql.query import Query, case, double, literal, name

Matcher = Callable[[Cells], np.ndarray]  # gives an integer for each cell

_DAYS_BEFORE_1970 = 719_469  # from the last day of February in the year 0
_DATE_FIELDS = (1, 4), (5, 2), (7, 2), (10, 2), (13, 2), (16, 2)  # in `20241231 13:45:00`


class Spelt:
    """A column as text, with the spellings that the server's own matcher gives each place."""

    def __init__(self, column: str, spellings: Iterable[str], matcher: Matcher) -> None:
        def ask(texts: Sequence[str]) -> list[int]:
            return matcher(Cells("", to_stored_type(pa.array(texts, pa.large_string())))).tolist()

        known = {"", *MISSING_TOKENS, *TRUTHS, *spellings}
        known |= {f"{text}.0" for text in known if text.removeprefix("-").isdecimal()}
        texts = sorted(known)
        (self.other,), places = ask(["?" * (3 + max(map(len, texts)))]), ask(texts)
        self.text, spell = f"TRIM(COALESCE(CAST({name(column)} AS TEXT), ''))", literal
        if ask([text.lower() for text in texts]) == places == ask([t.upper() for t in texts]):
            self.text, spell = f"LOWER({self.text})", _lower
        elif any(map(str.isalpha, "".join(texts))):
            texts += sorted(
                {f(t) for t in known for f in (str.upper, str.title, str.lower)} - known
            )
            places = ask(texts)
        self.literals: dict[int, dict[str, None]] = {}
        for text, place in zip(texts, places, strict=True):
            if place != self.other:
                self.literals.setdefault(place, {})[spell(text)] = None

    def among(self, places: Iterable[int], *, negated: bool = False) -> str:
        """That the value is at one of these places, of which none is that of any other value."""
        listed = ", ".join(text for place in places for text in self.literals.get(place, ()))
        return f"{self.text} {'NOT ' * negated}IN ({listed})" if listed else literal(negated)

    def pick(self, values: Sequence[str]) -> str:
        """`values[place]`."""
        other = values[self.other]
        body = "".join(
            f" WHEN {text} THEN {values[place]}"
            for place, texts in self.literals.items()
            for text in texts
            if values[place] != other
        )
        return f"CASE {self.text}{body} ELSE {other} END" if body else other


def _lower(value: object) -> str:
    """Databases differ on the case of other letters, so each is left to apply its own idea."""
    return literal(str(value).lower()) if str(value).isascii() else f"LOWER({literal(value)})"


class Columns:
    """The quantities of one encoder, as expressions that are NULL for a missing value."""

    def __init__(self, encoder: Encoder, query: Query) -> None:
        self.query, self._spelt = query, dict[Discrete, Spelt]()
        parts = zip(encoder.features, encoder.parts, strict=False)
        layouts = {n: p.layout for n, p in parts if isinstance(p, NumberEncoder) and p.layout}
        self._seconds = _seconds(query, layouts)

    def number(self, quantity: Number) -> str:
        if quantity.since is not None:
            return double(f"{self._seconds[quantity.column]} - {self._seconds[quantity.since]}")
        return double(self._seconds.get(quantity.column) or name(quantity.column))

    def among(self, quantity: Discrete, marked: np.ndarray) -> str:
        """That the quantity has one of the marked values."""
        if quantity.number:
            return f"{self.number(quantity.number)} IS {'' if marked[-1] else 'NOT '}NULL"
        if quantity.cycle:
            return f"{self._slot(quantity)} IN ({', '.join(map(str, np.flatnonzero(marked)))})"
        named = np.flatnonzero(marked[:-1] != marked[-1]).tolist()
        return self._category(quantity).among(named, negated=bool(marked[-1]))

    def pick(self, quantity: Discrete, values: Sequence[str]) -> str:
        """The one of these that belongs to the quantity's value."""
        if quantity.number:
            return case([(f"{self.number(quantity.number)} IS NULL", values[1])], values[0])
        if quantity.cycle:
            return self.query.pick(self._slot(quantity), values)
        return self._category(quantity).pick(values)

    def _category(self, quantity: Discrete) -> Spelt:
        if quantity not in self._spelt:
            part = quantity.category
            assert part is not None
            spellings = [*part.levels, *part.aliases]
            self._spelt[quantity] = Spelt(quantity.column, spellings, part.indices)
        return self._spelt[quantity]

    def _slot(self, quantity: Discrete) -> str:
        step, n_slots = CYCLES[quantity.cycle or ""].seconds, len(quantity.names)
        period = step * n_slots
        into = f"({self._seconds[quantity.column]} % {period} + {period}) % {period}"
        return f"COALESCE({_divided(into, step)}, {n_slots})"


def group_of(groups: Groups) -> str:
    """As `Groups.codes`."""
    place = "0"
    for part in groups.parts:
        place = f"({place}) * {len(part) + 1} + {_group(part)}" if place != "0" else _group(part)
    places = np.ravel_multi_index(np.transpose(groups.combinations), groups.table.shape)
    body = "".join(f" WHEN {at} THEN {group}" for group, at in enumerate(places))
    return f"CASE {place}{body} ELSE {len(groups)} END"


def _group(part: Grouping) -> str:
    if part.cuts is None:
        spelt = Spelt(part.column, [*part.keys, *part.aliases], part.codes)
        return spelt.pick(list(map(str, range(len(part) + 1))))
    samples = pa.array([-np.inf, *part.cuts, None], pa.float64())
    *bands, last, missing = map(str, part.codes(Cells(part.column, samples)))
    value = double(name(part.column))
    below = [f"{value} < {literal(float(cut))}" for cut in part.cuts]
    return case([(f"{value} IS NULL", missing), *zip(below, bands, strict=True)], last)


def _divided(whole: str, divisor: int) -> str:
    """Rounded down, for a whole number that is not negative. DuckDB's `/` keeps the fraction."""
    return f"(({whole}) - ({whole}) % {divisor}) / {divisor}"


def _seconds(query: Query, layouts: dict[str, str]) -> dict[str, str]:
    """Names for the whole seconds in columns of dates or times.

    The databases share no function of dates, but each writes its own dates as ISO 8601 text.
    """
    texts = {c: f"NULLIF(CAST({name(c)} AS TEXT), '')" for c in layouts if layouts[c] not in COUNTS}
    dated = [column for column in texts if layouts[column] != CLOCK]
    fields = query.let(
        f"CAST('0' || SUBSTR(REPLACE({texts[column]}, '-', ''), {start}, {length}) AS BIGINT)"
        for column in dated
        for start, length in _DATE_FIELDS
    )
    seconds = {}
    for column, layout in layouts.items():
        if layout in COUNTS:
            start, in_a_day = COUNTS[layout]
            counted = f"({double(name(column))} - {start}) * {literal(86_400 / in_a_day)}"
            seconds[column] = f"FLOOR({counted})"
        elif layout == CLOCK:
            text = texts[column]
            is_plain = f"{text} NOT LIKE '%-%' AND {text} NOT LIKE '% %'"
            query.require(f"({text} IS NULL OR ({text} LIKE '%_:__' AND {is_plain}))")
            seconds[column] = _of_clock(text)
        else:
            text, at = texts[column], len(_DATE_FIELDS) * dated.index(column)
            is_digits = f"LENGTH({text}) = 8 AND LTRIM({text}, '0123456789') = ''"
            query.require(f"({text} IS NULL OR {text} LIKE '____-__-__%' OR ({is_digits}))")
            seconds[column] = _of_date(*fields[at : at + len(_DATE_FIELDS)])
    named = query.let(f"CAST({each} AS BIGINT)" for each in seconds.values())
    return dict(zip(seconds, named, strict=True))


def _of_clock(text: str) -> str:
    """From `13:45:00`, or `13:45`."""
    full = case([(f"{text} LIKE '%:%:%'", text)], f"{text} || ':00'")
    pieces = (
        ("1", f"LENGTH({full}) - 6"),
        (f"LENGTH({full}) - 4", "2"),
        (f"LENGTH({full}) - 1", "2"),
    )
    hour, minute, second = (f"CAST(SUBSTR({full}, {at}, {n}) AS BIGINT)" for at, n in pieces)
    return f"3600 * {hour} + 60 * {minute} + {second}"


def _of_date(year: str, month: str, day: str, hour: str, minute: str, second: str) -> str:
    """Years are counted from March, so that a leap day comes last."""
    years = f"{year} - {case([(f'{month} < 3', '1')], '0')}"
    leap_days = f"{_divided(years, 4)} - {_divided(years, 100)} + {_divided(years, 400)}"
    in_year = f"{_divided(f'153 * (({month} + 9) % 12) + 2', 5)} + {day}"
    days = f"365 * ({years}) + {leap_days} + {in_year} - {_DAYS_BEFORE_1970}"
    return f"86400 * ({days}) + 3600 * {hour} + 60 * {minute} + {second}"
