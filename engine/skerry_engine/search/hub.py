"""The central archive of one job.

Islands work one round ahead of the merge: round r is bred from the front after round r − 2. They
have checked their candidates against that front, which leaves the checks against each other and
against what round r − 1 added. The hub makes those itself when they are cheap. Otherwise it admits
the candidates, and the islands share the checks in round r + 2, when they have indexed them anyway.
"""

from dataclasses import asdict, replace

import numpy as np

from skerry_engine.archive import empty_archive
from skerry_engine.archive.base import Archive, positions
from skerry_engine.formats.container import Document
from skerry_engine.problems.base import Problem
from skerry_engine.search.batch import Batch
from skerry_engine.search.messages import Delta, Proposal, Sample, Tally

_THIN_TO = 0.8  # of `max_front`, so that thinning is not needed again at once
_CHECKED_AT_ONCE = 1_000  # candidates of three objectives or more


class Hub:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.tally = problem, Tally()
        self.sample = Sample(np.empty((0, problem.width), np.float32), np.empty(0))
        self.gauge: Document = {}  # the problem's memory for its running measure
        self._history: list[tuple[int, float | None]] = []  # generations, log10 of the measure
        self._next_id = 0
        self._settled: list[Delta] = [Delta(Batch.empty(problem.width))]  # up to round r − 2
        self._dead = [np.empty(0, np.int64)]  # ids that are still held in `_settled`
        self._last = self._settled[0]
        self._size = 0

    def merge(self, proposals: list[Proposal]) -> Delta:
        """Take in one round. The result is the same however the islands were grouped."""
        fresh, last = Batch.joined([proposal.survivors for proposal in proposals]), self._last
        beaten = [proposal.beaten for proposal in proposals]
        if is_cheap := self.problem.width == 2 or len(fresh) <= _CHECKED_AT_ONCE:
            verdict = self._archive_of(last).screen(fresh.points, fresh.keys)
            fresh, beaten = fresh.take(verdict.survivors), [*beaten, verdict.beaten]
        self.sample = Sample.of([self.sample, *(proposal.sample for proposal in proposals)])
        self._advance(
            Delta(
                fresh,
                self._next_id + np.arange(len(fresh)),
                np.setdiff1d(np.concatenate(beaten), last.removed),
                np.concatenate([proposal.tried for proposal in proposals]),
                self.sample.bar(),
                first_id=self._next_id,
                rivals_from=None if is_cheap else last.first_id,
            )
        )
        self._take_stock(proposals)
        if (most := self.problem.spec.search.max_front) and self._size > most:
            self._make_pending_checks()
            if self._size > most:
                self._thin(most)
        self.tally.front_size = self.problem.front_size(self._size, self.front)
        return _for_islands(self._last)

    def front(self) -> Batch:
        return _squashed([*self._settled, self._last], [*self._dead, self._last.removed]).added

    def opening(self) -> list[Delta]:
        """What brings a new island up to date for the next round, and for the one after."""
        return [_for_islands(self._base()), _for_islands(self._last)]

    def close(self) -> Batch:
        """The final front. No round is under way any more, so the last one is settled too."""
        self._make_pending_checks()
        nothing = Batch.empty(self.problem.width)
        self._advance(Delta(nothing, sample_bar=self.sample.bar(), first_id=self._next_id))
        return self._base().added

    def to_tree(self) -> Document:
        """All that is needed to go on."""
        return {
            "tally": asdict(self.tally),
            "base": self._base().to_tree(),
            "last": self._last.to_tree(),
            "next_id": self._next_id,
            "sample": vars(self.sample),
            "gauge": self.gauge,
            "history": self._history,
        }

    @classmethod
    def from_tree(cls, problem: Problem, tree: Document) -> "Hub":
        hub = cls(problem)
        hub.tally, hub.sample = Tally(**tree["tally"]), Sample(**tree["sample"])
        hub.gauge, hub._history, hub._next_id = tree["gauge"], tree["history"], tree["next_id"]
        hub._settled, hub._last = [Delta.from_tree(tree["base"])], Delta.from_tree(tree["last"])
        hub._size = len(hub._settled[0].ids) + len(hub._last.ids) - len(hub._last.removed)
        return hub

    def reopen(self) -> None:
        """Carry a closed search on as a new job, with a clock and a plateau of its own."""
        self._history = []
        self.tally = replace(self.tally, plateau_at=None, seconds=0, island_cpu_seconds=0)

    def _archive_of(self, delta: Delta) -> Archive:
        return empty_archive(self.problem.width).after(
            delta.added.points, delta.added.keys, delta.ids, delta.removed[:0]
        )

    def _make_pending_checks(self) -> None:
        """Drop now what the islands would find beaten in the next two rounds."""
        last = self._last
        starts = [d.rivals_from for d in (self._settled[-1], last) if d.rivals_from is not None]
        if not starts:
            return
        deltas = [_from_id(delta, min(starts)) for delta in (*self._settled, last)]
        recent = _squashed(deltas, [*self._dead, last.removed])
        verdict = empty_archive(self.problem.width).screen(recent.added.points, recent.added.keys)
        self._drop(np.delete(recent.ids, verdict.survivors))
        self._last = replace(self._last, rivals_from=None)

    def _drop(self, ids: np.ndarray) -> None:
        """Take members out, as a part of the last round."""
        last = self._last
        staying = np.flatnonzero(~np.isin(last.ids, ids))
        self._last = replace(
            last,
            added=last.added.take(staying),
            ids=last.ids[staying],
            removed=np.union1d(last.removed, ids[ids < last.first_id]),
        )
        self._size -= len(ids)

    def _base(self) -> Delta:
        self._settled, self._dead = [_squashed(self._settled, self._dead)], [self._dead[0][:0]]
        return self._settled[0]

    def _advance(self, delta: Delta) -> None:
        self._settled.append(self._last)
        self._dead.append(self._last.removed)
        if sum(map(len, self._dead)) > self._size:
            self._base()
        self._last = delta
        self._next_id += len(delta.ids)
        self._size += len(delta.ids) - len(delta.removed)

    def _take_stock(self, proposals: list[Proposal]) -> None:
        tally, plateau = self.tally, self.problem.spec.search.plateau
        tally.generations = self.problem.next_round(
            tally.rounds, tally.generations
        ).generations.stop
        tally.rounds += 1
        tally.candidates += sum(proposal.candidates for proposal in proposals)
        tally.models += sum(proposal.models for proposal in proposals)
        tally.island_cpu_seconds += sum(proposal.cpu_seconds for proposal in proposals)
        if self._size:
            covered = np.any([proposal.covered for proposal in proposals], axis=0)
            tally.value, tally.log10 = self.problem.running(
                self.gauge, covered, self._last.added, self.front
            )
        if plateau is None or tally.plateau_at is not None:
            return
        earlier = [
            log for at, log in self._history if at <= tally.generations - plateau.generations
        ]
        self._history.append((tally.generations, tally.log10))
        if earlier and _gain(earlier[-1], tally.log10) <= np.log10(1 + plateau.min_gain):
            tally.plateau_at = tally.generations

    def _thin(self, max_front: int) -> None:
        base, last = self._base(), self._last
        ids = np.concatenate([base.ids, last.ids])
        worth = np.concatenate([self.problem.worth(delta.added) for delta in (base, last)])
        living = np.delete(np.arange(len(ids)), positions(ids, last.removed))
        best_first = living[np.argsort(-worth[living], kind="stable")]
        dropped = ids[best_first[int(_THIN_TO * max_front) :]]
        self._drop(dropped)
        self.tally.thinned += len(dropped)


