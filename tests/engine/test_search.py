from collections import deque
from dataclasses import astuple

import moocore
import numpy as np
import pytest

from skerry_engine.archive.population import Population
from skerry_engine.families.linear import Mlr
from skerry_engine.formats.checkpoint import read_checkpoint, write_checkpoint
from skerry_engine.formats.container import UnreadableError, pack
from skerry_engine.formats.front import read_front, write_front
from skerry_engine.indicators.coverage import g_of
from skerry_engine.problems import make_problem
from skerry_engine.search import islands
from skerry_engine.search.central_archive import CentralArchive
from skerry_engine.search.front_copy import FrontCopy
from skerry_engine.search.schedule import Schedule
from skerry_engine.search.scoring import conclude, score_part
from skerry_schema.errors import Refusal
from tests.engine import naive
from tests.engine.jobs import blobs, resolved, run, score, tradeoff

THREE, TWO = blobs([40, 50, 60], spread=0.8), blobs([60, 70], spread=0.5)
PAPER = {"preset": "paper", "generations": 120}
# So many survive a round that the central archive leaves their checks to the islands.
FIVE, CROWDED = blobs([30] * 5, spread=1), {**PAPER, "generations": 60, "cost_samples": 120}
CASES = {
    "surface": (THREE, "knn", {**PAPER, "cost_samples": 20}),
    "thinned": (THREE, "knn", {**PAPER, "cost_samples": 20, "max_front": 150}),
    "crowded": (FIVE, "knn", CROWDED),
    "crowded and thinned": (FIVE, "knn", {**CROWDED, "max_front": 2_500}),
    "unchecked": (blobs([60] * 6, spread=0.6), "knn", {**CROWDED, "generations": 130}),
    "raced": (THREE, "svm", {"generations": 14, "cost_samples": 30, "folds": 3}),
    "curve": (TWO, "rbf", PAPER),
    "separability": (THREE, "mlr", {**PAPER, "problem": {"kind": "separability"}}),
    "subsets": (THREE, "knn", {"generations": 30, "problem": tradeoff("log_loss", "n_features")}),
}


def search(spec, dataset, groups, restart_at=None, stop_after=None):
    """The protocol by hand, with islands grouped as given, and maybe a crash on the way."""

    def start(archive):
        running = [islands.IslandGroup(make_problem(spec, dataset), group) for group in groups]
        return archive, running, deque(archive.opening_updates())

    problem = make_problem(spec, dataset)
    archive, running, updates = start(CentralArchive(problem))
    while (
        this := Schedule.of(problem).next_round(
            archive.statistics.rounds, archive.statistics.generations
        )
    ).generations:
        update = updates.popleft()
        updates.append(archive.merge([group.run(this, update) for group in running]))
        if this.number == stop_after:
            break
        if this.number == restart_at:
            saved = read_checkpoint(write_checkpoint(archive.state()))
            archive, running, updates = start(CentralArchive(problem, saved))
    return archive


@pytest.mark.parametrize("case", CASES)
def test_the_front_depends_on_neither_the_grouping_of_islands_nor_a_restart(case):
    rows, family, options = CASES[case]
    job = resolved(rows, family, **options)
    whole = search(*job, [range(4)])
    restarted = [search(*job, [range(4)], restart_at=number) for number in (2, 3)]
    for other in (search(*job, [range(1), range(1, 4)]), *restarted):
        assert other.statistics == whole.statistics
        np.testing.assert_equal(astuple(other.front()), astuple(whole.front()))
        np.testing.assert_equal(vars(other.reservoir), vars(whole.reservoir))


@pytest.mark.parametrize("case", ["surface", "crowded", "curve", "subsets"])
def test_the_front_is_exactly_what_no_candidate_beats(case, monkeypatch):
    populations, collect = [], islands.population_of
    monkeypatch.setattr(
        islands, "population_of", lambda *a: populations.append(collect(*a)) or populations[-1]
    )
    rows, family, options = CASES[case]
    outcome = run(rows, family, **options)
    everything = Population.concatenate(populations)
    expected = everything.points[naive.unbeaten(everything.points, everything.keys)]
    assert outcome.result.candidates == len(everything)
    assert sorted(outcome.members.points.tolist()) == sorted(expected.tolist())


