"""What the presets mean: how many generations, costs and folds, and how genes mutate."""

import math

from skerry_engine.data.dataset import Dataset
from skerry_engine.families.base import Family, MemoryFamily
from skerry_engine.learning.genomes import evolves_weights
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_schema.specs import JobSpec, SearchSpec

_PAPER_GENERATIONS = {"roc": 5_000, "separability": 5_000, "tradeoff": 50_000}
_PAPER_COST_SAMPLES = 50
_STANDARD_CANDIDATES = 120_000
_SUBSETS_PER_FEATURE = 16
_FRONT_MEMBERS = 500_000
# Members × objectives. With many classes the defaults shrink, to keep a front in memory.
_STANDARD_CELLS, _FRONT_CELLS, _MOST_CELLS = 24_000_000, 30_000_000, 250_000_000
_MOST_SERIALS = 2**32  # a candidate's number must fit in half of its key


def with_budget(spec: JobSpec, dataset: Dataset, family: type[Family]) -> SearchSpec:
    search, kind = spec.search.model_copy(), spec.problem.kind
    is_paper = search.preset == "paper"
    n_classes = len(dataset.classes) if dataset.classes else 0
    samples_costs = kind == "roc" and n_classes > 2
    width = n_classes * (n_classes - 1) if samples_costs else 2
    is_quick = is_paper and (evolves_weights(spec, family) or issubclass(family, MemoryFamily))
    is_quick &= not spec.problem.select_features

    search.generations = search.generations or _generations(spec, dataset, family, is_quick)
    if not samples_costs:
        search.cost_samples = None
    elif is_quick or (is_paper and spec.search.generations):
        search.cost_samples = search.cost_samples or _PAPER_COST_SAMPLES
    else:  # all families spend the same number of candidates, however many models they can afford
        budget = min(_STANDARD_CANDIDATES, _STANDARD_CELLS // width // 2_400 * 2_400)
        budget = _PAPER_GENERATIONS["roc"] * _PAPER_COST_SAMPLES if is_paper else budget
        search.cost_samples = search.cost_samples or max(2, budget // search.generations)
    if kind != "separability":
        search.max_front = search.max_front or min(_FRONT_MEMBERS, _FRONT_CELLS // width)
    else:  # its archive is bounded by the rows, and is not the front that users see
        search.max_front = None
    search.folds = None if is_paper or family.precalibrated else search.folds or family.folds
    probability, sd = _mutation(spec, family)
    search.mutation_probability = search.mutation_probability or probability
    search.mutation_sd = search.mutation_sd or sd
    _check_cells(search, width)
    return search


def check_budget(spec: JobSpec, limits: Limits) -> None:
    candidates = (spec.search.generations or 0) * (spec.search.cost_samples or 1)
    if candidates > (most := min(limits.max_candidates, _MOST_SERIALS)):
        raise Refusal(
            "limit_exceeded",
            f"{candidates:,} candidates are past max_candidates ({most:,}). Lower "
            "`search.generations` or `search.cost_samples`.",
            "search.generations",
        )


def _generations(spec: JobSpec, dataset: Dataset, family: type[Family], is_quick: bool) -> int:
    kind = spec.problem.kind
    if is_quick:
        return _PAPER_GENERATIONS[kind]
    if spec.problem.select_features:
        return min(family.subsets, _SUBSETS_PER_FEATURE * len(dataset.encoder.features))
    if family.precalibrated and (kind != "roc" or len(dataset.classes or ()) == 2):
        return 1  # nothing evolves, and no costs are sampled
    # Elsewhere a model is many candidates; here it is one.
    return family.generations * (2 if kind == "tradeoff" else 1)


def _mutation(spec: JobSpec, family: type[Family]) -> tuple[float, float]:
    """The chance that a gene moves, and the standard deviation of its step."""
    if evolves_weights(spec, family) and spec.problem.kind == "tradeoff":
        return 0.1, 0.2
    if evolves_weights(spec, family) and family.name == "rbf":
        return 0.1, math.sqrt(0.2)
    return 0.8, 0.2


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
