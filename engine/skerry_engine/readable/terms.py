"""A linear model's coefficients, each with the words for what it multiplies."""

from collections.abc import Iterator

import numpy as np

from skerry_engine.data.encoder import Encoder
from skerry_engine.models.fitted import Fitted
from skerry_engine.readable import wording
from skerry_engine.readable.coefficients import Coefficients
from skerry_engine.readable.quantities import Number
from skerry_schema.outlines import Term


def terms_of(model: Fitted, encoder: Encoder, n_scores: int) -> Iterator[Term]:
    """The constant, and then those that move the scores most. Only the first scores are given."""

    def term(words: str, column: str | None, values: np.ndarray, note: str = "") -> Term:
        return Term(term=words, column=column, coefficients=values[:n_scores].tolist(), note=note)

    constant, effects = Coefficients.of(model, encoder)
    yield term("constant", None, constant)
    for quantity, effect in effects.items():
        name, column = wording.title(quantity), quantity.column
        if isinstance(quantity, Number):
            unit = 1 if quantity.since is None else wording.DAY
            yield term(f"× {name}", column, effect * unit, _reading(quantity))
            continue
        against = f"against {wording.level(quantity, quantity.usual)}"
        for place, own in enumerate(effect):
            if place != quantity.usual:
                yield term(f"{name} is {wording.level(quantity, place)}", column, own, against)


def _reading(number: Number) -> str:
    """What is done to a value before it is multiplied."""
    notes = [f"{wording.value_of(number, number.fill, 6)} if missing"]
    for words, bound in zip(("at least", "at most"), number.encoder.bounds, strict=True):
        if bound is not None:
            notes.append(f"taken as {words} {wording.value_of(number, bound, 6)}")
    return ", ".join(notes + ["in seconds since 1970"] * number.is_date)
