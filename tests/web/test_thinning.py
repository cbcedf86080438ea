import numpy as np
import pytest

from skerry_service.figures.thinning import lower_left, thin, thinning_note


def naive_lower_left(points):
    unbeaten = {
        (x, y)
        for x, y in points
        if not any(a <= x and b <= y and (a, b) != (x, y) for a, b in points)
    }
    return sorted(unbeaten)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("levels", [3, 20, 1000])
def test_lower_left_matches_the_definition(seed, levels):
    points = np.random.default_rng(seed).integers(levels, size=(120, 2)) / levels
    points = points[points.sum(axis=1) > 0.5]
    kept = points[lower_left(*points.T)]
    assert list(map(tuple, kept)) == naive_lower_left(list(map(tuple, points)))


@pytest.mark.parametrize("seed", range(5))
def test_thinning_keeps_every_extreme_and_the_order(seed):
    values = np.random.default_rng(seed).normal(size=(20_000, 6))
    values[::7, 2] = np.nan
    order = np.argsort(values[:, 0] + values[:, 1])
    kept = thin(order, values.T, 100)
    assert 100 <= len(set(kept)) == len(kept) <= 112
    assert np.array_equal(np.nanmin(values[kept], axis=0), np.nanmin(values, axis=0))
    assert np.array_equal(np.nanmax(values[kept], axis=0), np.nanmax(values, axis=0))
    assert np.array_equal(kept, order[np.isin(order, kept)])
    assert (kept[0], kept[-1]) == (order[0], order[-1])


def test_a_column_that_is_undefined_has_no_extremes():
    assert len(thin(np.arange(50), [np.full(50, np.nan)], 10)) == 10


def test_a_small_front_is_left_whole_and_says_nothing():
    order = np.array([2, 0, 1])
    assert np.array_equal(thin(order, [], 3), order)
    assert thinning_note(3, 3) == ""
