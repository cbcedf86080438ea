import moocore
import numpy as np
import pytest

from skerry_engine.archive import empty_archive
from skerry_engine.archive.index import Index
from tests.engine import naive

WIDTHS = [2, 3, 6, 12, 42]


def non_dominated(points):
    """Positions of the points that none dominates, when minimising; of equal ones, the first."""
    points = np.ascontiguousarray(points, np.float32)
    return empty_archive(points.shape[1]).screen(points, np.arange(len(points))).survivors


def crowd(width, levels, n=1_700, seed=0):
    """Near a simplex, so that many survive; few levels make ties; some are copies or worse."""
    rng = np.random.default_rng([seed, width, levels])
    points = np.floor(rng.dirichlet(np.ones(width), n) * levels * width / 2).astype(np.float32)
    copies = rng.integers(n, size=(2, n // 3))
    points[copies[0]] = points[copies[1]] + (rng.random((n // 3, width)) < 1 / width)
    return points - 3, rng.permutation(n)


@pytest.mark.parametrize("levels", [2, 9, 1000])
@pytest.mark.parametrize("width", WIDTHS)
def test_an_archive_fed_in_batches_keeps_exactly_the_unbeaten(width, levels):
    points, keys = crowd(width, levels)
    archive, members = empty_archive(width), set()
    for batch in np.split(np.arange(len(points)), [1, 1, 40, 1_150, 1_200, 1_500]):
        survivors, beaten = archive.screen(points[batch], keys[batch])
        ids = batch[survivors]
        archive = archive.after(points[ids], keys[ids], ids, beaten)
        members = members - set(beaten) | set(ids)
    expected = naive.unbeaten(points, keys)
    assert sorted(members) == expected.tolist()
    np.testing.assert_array_equal(archive.points(), points[expected])


@pytest.mark.parametrize("levels", [2, 9, 1000])
@pytest.mark.parametrize("width", WIDTHS[1:])
def test_the_parts_of_a_recheck_find_exactly_the_beaten(width, levels):
    points, keys = crowd(width, levels)
    ids = np.concatenate([naive.unbeaten(points[:900], keys[:900]), np.arange(900, len(points))])
    archive = empty_archive(width)
    for batch in (ids[ids < 900], ids[ids >= 900]):
        archive = archive.after(points[batch], keys[batch], batch, ids[:0])
    losers = np.concatenate([archive.recheck(0, 900, part, 5) for part in (range(2), range(2, 5))])
    assert np.setdiff1d(ids, losers).tolist() == naive.unbeaten(points, keys).tolist()


@pytest.mark.parametrize("width", WIDTHS)
def test_an_archive_is_never_changed_in_place(width):
    points, keys = crowd(width, 9)
    ids = non_dominated(points)
    archive = empty_archive(width).after(points[ids], keys[ids], ids, ids[:0])
    best = np.full((1, width), -9, np.float32)
    verdict = archive.screen(best, np.array([0]))
    later = archive.after(best, np.array([0]), np.array([9_999]), verdict.beaten)
    np.testing.assert_array_equal(later.points(), best)
    np.testing.assert_array_equal(archive.points(), points[ids])


@pytest.mark.parametrize("width", WIDTHS)
def test_the_index_counts_like_the_definition(width):
    points, _ = crowd(width, 9)
    queries = points[::7] + np.random.default_rng(1).integers(3, size=(len(points[::7]), 1))
    index = Index.over(points)
    no_worse = [(points <= query).all(axis=1).sum() for query in queries]
    better = [naive.dominates(points, query).sum() for query in queries]
    assert index.count_below(queries).tolist() == no_worse
    assert index.count_below(queries, strictly=True).tolist() == better
    covered = [(points <= query).all(axis=1).any() for query in queries - 1]
    assert index.covers(queries - 1).tolist() == covered


def test_a_deep_tree_agrees_with_moocore():
    points, _ = crowd(6, 30, n=30_000)
    np.testing.assert_array_equal(
        np.unique(points[non_dominated(points)], axis=0),
        np.unique(points[moocore.is_nondominated(points)], axis=0),
    )
