"""The central archive of one job.

Islands work one round ahead of the merge: round r is bred from the front after round r − 2. They
have checked their candidates against that front, which leaves the checks against each other and
against what round r − 1 added. The central archive makes those when they are cheap. Otherwise it
admits the candidates, and the islands share the checks in round r + 2, when they index them anyway.

Where nearly every candidate survives, checking changes little. All checks are then put off, and
made once, when the search ends.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from skerry_engine.archive import empty_archive
from skerry_engine.archive.base import Archive, positions
from skerry_engine.archive.indexed import beaten_among
from skerry_engine.archive.population import Population
from skerry_engine.learning.genomes import selects_stepwise
from skerry_engine.problems.base import Problem
from skerry_engine.search.finals import Finalist, final_front, finalists_of
from skerry_engine.search.messages import Final, FrontUpdate, IslandResult, SearchState
from skerry_engine.search.reservoir import Reservoir
from skerry_engine.search.schedule import Schedule
from skerry_engine.search.thinning import retention_priorities

_THIN_TO = 0.8  # of `max_front`, so that thinning is not needed again at once
_ENOUGH_TO_TELL, _NEARLY_ALL = 4_000, 0.9  # candidates, and the share of them that survive
_CHECKED_AT_ONCE = 1_000  # candidates of three objectives or more


class CentralArchive:
    """Merges the islands' results into the job's front, and keeps its statistics."""

    def __init__(self, problem: Problem, state: SearchState | None = None) -> None:
        state = state or SearchState.initial(problem.width)
        self.whole, self.problem = problem, problem.searched
        self._schedule, self.finals = Schedule.of(self.problem), state.finals
        self.statistics, self.reservoir = state.statistics, state.reservoir
        self.monitor_state, self._history = state.monitor, state.history
        self._next_id, self._last = state.next_id, state.last
        self._settled = [state.settled]  # the rounds before the last
        self._dead = [np.empty(0, np.int64)]  # removed ids that are still held in `_settled`
        self._size = len(state.settled.ids) + len(state.last.ids) - len(state.last.removed)

    def merge(self, results: list[IslandResult], seconds: float = 0) -> FrontUpdate:
        """Takes in a round that ended `seconds` into the job, however its islands were grouped."""
        fresh, last = Population.concatenate([result.survivors for result in results]), self._last
        beaten = [result.beaten for result in results]
        puts_off = last.puts_off_checks or self._few_are_beaten()
        is_cheap = self.problem.width == 2 or len(fresh) <= _CHECKED_AT_ONCE
        if is_cheap and not puts_off:
            screening = self._archive_of(last).screen(fresh.points, fresh.keys)
            fresh, beaten = fresh.take(screening.survivors), [*beaten, screening.beaten]
        self.reservoir = Reservoir.merged(
            [self.reservoir, *(result.reservoir for result in results)]
        )
        self._advance(
            FrontUpdate(
                fresh,
                self._next_id + np.arange(len(fresh)),
                np.setdiff1d(np.concatenate(beaten), last.removed),
                np.concatenate([result.tried for result in results]),
                self.reservoir.cutoff(),
                first_id=self._next_id,
                unchecked_from=None if is_cheap or puts_off else last.first_id,
                puts_off_checks=puts_off,
                errors=np.concatenate([result.errors for result in results]),
            )
        )
        self._record(results, seconds)
        if (most := self.problem.spec.search.max_front) and self._size > most:
            self._make_pending_checks()
            if self._size > most:
                self._thin(most)
        self.statistics.front_size = self.problem.monitor.front_size(self._size, self.front)
        return _for_islands(self._last)

    def front(self) -> Population:
        return _squashed([*self._settled, self._last], [*self._dead, self._last.removed]).added

    def opening_updates(self) -> list[FrontUpdate]:
        """What brings a new island up to date for the next round, and for the one after."""
        return [_for_islands(self._base()), _for_islands(self._last)]

    def unchecked(self) -> Population | None:
        """Ends a search whose checks were put off, and gives its front. None for any other."""
        return self._settle(puts_off_checks=True) if self._last.puts_off_checks else None

    def drop_beaten(self, beaten: np.ndarray) -> None:
        """Makes the checks that were put off, from the positions in `unchecked` that are beaten."""
        if self._last.puts_off_checks:
            self._settled = [replace(self._base(), puts_off_checks=False)]
            self._drop(self._settled[0].ids[beaten])
            self._last = replace(self._last, puts_off_checks=False)

    def close(self) -> Population:
        """The final front. No round is under way any more, so the last one is settled too."""
        if (unchecked := self.unchecked()) is not None:
            self.drop_beaten(beaten_among(unchecked.points, unchecked.keys))
        self._make_pending_checks()
        return self._settle(puts_off_checks=False)

    def state(self) -> SearchState:
        return SearchState(
            self.statistics,
            self._base(),
            self._last,
            self._next_id,
            self.reservoir,
            self.monitor_state,
            self._history,
            self.finals,
        )

    def finalists(self) -> list[Finalist]:
        """Ends a search on a sample. Gives its best models that have yet to be judged."""
        return finalists_of(self.whole, self.close(), self.statistics.candidates)[
            len(self.finals) :
        ]

    def add_final(self, final: Final, seconds: float) -> None:
        """Takes in the next finalist's result, `seconds` into the job."""
        self.finals, statistics = (*self.finals, final), self.statistics
        statistics.finals, statistics.seconds = len(self.finals), seconds
        statistics.island_cpu_seconds += final.cpu_seconds

    @cached_property
    def on_all_rows(self) -> tuple[Population, int]:
        """The front to be scored, and how many members were thinned from the finalists' own."""
        if self.whole is self.problem:
            return self.close(), 0
        return final_front(self.whole, self.finals)

    def gain_since(self, generations: int) -> float:
        """The share by which the running indicator has risen since then. 0 with no record."""
        earlier = [log for at, log in self._history if at <= generations] or [
            log for _, log in self._history[:1]
        ]
        return 10 ** _gain(earlier[-1], self.statistics.log10) - 1 if earlier else 0

    def _settle(self, *, puts_off_checks: bool) -> Population:
        nothing = FrontUpdate(Population.empty(self.problem.width), puts_off_checks=puts_off_checks)
        cutoff = self.reservoir.cutoff()
        self._advance(replace(nothing, reservoir_cutoff=cutoff, first_id=self._next_id))
        return self._base().added

    def _few_are_beaten(self) -> bool:
        tried = self.statistics.candidates
        is_sure = tried >= _ENOUGH_TO_TELL and self._size >= _NEARLY_ALL * tried
        return is_sure and self._schedule.may_put_off_checks

    def _archive_of(self, update: FrontUpdate) -> Archive:
        return empty_archive(self.problem.width).after(
            update.added.points, update.added.keys, update.ids, update.removed[:0]
        )

    def _make_pending_checks(self) -> None:
        """Drop now what the islands would find beaten in the next two rounds."""
        last = self._last
        starts = [
            d.unchecked_from for d in (self._settled[-1], last) if d.unchecked_from is not None
        ]
        if not starts:
            return
        updates = [_from_id(update, min(starts)) for update in (*self._settled, last)]
        recent = _squashed(updates, [*self._dead, last.removed])
        screening = empty_archive(self.problem.width).screen(recent.added.points, recent.added.keys)
        self._drop(np.delete(recent.ids, screening.survivors))
        self._last = replace(self._last, unchecked_from=None)

    def _drop(self, ids: np.ndarray) -> None:
        """Removes members, as if the last round had."""
        last = self._last
        staying = np.flatnonzero(~np.isin(last.ids, ids))
        self._last = replace(
            last,
            added=last.added.take(staying),
            ids=last.ids[staying],
            removed=np.union1d(last.removed, ids[ids < last.first_id]),
        )
        self._size -= len(ids)

    def _base(self) -> FrontUpdate:
        """The rounds before the last, squashed into one update."""
        self._settled, self._dead = [_squashed(self._settled, self._dead)], [self._dead[0][:0]]
        return self._settled[0]

    def _advance(self, update: FrontUpdate) -> None:
        self._settled.append(self._last)
        self._dead.append(self._last.removed)
        if sum(map(len, self._dead)) > self._size:
            self._base()
        self._last = update
        self._next_id += len(update.ids)
        self._size += len(update.ids) - len(update.removed)

    def _record(self, results: list[IslandResult], seconds: float) -> None:
        """Brings the statistics up to date, and looks for a plateau."""
        statistics, plateau = self.statistics, self.problem.spec.search.plateau
        statistics.generations = self._schedule.next_round(
            statistics.rounds, statistics.generations
        ).generations.stop
        statistics.rounds, statistics.seconds = statistics.rounds + 1, seconds
        statistics.candidates += sum(result.candidates for result in results)
        statistics.models += sum(result.models for result in results)
        statistics.island_cpu_seconds += sum(result.cpu_seconds for result in results)
        if self._size:
            covered = np.any([result.covered for result in results], axis=0)
            statistics.value, statistics.log10 = self.problem.monitor.update(
                self.monitor_state, covered, self._last.added, self.front
            )
        if plateau is None and selects_stepwise(self.problem.spec):
            self._history.append((statistics.generations, statistics.log10))
        if plateau is None or statistics.plateau_at is not None:
            return
        earlier = [
            log for at, log in self._history if at <= statistics.generations - plateau.generations
        ]
        self._history.append((statistics.generations, statistics.log10))
        if earlier and _gain(earlier[-1], statistics.log10) <= np.log10(1 + plateau.min_gain):
            statistics.plateau_at = statistics.generations

    def _thin(self, max_front: int) -> None:
        base, last = self._base(), self._last
        ids = np.concatenate([base.ids, last.ids])
        priorities = np.concatenate(
            [retention_priorities(self.problem, u.added) for u in (base, last)]
        )
        living = np.delete(np.arange(len(ids)), positions(ids, last.removed))
        best_first = living[np.argsort(-priorities[living], kind="stable")]
        dropped = ids[best_first[int(_THIN_TO * max_front) :]]
        self._drop(dropped)
        self.statistics.thinned += len(dropped)