def test_islands_take_over_the_checks_of_a_crowded_round(monkeypatch):
    losers, recheck = [], FrontCopy.recheck
    monkeypatch.setattr(FrontCopy, "recheck", lambda *a: losers.append(recheck(*a)) or losers[-1])
    run(FIVE, **CROWDED)
    assert sum(len(found) > 0 for found in losers) >= 2


@pytest.mark.parametrize("stop_after", [1, 2, 3])
def test_a_front_is_non_dominated_wherever_the_search_stops(stop_after):
    front = search(*resolved(FIVE, **CROWDED), [range(4)], stop_after=stop_after).close()
    assert moocore.is_nondominated(front.points).all()


@pytest.mark.parametrize("classes", [2, 5, 9])
def test_g_from_the_workers_parts_is_g_of_the_whole_front(classes):
    job = resolved(blobs([40] * classes, spread=1), **CROWDED, data={"test_fraction": 0.3})
    archive = search(*job, [range(4)])
    members = archive.close()
    owner = np.arange(len(members.models)) % 2
    parts = [score_part(archive.problem, members, owner == worker) for worker in range(3)]
    outcome = conclude(archive, parts, "generations")
    for split in ("search", "test"):
        rates = outcome.problem.values(outcome.points(split), split, np.float32)
        assert outcome.result.scores[split]["G"] == g_of(rates)


def test_another_seed_gives_another_front():
    fronts = [run(THREE, **PAPER, seed=seed).values("search").tolist() for seed in (0, 0, 1)]
    assert fronts[0] == fronts[1] != fronts[2]


def test_of_equal_candidates_the_simpler_model_stays():
    x, y = blobs([30, 30, 30], spread=30)
    outcome = run((x, y), {"name": "knn", "ranges": {"k": [1, 12]}}, **PAPER)
    assert outcome.values("search").tolist() == [[0] * 6]
    assert outcome.parameters(0)["k"] == 12


def test_thinning_bounds_the_front_and_reports_its_cost():
    options = {**PAPER, "cost_samples": 100}
    full, thin = run(THREE, **options), run(THREE, **options, max_front=100)
    assert thin.result.front_size <= 100 < full.result.front_size
    assert thin.result.thinning.loss == pytest.approx(score(full) - score(thin), abs=0.03)
    assert thin.result.thinning.loss > 0.02
    assert full.result.thinning is None


def test_members_that_await_their_checks_do_not_count_against_max_front():
    options = {**PAPER, "generations": 100, "cost_samples": 400}
    rows = blobs([60] * 3, spread=1)
    result = run(
        rows, **options, max_front=round(1.1 * run(rows, **options).result.front_size)
    ).result
    assert result.thinning is None


def test_a_plateau_stops_the_search():
    outcome = run(TWO, preset="paper", plateau={"generations": 100})
    assert outcome.result.stopped_by == "plateau"
    assert 100 < outcome.result.generations < 2_500


def test_a_model_that_diverges_never_enters_the_front(monkeypatch):
    outputs, calls = Mlr.outputs, iter(range(10**6))

    def every_other_diverges(self, state, x):
        return outputs(self, state, x) * (np.nan if next(calls) % 2 else 1)

    problem = make_problem(*resolved(THREE, "mlr", **PAPER))
    monkeypatch.setattr(Mlr, "outputs", every_other_diverges)
    archive = search(problem.spec, problem.dataset, [range(4)])
    assert archive.statistics.candidates == 60 * 50
    assert np.isfinite(archive.front().models.losses).all()
    monkeypatch.setattr(Mlr, "outputs", lambda self, state, x: np.full((len(x), 3), np.nan))
    with pytest.raises(Refusal, match="diverged"):
        run(THREE, "mlr", **PAPER)


@pytest.mark.parametrize("case", CASES)
def test_an_outcome_is_the_same_after_storage(case):
    rows, family, options = CASES[case]
    outcome = run(rows, family, **options, data={"test_fraction": 0.3})
    stored = read_front(write_front(outcome))
    assert stored.result == outcome.result
    for split in ("search", "test"):
        assert stored.front_table(split).equals(outcome.front_table(split))
        np.testing.assert_array_equal(stored.outputs(0, split), outcome.outputs(0, split))


def test_a_later_format_is_refused_by_name():
    with pytest.raises(UnreadableError, match="Upgrade"):
        read_front(pack("Skerry front", 99, {}))
