"""Columns that would give a wrong model if they were only standardised."""

import numpy as np
import pytest

from skerry_engine.data.table import Table
from skerry_engine.formats.container import pack, unpack
from skerry_engine.formats.encoder import read_encoder, write_encoder
from tests.data.making import mentions, notices, prepared, refusal

N = 200
Y = ["a", "b"] * (N // 2)


def ages(seed):
    return np.random.default_rng(seed).integers(18, 80, N).astype(float)


@pytest.mark.parametrize("n_rows", [1, 5, 130])
@pytest.mark.parametrize("codes", [[-999], [88888], [-1e300], [2**31 - 1, -(2**31)], [1e9, 1e20]])
def test_a_few_huge_values_leave_the_rest_their_spread(codes, n_rows):
    x = ages(n_rows)
    x[: n_rows + 1] = np.resize(codes, n_rows + 1)
    dataset = prepared({"age": x, "y": Y})
    encoded, rest = dataset.search.x[:, 0], slice(n_rows + 1, None)
    assert np.corrcoef(encoded[rest], x[rest])[0, 1] > 0.9999
    assert encoded[rest].std() > 0.4
    assert not encoded[rest].min() <= encoded[0] <= encoded[rest].max()
    furthest = max(map(float, codes), key=lambda code: abs(code - 50))
    assert mentions(dataset.warnings, "'age'", repr(furthest), "clipped")
    stored = read_encoder(unpack("encoder", 1, pack("encoder", 1, write_encoder(dataset.encoder))))
    np.testing.assert_array_equal(stored.from_array(x), dataset.search.x)


def test_a_code_for_unknown_is_found_among_flags_and_dates():
    days = [f"2022-03-{1 + k % 28:02}" for k in range(N - 1)]
    dataset = prepared(
        {"f": [0, 1] * 99 + [1, 99], "d": [*days, "9999-12-31"], "y": Y}, kinds={"d": "number"}
    )
    assert (dataset.search.x[:-1].std(axis=0) > 0.9).all()
    assert mentions(dataset.warnings, "'d' has '9999-12-31' in row 200")


def test_a_huge_value_outside_the_features_of_the_search_is_named():
    x = np.append(ages(0)[1:], 1e12)
    warnings = prepared({"x": x, "y": Y}, test_fraction=0.2, split="ordered").warnings
    assert mentions(warnings, "'x' has 1000000000000.0 in row 200", "no search row")
    assert mentions(prepared({"x": ages(1), "y": x}, task="regression").warnings, "'y'", "row 200")


ORDINARY = {
    "heavy tail": lambda rng: rng.lognormal(0, 2, N),
    "mostly zero": lambda rng: rng.exponential(500, N) * (rng.random(N) < 0.05),
    "doses": lambda rng: rng.choice([0, 1, 10, 500], N),
    "large offset": lambda rng: 1e9 + rng.random(N),
    "microseconds": lambda rng: 1.7e15 + rng.integers(9, size=N),
    "tiny unit": lambda rng: rng.normal(0, 1e-19, N),
    "cosines": lambda rng: np.cos(rng.integers(8, size=N) * np.pi / 2),
    "round-off in one level": lambda rng: rng.choice([0.3, 0.1 + 0.2, 1], N),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("shape", ORDINARY)
def test_an_ordinary_column_is_only_standardised(shape, seed):
    x = ORDINARY[shape](np.random.default_rng(seed))
    dataset = prepared({"x": x, "y": Y})
    np.testing.assert_allclose(dataset.search.x[:, 0], (x - x.mean()) / x.std(), atol=1e-5)
    assert dataset.warnings == []


def test_a_column_of_many_magnitudes_brings_a_warning():
    assert mentions(prepared({"x": np.logspace(0, 30, N), "y": Y}).warnings, "'x'", "logarithm")


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_round_off_is_no_signal(dtype):
    shares = np.random.default_rng(0).dirichlet([1, 1, 1], N).astype(dtype)
    total = shares.sum(axis=1)
    columns = {"total": total * dtype(100)} | ({"rest": 1 - total} if dtype is np.float64 else {})
    dataset = prepared(columns | {"y": Y})
    assert not dataset.search.x.any()
    assert all(mentions(dataset.warnings, repr(name), "round-off") for name in columns)
    assert "not vary" in refusal(prepared, {"x": ages(0), "y": total}, task="regression").detail


def visits(seed):
    rng = np.random.default_rng(seed)
    who = rng.integers(25, size=N)
    return who, {"x": rng.random(N), "y": rng.permutation(25)[who] % 2}


@pytest.mark.parametrize("spell", [lambda k: k + 500, lambda k: f"C{k}"], ids=["number", "text"])
def test_an_id_that_repeats_is_left_out(spell):
    who, columns = visits(0)
    columns["CustomerID"] = list(map(spell, who.tolist()))
    dataset = prepared(columns)
    assert dataset.encoder.features == ["x"]
    assert mentions(dataset.warnings, "'CustomerID'", "data.group")
    assert prepared(columns, group="CustomerID").warnings == []
    assert len(prepared(columns, target="CustomerID").classes) == 25


@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_acts_as_an_id_groups_the_rows_whatever_it_is_called(seed):
    who, columns = visits(seed)
    for values in (who, [f"horse {k}" for k in who]):
        dataset = prepared(columns | {"häst": values})
        assert "häst" not in dataset.encoder.features
        assert len(set(zip(who, dataset.search.groups, strict=True))) == len(set(who))
        assert len(set(dataset.search.groups)) == len(set(who))
    assert prepared({"score": who, "y": who > 12}).warnings == []


def test_a_few_codes_named_like_an_id_are_a_category():
    dataset = prepared({"site_id": [1, 2, 3, 4] * 50, "y": Y})
    assert (dataset.encoder.parts[0].levels, dataset.search.groups) == (list("1234"), None)


@pytest.mark.parametrize(
    ("factor", "is_far"), [(1, False), (1.1, False), (12, True), (1e-3, True), (-1, True)]
)
def test_rows_to_predict_in_another_unit_bring_a_warning(factor, is_far):
    encoder = prepared({"age": ages(0), "other": ages(1), "y": Y}).encoder
    rows = {"age": ages(2) * factor, "other": np.append(ages(3)[5:], [900] * 5)}
    found = notices(encoder.warnings(Table.from_frame(rows)))
    assert found == ({"outside_training_range": {"columns": ["age"]}} if is_far else {})