def _gain(before: float | None, after: float | None) -> float:
    if before is None or after is None:
        return 0 if after is None else np.inf
    return after - before


def _for_islands(update: FrontUpdate) -> FrontUpdate:
    return replace(update, added=update.added.without("attributes"))


def _from_id(update: FrontUpdate, first: int) -> FrontUpdate:
    chosen = np.flatnonzero(update.ids >= first)
    return replace(update, added=update.added.take(chosen), ids=update.ids[chosen])


def _squashed(updates: list[FrontUpdate], dead: list[np.ndarray]) -> FrontUpdate:
    """One update with the same effect on an empty front."""
    gone = np.sort(np.concatenate(dead))
    populations, id_runs = [], []
    for update in updates:
        first, end = (
            np.searchsorted(gone, [update.ids[0], update.ids[-1] + 1])
            if len(update.ids)
            else (0, 0)
        )
        staying = np.delete(np.arange(len(update.ids)), positions(update.ids, gone[first:end]))
        populations.append(update.added.take(staying) if end > first else update.added)
        id_runs.append(update.ids[staying])
    tried = np.concatenate([update.tried for update in updates])
    errors = np.concatenate([update.errors for update in updates])
    added, ids = Population.concatenate(populations), np.concatenate(id_runs)
    return replace(updates[-1], added=added, ids=ids, removed=gone[:0], tried=tried, errors=errors)
