"""What the presets mean: how many generations, costs and folds, and how genes mutate."""

import math

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Family, MemoryFamily, WeightFamily
from skerry_engine.kernels.cells import CellLayout
from skerry_engine.learning.cross_validation import can_use_out_of_bag
from skerry_engine.learning.genomes import evolves_weights, selects_stepwise
from skerry_engine.problems import problem_class
from skerry_engine.problems.defaults import Defaults
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec, SearchSpec

MUTATION = (0.8, 0.2)  # the chance that a gene moves, and the standard deviation of its step
_PAPER_COST_SAMPLES = 50
_STANDARD_CANDIDATES = 120_000
_DECISIONS = 12_000_000_000  # candidates × rows, past which a long table gets fewer candidates
_SUBSETS_PER_FEATURE, _STEPWISE_PER_FEATURE = 16, 32
_FOLDS_OF_A_LONG_TABLE = 3
_FRONT_MEMBERS = 500_000
# Members × objectives. With many classes the defaults shrink, to keep a front in memory.
_STANDARD_CELLS, _FRONT_CELLS, _MOST_CELLS = 24_000_000, 30_000_000, 250_000_000
_MOST_SERIALS = 2**32  # a candidate's number must fit in half of its key


def with_budget(
    spec: JobSpec, dataset: Dataset, family: type[Family], limits: Limits
) -> SearchSpec:
    """The spec's `search`, with what it leaves open taken from the problem and the family."""
    search, defaults = spec.search.model_copy(), problem_class(spec, dataset).defaults
    is_paper = search.preset == "paper"
    width = CellLayout(len(dataset.classes or ())).n_cells if defaults.samples_costs else 2
    is_quick = is_paper and (evolves_weights(spec, family) or issubclass(family, MemoryFamily))
    is_quick &= not spec.problem.select_features

    usual = (
        defaults.paper_generations if is_quick else _generations(spec, dataset, family, defaults)
    )
    search.generations = search.generations or usual
    if not defaults.samples_costs:
        search.cost_samples = None
    elif is_quick or (is_paper and spec.search.generations):
        search.cost_samples = search.cost_samples or _PAPER_COST_SAMPLES
    elif not search.cost_samples:
        # By default all families spend the same candidates, however many models they can afford.
        affordable = min(_STANDARD_CELLS // width, _DECISIONS // len(dataset.search))
        budget = min(_STANDARD_CANDIDATES, max(affordable // 2_400, 1) * 2_400)
        budget = defaults.paper_generations * _PAPER_COST_SAMPLES if is_paper else budget
        # G grows with the candidates, so a longer search gets more of them too.
        grown = min(int(budget * math.sqrt(search.generations / usual)), limits.max_candidates)
        search.cost_samples = max(1, max(budget, grown) // search.generations)
    if defaults.is_thinned:
        search.max_front = search.max_front or min(_FRONT_MEMBERS, _FRONT_CELLS // width)
    else:
        search.max_front = None
    if is_paper or family.precalibrated:
        search.folds = None
    elif not can_use_out_of_bag(spec, dataset.search, family):
        search.folds = search.folds or _folds(dataset, family)
    probability, sd = _mutation(spec, family, defaults)
    search.mutation_probability = search.mutation_probability or probability
    search.mutation_sd = search.mutation_sd or sd
    _check_cells(search, width)
    return search


def with_equal_candidates(specs: list[JobSpec]) -> list[JobSpec]:
    """Of resolved specs, gives those that have equal generations the most cost samples of any."""
    specs = [spec.model_copy(deep=True) for spec in specs]
    for search in (spec.search for spec in specs):
        alike = [each.search for each in specs if each.search.generations == search.generations]
        search.cost_samples = max(each.cost_samples or 0 for each in alike) or None
    return specs


def check_budget(spec: JobSpec, limits: Limits) -> None:
    candidates = (spec.search.generations or 0) * (spec.search.cost_samples or 1)
    if candidates > (most := min(limits.max_candidates, _MOST_SERIALS)):
        raise Refusal(
            "limit_exceeded",
            f"{candidates:,} candidates are past max_candidates ({most:,}). Lower "
            "`search.generations` or `search.cost_samples`.",
            "search.generations",
        )


def _generations(spec: JobSpec, dataset: Dataset, family: type[Family], defaults: Defaults) -> int:
    if selects_stepwise(spec):
        return min(3 * family.subsets, _STEPWISE_PER_FEATURE * len(dataset.encoder.features))
    if spec.problem.select_features:
        return min(family.subsets, _SUBSETS_PER_FEATURE * len(dataset.encoder.features))
    if family.precalibrated and not defaults.samples_costs:
        return 1  # nothing evolves, and no costs are sampled
    of_paper = family.paper_generations if spec.search.preset == "paper" else None
    return (of_paper or family.generations) * defaults.generations_factor


def _folds(dataset: Dataset, family: type[Family]) -> int:
    """Fewer on a table that is long for the family, where a fit is slow and rows are plenty."""
    is_long = len(dataset.search) >= family.max_rows // 5 and not issubclass(family, MemoryFamily)
    return min(family.folds, _FOLDS_OF_A_LONG_TABLE) if is_long else family.folds


def _mutation(spec: JobSpec, family: type[Family], defaults: Defaults) -> tuple[float, float]:
    if evolves_weights(spec, family) and issubclass(family, WeightFamily):
        return defaults.paper_mutation or family.paper_mutation
    return MUTATION


def _check_cells(search: SearchSpec, width: int) -> None:
    held = {
        "max_front": search.max_front or 0,
        "cost_samples": (search.cost_samples or 0) * search.islands,
    }
    for field, members in held.items():
        if members * width > _MOST_CELLS:
            raise Refusal(
                "limit_exceeded",
                f"{members:,} candidates of {width} objectives at once are past the limit of "
                f"{_MOST_CELLS:,} figures. Lower `search.{field}`.",
                f"search.{field}",
            )
