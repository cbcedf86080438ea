"""A linear model in the table's own units, with its calibration folded in."""

from typing import NamedTuple

import numpy as np

from skerry_engine.data.encoder import Encoder
from skerry_engine.models.fitted import Fitted
from skerry_engine.readable.quantities import Number, Quantity, inputs_of


class Coefficients(NamedTuple):
    """Of K scores: one for each class, a regression's one, or the second of two classes' log-odds.

    The effects are (K,) for each unit of a number, and (n_values, K) for a discrete quantity, where
    they are 0 at its usual value. Those that move the scores most come first.
    """

    constant: np.ndarray  # (K,)
    effects: dict[Quantity, np.ndarray]

    @classmethod
    def of(cls, model: Fitted, encoder: Encoder) -> "Coefficients":
        weights, constant = (model.state[name].astype(np.float64) for name in ("weights", "bias"))
        if len(scaling := model.calibration):
            weights, constant = weights * scaling[0], constant * scaling[0] + scaling[1:]
        if model.family.n_classes == 2:
            weights, constant = weights[1:] - weights[:1], constant[1:] - constant[:1]
        effects: dict[Quantity, np.ndarray] = {}
        sizes: dict[Quantity, float] = {}
        for (quantity, values), own in zip(inputs_of(model, encoder), weights.T, strict=True):
            if isinstance(quantity, Number):
                effect = own / (quantity.sd or np.inf)
                constant = constant - effect * quantity.mean
            else:
                usual = float(values[quantity.usual])
                effect, constant = (
                    np.outer(values.astype(float) - usual, own),
                    constant + usual * own,
                )
            effects[quantity] = effects.get(quantity, 0) + effect
            sizes[quantity] = sizes.get(quantity, 0) + own @ own
        largest_first = sorted(effects, key=lambda quantity: -sizes[quantity])
        return cls(constant, {each: effects[each] for each in largest_first if effects[each].any()})
