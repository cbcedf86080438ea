"""Islands: where candidates are bred, evaluated and checked against the front (Algorithm 1)."""

from collections.abc import Iterator
from functools import cached_property
from hashlib import blake2b

import numpy as np

from skerry_engine.archive.population import Models, Population
from skerry_engine.problems.base import Evaluation, Problem
from skerry_engine.search.front_copy import FrontCopy
from skerry_engine.search.messages import MODEL_ERROR, FrontUpdate, IslandResult, Map
from skerry_engine.search.parents import select_parents
from skerry_engine.search.reservoir import Reservoir
from skerry_engine.search.schedule import Round, Schedule

_TRIES_AT_A_NEW_MODEL = (3, 0), (8, 0), (8, 2)  # children for each slice, and how far afield


class IslandGroup:
    """The islands of one job that live in one process, and so share one copy of the front.

    What an island proposes follows from the seed, its number, the round and the front alone, so
    the grouping of islands changes no result.
    """

    def __init__(self, problem: Problem, islands: range) -> None:
        self.problem, self.islands = problem.searched, islands
        self.front = FrontCopy.empty(problem.width)
        self.generations_run: list[range] = []

    def run(self, this: Round, update: FrontUpdate) -> IslandResult:
        """Applies the update to the copy of the front, and breeds these islands' generations."""
        return self.breed(this, update, self.apply(update))

    def apply(self, update: FrontUpdate) -> FrontCopy:
        """The front that the next round is bred from. Updates must come in order."""
        self.front = self.front.after(update)
        return self.front

    def breed(
        self, this: Round, update: FrontUpdate, front: FrontCopy, map_islands: Map = map
    ) -> IslandResult:
        """`map_islands` may run the islands at once, and so may the caller run two rounds."""
        rounds = [
            _IslandRound(self.problem, this, island, update.reservoir_cutoff)
            for island in self.islands
        ]
        found = []
        beaten = [front.recheck(update, self.islands, self.problem.spec.search.islands)]
        for candidates in map_islands(lambda island_round: island_round.explore(front), rounds):
            if not update.puts_off_checks:
                screening = front.archive.screen(candidates.points, candidates.keys)
                candidates = candidates.take(screening.survivors)
                beaten.append(screening.beaten)
            found.append(candidates)
        survivors = Population.concatenate(found)
        self.generations_run += [island_round.generations for island_round in rounds]
        return IslandResult(
            survivors,
            np.concatenate(beaten),
            np.array(
                [digest for island_round in rounds for digest in island_round.tried], np.int64
            ),
            Reservoir.merged([part for island_round in rounds for part in island_round.reservoirs]),
            self.problem.monitor.covered(survivors.points),
            sum(island_round.candidates for island_round in rounds),
            sum(island_round.models for island_round in rounds),
            errors=np.array([each for part in rounds for each in part.errors], MODEL_ERROR),
        )


