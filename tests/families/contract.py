"""The checks that every family must pass. A subclass supplies the `family` fixture."""

import numpy as np
import pytest
from scipy.special import softmax

from skerry_engine.formats.container import pack, unpack
from tests.families.samples import frozen, quick_params, sample


def inputs(family, x):
    """`scores` is given probabilities where the others are given features."""
    if family.name != "scores":
        return x
    angles = 2 * np.pi * np.arange(family.n_classes) / family.n_classes
    return frozen(softmax(3 * x[:, :2] @ [np.cos(angles), np.sin(angles)], axis=1))


def fit(family, x, y, params=None, seed=0):
    return family.fit(params or quick_params(family), inputs(family, x), y, seed)


def checked_outputs(family, state, x):
    outputs = family.outputs(state, inputs(family, x))
    assert outputs.shape == ((len(x), family.n_classes) if family.n_classes else (len(x),))
    assert outputs.dtype == np.float64
    assert np.isfinite(outputs).all()
    assert family.is_sound(state, inputs(family, x).shape[1])
    return outputs


def skill(family, state, x, y):
    """1 for a perfect model, and 0 or less for one that ignores the features."""
    outputs = checked_outputs(family, state, x)
    if family.n_classes is None:
        return 1 - np.mean((outputs - y) ** 2) / y.var()
    return 1 - np.mean(outputs.argmax(axis=1) != y) / (1 - np.bincount(y).max() / len(y))


@pytest.mark.filterwarnings("error")
class Contract:
    def test_it_learns_and_says_nothing(self, family, capfd):
        state = fit(family, *sample(family.n_classes))
        assert skill(family, state, *sample(family.n_classes, seed=1)) > 0.65
        assert capfd.readouterr() == ("", "")

    def test_if_it_takes_weights_the_heavy_rows_prevail(self, family):
        if not family.takes_weights() or family.precalibrated:
            return
        x, y = sample(family.n_classes, rows=240)
        is_heavy = np.arange(len(y)) % 2 == 0
        contrary = (y + 1) % family.n_classes if family.n_classes else -y
        mixed, weights = np.where(is_heavy, y, contrary), frozen(np.where(is_heavy, 1.98, 0.02))
        state = family.fit(quick_params(family), x, mixed, 0, sample_weight=weights)
        assert skill(family, state, *sample(family.n_classes, seed=1)) > 0.6

    def test_the_same_arguments_give_the_same_state(self, family):
        x, y = sample(family.n_classes)
        first, second = (fit(family, x, y, seed=2**32 - 1) for _ in range(2))
        np.testing.assert_equal(first, second)

    def test_a_stored_state_gives_the_same_outputs(self, family):
        x, y = sample(family.n_classes)
        state = fit(family, x, y)
        stored = {key: frozen(a) for key, a in unpack("state", 1, pack("state", 1, state)).items()}
        fresh = type(family)(family.n_classes)
        assert np.array_equal(checked_outputs(fresh, stored, x), checked_outputs(family, state, x))

    def test_outputs_do_not_depend_on_the_batch(self, family):
        state = fit(family, *sample(family.n_classes))
        x, _ = sample(family.n_classes, rows=4200, seed=1)  # more than any family's inner batch
        whole = checked_outputs(family, state, x)
        for rows in (slice(0, 1), slice(4199, None), slice(None, None, -7)):
            part = checked_outputs(family, state, x[rows])
            np.testing.assert_allclose(part, whole[rows], rtol=1e-10, atol=1e-10)

    def test_it_takes_no_rows_and_far_away_rows(self, family):
        x, y = sample(family.n_classes)
        state = fit(family, x, y)
        checked_outputs(family, state, x[:0])
        checked_outputs(family, state, x * 1e6)

    @pytest.mark.parametrize("rows", [2, 5])
    def test_it_fits_a_tiny_fold(self, family, rows):
        x, y = sample(family.n_classes)
        checked_outputs(family, fit(family, x[:rows], y[:rows]), x)

    def test_constant_columns_do_no_harm(self, family):
        x, y = sample(family.n_classes)
        padded = np.pad(x, [(0, 0), (0, 2)])
        assert skill(family, fit(family, padded, y), padded, y) > 0.65
        checked_outputs(family, fit(family, np.zeros_like(x), y), x)

    def test_it_fits_a_constant_target(self, family):
        x, y = sample(family.n_classes)
        outputs = checked_outputs(family, fit(family, x, np.ones_like(y)), x)
        if family.n_classes is None:
            np.testing.assert_allclose(outputs, 1)

    @pytest.mark.parametrize("end", ["low", "high"])
    def test_it_fits_at_the_ends_of_its_ranges(self, family, end):
        x, y = sample(family.n_classes, rows=24)
        params = {hyper.name: float(getattr(hyper, end)) for hyper in family.hypers}
        state = fit(family, x, y, params)
        checked_outputs(family, state, x)
        assert family.bulk(params) >= 0
        assert set(family.complexity(state)) == set(family.complexities)
        assert all(0 <= value < np.inf for value in family.complexity(state).values())

    def test_its_defaults_lie_in_its_ranges(self, family):
        for hyper in family.hypers:
            assert hyper.low <= hyper.start <= hyper.high
            assert hyper.low > 0 or not hyper.log
        assert family.generations >= 1
        assert family.folds >= 2