def _gain(before: float | None, after: float | None) -> float:
    if before is None or after is None:
        return 0 if after is None else np.inf
    return after - before


def _for_islands(delta: Delta) -> Delta:
    return replace(delta, added=delta.added.without("settings"))


def _from_id(delta: Delta, first: int) -> Delta:
    chosen = np.flatnonzero(delta.ids >= first)
    return replace(delta, added=delta.added.take(chosen), ids=delta.ids[chosen])


def _squashed(deltas: list[Delta], dead: list[np.ndarray]) -> Delta:
    """One delta with the same effect on an empty front."""
    gone = np.sort(np.concatenate(dead))
    batches, id_runs = [], []
    for delta in deltas:
        first, end = (
            np.searchsorted(gone, [delta.ids[0], delta.ids[-1] + 1]) if len(delta.ids) else (0, 0)
        )
        staying = np.delete(np.arange(len(delta.ids)), positions(delta.ids, gone[first:end]))
        batches.append(delta.added.take(staying) if end > first else delta.added)
        id_runs.append(delta.ids[staying])
    tried = np.concatenate([delta.tried for delta in deltas])
    added, ids = Batch.joined(batches), np.concatenate(id_runs)
    return replace(deltas[-1], added=added, ids=ids, removed=gone[:0], tried=tried)
