"""How a search's generations are divided into rounds, islands and steps."""

from dataclasses import dataclass

from skerry_engine.learning.genomes import WeightGenome
from skerry_engine.learning.stepwise import StepwiseGenome
from skerry_engine.problems.base import Problem

_QUICK_STEP, _QUICK_ROUND = 10, 250  # generations of one island, when a model takes no fit
_ROUNDS = 20  # of a default search whose models take a fit
_ROUNDS_PER_STEP = 4  # that the subsets of one step of forward selection would fill
_ROUND_CANDIDATES = 16_000  # over all islands, when costs are sampled


@dataclass(frozen=True)
class Round:
    """The generations that the islands breed between two merges."""

    number: int
    generations: range

    def generations_of(self, island: int, n_islands: int) -> range:
        size = len(self.generations)
        return self.generations[size * island // n_islands : size * (island + 1) // n_islands]


@dataclass(frozen=True)
class Schedule:
    """The sizes of one job's rounds and steps. They follow from its spec alone."""

    total: int  # generations
    islands: int
    step: int  # generations that an island breeds at once, before it looks at their results
    round_size: int  # generations in a full round, over all islands
    avoids_repeats: bool  # a model gives nothing new the second time, so none is fitted twice
    may_put_off_checks: bool = False  # of dominance, if nearly all candidates survive

    @classmethod
    def of(cls, problem: Problem) -> "Schedule":
        search, learner, defaults = problem.spec.search, problem.learner, problem.defaults
        family, avoids_repeats = learner.family, not learner.is_quick
        models = family.subsets // 2 if problem.spec.problem.select_features else family.generations
        step, per_island = 1, max(1, models // _ROUNDS)
        if isinstance(learner.genome, StepwiseGenome):
            # A forward step waits two rounds for the one before it, so rounds are short.
            per_island = max(1, learner.genome.breadth // (_ROUNDS_PER_STEP * search.islands))
        if learner.is_quick:
            step, per_island = _QUICK_STEP, _QUICK_ROUND
        if search.cost_samples:
            # Nearly every candidate survives, so an island gains nothing by looking between steps.
            most = max(1, max(_ROUND_CANDIDATES // search.islands, 1_000) // search.cost_samples)
            step = per_island = min(most, per_island) if learner.is_optimised else most
            avoids_repeats = False
        return cls(
            search.generations or 0,
            search.islands,
            min(step, defaults.max_step or step),
            min(per_island, defaults.max_round or per_island) * search.islands,
            avoids_repeats,
            _may_put_off_checks(problem),
        )

    def next_round(self, number: int, done: int, plateau_at: int | None = None) -> Round:
        """The round after `done` generations, which has none when the search is over.

        Early rounds are short, so that good parents spread soon. The round after a plateau was
        under way when the plateau was seen, so it counts.
        """
        size = min(max(done // 2, self.islands, 10 * (self.step > 1)), self.round_size)
        is_over = plateau_at is not None and done > plateau_at
        return Round(number, range(done, done if is_over else min(done + size, self.total)))


def _may_put_off_checks(problem: Problem) -> bool:
    """Not if the front may need thinning, nor if dominance is all that steers the search."""
    search = problem.spec.search
    candidates = (search.generations or 0) * (search.cost_samples or 0)
    is_steered = search.approach != "pareto" or isinstance(problem.learner.genome, WeightGenome)
    return 0 < candidates <= (search.max_front or 0) and not is_steered
