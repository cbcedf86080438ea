"""What a rule may use to write itself in SQL. Every value here is the text of an expression."""

from collections.abc import Iterable, Sequence
from typing import Protocol


class Sql(Protocol):
    """Beside these, only arithmetic, comparisons and CASE are the same in every database."""

    def number(self, value: float) -> str:
        """A literal. An infinite one becomes the largest that databases hold."""

    def let(self, expressions: Iterable[str]) -> list[str]:
        """Names for values that are used more than once, so that each is worked out once."""

    def float32(self, expressions: Iterable[str]) -> list[str]:
        """As `let`, but rounded to float32 if the outputs are of a kind that ties."""

    def pick(self, index: str | None, values: Sequence[str]) -> str:
        """`values[index]`. With one value, the index may be None."""

    def total(self, terms: Sequence[str]) -> str:
        """Their sum, with no brackets around it."""

    def weighted_sums(self, terms: Sequence[str], weights: Sequence[Sequence[str]]) -> list[str]:
        """Names for Σ term × weight under each list of weights. They tie as float32 sums do."""

    def extreme(self, values: Sequence[str], sign: str, results: Sequence[str]) -> str:
        """The result beside the first of the named values that is `<=`, or `>=`, all the others."""
