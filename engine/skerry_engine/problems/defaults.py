"""The form in which a problem states how it is searched and chosen from by default."""

from dataclasses import dataclass
from typing import Literal

from skerry_engine.learning.genomes import PaperSampling
from skerry_schema.selections import Method


@dataclass(frozen=True, kw_only=True)
class Defaults:
    """One problem's defaults. `specs/`, `search/` and `selection/` apply them."""

    # The budget
    generations_factor: int = 1  # times the family's generations, under `standard`
    samples_costs: bool = False  # each model is tried under `search.cost_samples` cost matrices
    is_thinned: bool = True  # its archive is held to `search.max_front`

    # The `paper` preset
    paper_generations: int = 5_000
    paper_sampling: PaperSampling
    paper_mutation: tuple[float, float] | None = None  # of weights: the chance, and the step

    # The search
    parents: Literal["by_member", "by_model"] = "by_member"  # which of them are equally likely
    tournament_size: int = 1  # under `standard`, the least loss of this many is the parent
    max_step: int | None = None  # generations that an island breeds before it looks at them
    max_round: int | None = None  # generations of one island in a round
    races: bool = False  # one loss ranks its models, so that those that lag can be dropped
    finalists: int = 2  # models that are given all the rows, after a search on a sample

    # A selection that names no method
    method: Method
    method_with_validation: Method = "best_validation"
