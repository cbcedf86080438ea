"""What a kept model remembers in order to be scored on fresh labelled rows."""

from dataclasses import dataclass

import numpy as np

from skerry_engine.data.grouping import Groups
from skerry_engine.data.units import OwnRows


@dataclass(frozen=True)
class Labelling:
    """The columns of the truth, and what the selection took from the rows that it was made on."""

    target: str
    weight: str | None = None
    grouping: Groups | None = None  # of `by`, whether or not the rule reads it
    priors: np.ndarray | None = None  # (Q,), with the classes that were not named filled in
    # (n_cells,): of the point that a front gave, once a retune has moved the rule away from it.
    starting_costs: np.ndarray | None = None
    group: str | None = None  # the column whose rows belong together
    independent_rows: bool = False
    own: OwnRows | None = None  # format version 2 has none
    # Of a regression, as in `Targets`.
    in_order: bool = False
    has_negatives: bool = False
