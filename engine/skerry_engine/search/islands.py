"""Islands: where candidates are bred, evaluated and checked against the front (Algorithm 1)."""

from functools import cached_property
from hashlib import blake2b

import numpy as np

from skerry_engine.problems.base import Evaluation, Problem
from skerry_engine.search.batch import Batch, Models
from skerry_engine.search.messages import Delta, Proposal, Round, Sample
from skerry_engine.search.view import View

_TRIES_AT_A_NEW_MODEL = (3, 0), (8, 0), (8, 2)  # children for each slice, and how far afield


class IslandGroup:
    """The islands of one job that live in one process, and so share one copy of the front.

    What an island proposes follows from the seed, its number, the round and the front alone, so
    the grouping of islands changes no result.
    """

    def __init__(self, problem: Problem, islands: range) -> None:
        self.problem, self.islands = problem, islands
        self.view = View.empty(problem.width)
        self.generations_run: list[range] = []

    def run(self, this: Round, delta: Delta) -> Proposal:
        self.view = self.view.after(delta)
        visits = [_Visit(self.problem, this, island, delta.sample_bar) for island in self.islands]
        found, beaten = (
            [],
            [self.view.recheck(delta, self.islands, self.problem.spec.search.islands)],
        )
        for visit in visits:
            candidates = visit.explore(self.view)
            verdict = self.view.archive.screen(candidates.points, candidates.keys)
            found.append(candidates.take(verdict.survivors))
            beaten.append(verdict.beaten)
        survivors = Batch.joined(found)
        self.generations_run += [visit.generations for visit in visits]
        return Proposal(
            survivors,
            np.concatenate(beaten),
            np.array([digest for visit in visits for digest in visit.tried], np.int64),
            Sample.of([sample for visit in visits for sample in visit.samples]),
            self.problem.covered_so_far(survivors.points),
            sum(visit.candidates for visit in visits),
            sum(visit.models for visit in visits),
        )


class _Visit:
    """One island's part of one round."""

    def __init__(self, problem: Problem, this: Round, island: int, sample_bar: float) -> None:
        search = problem.spec.search
        self.problem, self.genome, self.sample_bar = problem, problem.learner.genome, sample_bar
        self.generations = this.share(island, search.islands)
        self.rng = np.random.default_rng([search.seed, 2, this.number, island])
        # Two rounds are under way at once, blind to each other. Where no model may be fitted
        # twice, each island of each of them keeps to its own slice of the possible genes.
        self.slice = this.number % 2 * search.islands + island, 2 * search.islands
        self.tried: list[int] = []
        self.samples = [Sample(np.empty((0, problem.width), np.float32), np.empty(0))]
        self.candidates = self.models = 0

    def explore(self, view: View) -> Batch:
        """Breed in steps, each from the front as the steps before it have improved it."""
        found = [Batch.empty(self.problem.width)]
        for first in range(0, len(self.generations), self.problem.step):
            if len(found[-1]):
                survivors, beaten = view.archive.screen(found[-1].points, found[-1].keys)
                found[-1] = found[-1].take(survivors)
                if len(survivors):
                    view = view.after(Delta(found[-1], view.next_ids(len(survivors)), beaten))
            found.append(self._step(self.generations[first : first + self.problem.step], view))
        return Batch.joined(found)

    def _step(self, generations: range, view: View) -> Batch:
        starts = self.genome.starts
        offspring = list(zip(generations, starts[generations.start :], strict=False))
        bred = generations[len(offspring) :]
        if self.problem.avoids_repeats:
            offspring += [(g, genes) for g in bred if (genes := self._untried(view)) is not None]
        elif bred:
            offspring += zip(bred, self._children(view, len(bred)), strict=True)
        evaluated = [
            (generation, genes, evaluation)
            for generation, genes in offspring
            if (evaluation := self.problem.evaluate(genes, self.rng)) is not None
        ]
        batch = _collected(self.problem, evaluated)
        self.models += len(offspring)
        self.candidates += len(batch)
        lots = self.rng.random(len(batch))
        drawn = lots <= self.sample_bar
        self.samples.append(Sample(batch.points.compress(drawn, axis=0), lots[drawn]))
        return batch

    def _children(self, view: View, count: int) -> np.ndarray:
        if len(view.members):
            parents = view.members.models.genes[self.problem.parents(view, count, self.rng)]
        else:
            parents = self.genome.starts[self.rng.integers(len(self.genome.starts), size=count)]
        return self.genome.mutate(parents, self.rng)

    def _untried(self, view: View) -> np.ndarray | None:
        """A child that no island has fitted or will fit, looking further out if need be."""
        mine, n_slices = self.slice
        for count, further_mutations in _TRIES_AT_A_NEW_MODEL:
            children = self._children(view, count * n_slices)
            for _ in range(further_mutations):
                children = self.genome.mutate(children, self.rng)
            for genes in children:
                digest = _digest(genes)
                is_free = digest % n_slices == mine and digest not in view.tried
                if is_free and digest not in self.tried and genes.tobytes() not in self._starts:
                    self.tried.append(digest)
                    return genes
        return None

    @cached_property
    def _starts(self) -> set[bytes]:
        return {genes.tobytes() for genes in self.genome.starts}


def _digest(genes: np.ndarray) -> int:
    return int.from_bytes(blake2b(genes.tobytes(), digest_size=8).digest(), signed=True)


def _collected(problem: Problem, evaluated: list[tuple[int, np.ndarray, Evaluation]]) -> Batch:
    if not evaluated:
        return Batch.empty(problem.width)
    generations, genes, evaluations = zip(*evaluated, strict=True)
    points, settings, calibrations, losses, notes = zip(*evaluations, strict=True)
    models = Models(*map(np.array, (generations, genes, calibrations, losses, notes)))
    sizes = np.array([len(part) for part in points])
    owners = np.repeat(np.arange(len(sizes)), sizes)
    # The key puts the simpler model first, then the earlier candidate. Within one model only
    # sampled costs can give equal points, so only they need serial numbers of their own.
    stride = problem.spec.search.cost_samples or 1
    within = (np.arange(len(owners)) - (sizes.cumsum() - sizes)[owners]).clip(max=stride - 1)
    bulks = np.array([problem.learner.bulk(row) for row in genes], np.float32).view(np.int32)
    keys = ((bulks.astype(np.int64) << 32) + models.generations * stride)[owners] + within
    return Batch(models, owners, np.concatenate(points), keys, np.concatenate(settings))
