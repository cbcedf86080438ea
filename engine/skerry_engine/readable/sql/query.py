"""Builds an SQL expression in steps. Users' text enters it only through `name` and `literal`."""

import math
from collections.abc import Iterable, Sequence

from skerry_schema.errors import Refusal

_TERMS = 50  # in one pair of brackets, since SQLite limits how deep an expression is
_MOST_VALUES = 1_600  # PostgreSQL's columns
_MOST_ROUNDED = 500  # products, each of which then takes a value of its own
_ZERO = "0e0"
_LOWEST_EXPONENT = -600  # PostgreSQL refuses a result that underflows


def name(column: str) -> str:
    return _quoted(column, '"')


def literal(value: object) -> str:
    """A float gets an exponent, without which DuckDB would take it for a decimal."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int):
        return str(value)
    if not isinstance(value, float):
        return _quoted(str(value), "'")
    text = repr(float(value) if math.isfinite(value) else math.copysign(1e308, value))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        detail = f"SQL cannot hold the NUL character in {text!r}. Use the Skerry model file."
        raise Refusal("unsupported_combination", detail, "format")
    return mark + text.replace(mark, 2 * mark) + mark


def double(expression: str) -> str:
    return f"CAST({expression} AS DOUBLE PRECISION)"


def case(whens: Iterable[tuple[str, str]], otherwise: str, *, lines: bool = False) -> str:
    """The value beside the first condition that is true."""
    gap = "\n  " if lines else " "
    body = "".join(f"{gap}WHEN {condition} THEN {value}" for condition, value in whens)
    return f"CASE{body}{gap}ELSE {otherwise}{gap[0]}END" if body else otherwise


def exp(value: str) -> str:
    """Of a named value that is not far above 0."""
    return f"EXP({at_least(value, _LOWEST_EXPONENT)})"


def at_least(value: str, floor: float) -> str:
    return case([(f"{value} < {literal(floor)}", literal(floor))], value)


class Query:
    """Named values, each step of which may use those before it and the table's `columns`.

    `has_ties` says that decisions often cost exactly the same, as they do for rounded scores.
    """

    def __init__(self, columns: Sequence[str], *, has_ties: bool = False) -> None:
        self._prefix, self._has_ties = "_v", has_ties
        while any(column.lower().startswith(self._prefix) for column in columns):
            self._prefix += "v"
        self._steps: list[list[tuple[str, str]]] = []
        self._required: list[str] = []

    def let(self, expressions: Iterable[str]) -> list[str]:
        """Names for values that are used more than once, so that each is worked out once."""
        first = sum(map(len, self._steps))
        step = [(f"{self._prefix}{n}", each) for n, each in enumerate(expressions, first)]
        self._steps += [step] * bool(step)
        if first + len(step) > _MOST_VALUES:
            detail = (
                f"In SQL this model takes more than {_MOST_VALUES:,} values for a row, which is "
                "past what databases allow. Use ONNX, or the Skerry model file."
            )
            raise Refusal("limit_exceeded", detail, "format")
        return [alias for alias, _ in step]

    def require(self, condition: str) -> None:
        """A row for which this is not true gives NULL, where the server would refuse it."""
        self._required.append(condition)

    def expression(self, result: str) -> str:
        if self._required:
            result = f"CASE WHEN {self.all_of(self._required)} THEN {result} END"
        if not self._steps:
            return result
        steps, source = [], ""
        for number, step in enumerate(self._steps):
            values = ["*"] * bool(source) + [f"{each} AS {alias}" for alias, each in step]
            selected, table = ",\n  ".join(values), f"{self._prefix}_step{number}"
            # The offset keeps a planner from writing each value out again wherever it is used.
            steps.append(f"{table} AS (SELECT {selected}{source} LIMIT 1 OFFSET 0)")
            source = f"\n  FROM {table}"
        listed = ",\n".join(steps)
        return f"(WITH {listed}\nSELECT {result}{source})"

    # With `let`, the rest is the `Sql` that a rule is given.

    @staticmethod
    def number(value: float) -> str:
        return literal(float(value))

    @staticmethod
    def pick(index: str | None, values: Sequence[str]) -> str:
        """`values[index]`, and the last of them for any other index."""
        whens = [(at, value) for at, value in enumerate(values) if value != values[-1]]
        body = "".join(f" WHEN {at} THEN {value}" for at, value in whens)
        return f"CASE {index}{body} ELSE {values[-1]} END" if body else values[-1]

    @staticmethod
    def total(terms: Sequence[str]) -> str:
        return _joined(terms, " + ") or _ZERO

    @staticmethod
    def all_of(conditions: Sequence[str]) -> str:
        return _joined(conditions, " AND ")

    def float32(self, expressions: Iterable[str]) -> list[str]:
        return self.let(_float32(f"({each})") if self._has_ties else each for each in expressions)

    def weighted_sums(self, terms: Sequence[str], weights: Sequence[Sequence[str]]) -> list[str]:
        if not self._has_ties or len(terms) * len(weights) > _MOST_ROUNDED:
            pairs = (zip(terms, each, strict=True) for each in weights)
            return self.let(self.total([f"{t} * {w}" for t, w in p if w != _ZERO]) for p in pairs)
        # The server's rounding settles a tie, so each of its steps is repeated.
        sums = [_ZERO] * len(weights)
        for term, *own in zip(self.float32(terms), *weights, strict=True):
            steps = {
                at: f"{_float32(sums[at])} + {_float32(f'{term} * {weight}')}"
                for at, weight in enumerate(own)
                if weight != _ZERO
            }
            for at, alias in zip(steps, self.let(steps.values()), strict=True):
                sums[at] = alias
        return self.let(map(_float32, sums))

    def extreme(self, values: Sequence[str], sign: str, results: Sequence[str]) -> str:
        """The result beside the first of the named values that is `sign` all those after it."""
        whens = (
            (self.all_of([f"{value} {sign} {later}" for later in values[at + 1 :]]), results[at])
            for at, value in enumerate(values[:-1])
        )
        return case(whens, results[-1])


def _float32(value: str) -> str:
    """Rounded to 24 bits by adding 2²⁹ times as much, since SQLite has no such type."""
    shifted = f"{value} * {literal(2.0**29)}"
    return value if value == _ZERO else f"(({value} + {shifted}) - {shifted})"


def _joined(parts: Sequence[str], operator: str) -> str:
    if len(parts) <= _TERMS:
        return operator.join(parts)
    groups = (parts[start : start + _TERMS] for start in range(0, len(parts), _TERMS))
    return _joined([f"({operator.join(group)})" for group in groups], operator)