class _IslandRound:
    """One island's part of one round: it selects parents, mutates them and evaluates them."""

    def __init__(self, problem: Problem, this: Round, island: int, reservoir_cutoff: float) -> None:
        search = problem.spec.search
        self.problem, self.genome, self.reservoir_cutoff = (
            problem,
            problem.learner.genome,
            reservoir_cutoff,
        )
        self.generations = this.generations_of(island, search.islands)
        self.schedule = Schedule.of(problem)
        self.rng = np.random.default_rng([search.seed, 2, this.number, island])
        # Two rounds are under way at once, blind to each other. Where no model may be fitted
        # twice, each island of each of them keeps to its own slice of the possible genes.
        self.slice = this.number % 2 * search.islands + island, 2 * search.islands
        self.tried: list[int] = []
        self.errors: list[tuple[int, float]] = []
        self._plan: list[np.ndarray] | None = None
        self.reservoirs = [Reservoir.empty(problem.width)]
        self.candidates = self.models = 0

    @np.errstate(all="ignore")  # a model may diverge; the problem then discards it
    def explore(self, front: FrontCopy) -> Population:
        """Breed in steps, each from the front as the steps before it have improved it."""
        found = [Population.empty(self.problem.width)]
        for first in range(0, len(self.generations), self.schedule.step):
            if len(found[-1]):
                survivors, beaten = front.archive.screen(found[-1].points, found[-1].keys)
                found[-1] = found[-1].take(survivors)
                if len(survivors):
                    front = front.after(
                        FrontUpdate(found[-1], front.next_ids(len(survivors)), beaten)
                    )
            found.append(self._step(self.generations[first : first + self.schedule.step], front))
        return Population.concatenate(found)

    def _step(self, generations: range, front: FrontCopy) -> Population:
        starts = self.genome.starts
        offspring = list(zip(generations, starts[generations.start :], strict=False))
        bred = generations[len(offspring) :]
        if self.schedule.avoids_repeats:
            offspring += [(g, genes) for g in bred if (genes := self._untried(front)) is not None]
        elif bred:
            offspring += zip(bred, self._offspring(front, len(bred)), strict=True)
        evaluated = [
            (generation, genes, evaluation)
            for generation, genes in self._raced(offspring, front)
            if (evaluation := self.problem.evaluate(genes, self.rng)) is not None
        ]
        if self.genome.learns_from_errors:
            self._record_errors(offspring, evaluated)
        population = population_of(self.problem, evaluated)
        self.models += len(offspring)
        self.candidates += len(population)
        keys = self.rng.random(len(population))
        drawn = keys <= self.reservoir_cutoff
        self.reservoirs.append(Reservoir(population.points.compress(drawn, axis=0), keys[drawn]))
        return population

    def _raced(
        self, offspring: list[tuple[int, np.ndarray]], front: FrontCopy
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Without the models that lag behind the front's best, or behind the first one. That rival
        takes their cost matrices, so that every family spends the same candidates."""
        learner, models = self.problem.learner, front.members.models
        if not (learner.races and self.problem.defaults.races):
            yield from offspring
            return
        rival = models.genes[models.losses.argmin()] if len(models) else self.genome.starts[0]
        for generation, genes in offspring:
            if not learner.lags(genes, rival):
                yield generation, genes
            elif self.problem.spec.search.cost_samples:
                yield generation, rival

    def _record_errors(
        self,
        offspring: list[tuple[int, np.ndarray]],
        evaluated: list[tuple[int, np.ndarray, Evaluation]],
    ) -> None:
        errors = {g: self.problem.ranking_loss(each.metrics[None])[0] for g, _, each in evaluated}
        self.errors += [(_digest(genes), errors.get(g, np.inf)) for g, genes in offspring]

    def _offspring(self, front: FrontCopy, count: int) -> np.ndarray:
        """(count, n_genes): mutants of the front's models, or of the first ones if it has none."""
        if len(front.members):
            parents = front.members.models.genes[
                select_parents(self.problem, front, count, self.rng)
            ]
        else:
            parents = self.genome.starts[self.rng.integers(len(self.genome.starts), size=count)]
        return self.genome.mutate(parents, self.rng)

    def _untried(self, front: FrontCopy) -> np.ndarray | None:
        """A model that no island has fitted or will fit."""
        mine, n_slices = self.slice
        for genes in self._proposals(front):
            digest = _digest(genes)
            is_free = digest % n_slices == mine and digest not in front.tried
            if is_free and digest not in self.tried and genes.tobytes() not in self._starts:
                self.tried.append(digest)
                return genes
        return None

    def _proposals(self, front: FrontCopy) -> Iterator[np.ndarray]:
        """What the genome has planned, then offspring, which are mutated further if need be."""
        if len(front.errors) >= self.genome.n_possible:
            return
        if self._plan is None:
            follows_plan = self.problem.spec.search.approach == "pareto"
            errors = front.errors
            self._plan = (
                self.genome.planned(lambda g: errors.get(_digest(g))) if follows_plan else []
            )
        yield from self._plan
        for count, further_mutations in _TRIES_AT_A_NEW_MODEL:
            children = self._offspring(front, count * self.slice[1])
            for _ in range(further_mutations):
                children = self.genome.mutate(children, self.rng)
            yield from children

    @cached_property
    def _starts(self) -> set[bytes]:
        return {genes.tobytes() for genes in self.genome.starts}


def _digest(genes: np.ndarray) -> int:
    return int.from_bytes(blake2b(genes.tobytes(), digest_size=8).digest(), signed=True)


def population_of(
    problem: Problem, evaluated: list[tuple[int, np.ndarray, Evaluation]]
) -> Population:
    """The candidates of some models, each given as its generation, genes and evaluation."""
    if not evaluated:
        return Population.empty(problem.width)
    generations, genes, evaluations = zip(*evaluated, strict=True)
    points, attributes, calibrations, losses, notes = zip(*evaluations, strict=True)
    models = Models(*map(np.array, (generations, genes, calibrations, losses, notes)))
    sizes = np.array([len(part) for part in points])
    model_index = np.repeat(np.arange(len(sizes)), sizes)
    # The key puts the simpler model first, then the earlier candidate. Within one model only
    # sampled costs can give equal points, so only they need serial numbers of their own.
    stride = problem.spec.search.cost_samples or 1
    within = (np.arange(len(model_index)) - (sizes.cumsum() - sizes)[model_index]).clip(
        max=stride - 1
    )
    complexities = np.array([problem.learner.complexity(row) for row in genes], np.float32).view(
        np.int32
    )
    keys = ((complexities.astype(np.int64) << 32) + models.generations * stride)[
        model_index
    ] + within
    return Population(models, model_index, np.concatenate(points), keys, np.concatenate(attributes))
