"""The target under another name or coding is no feature. What only predicts it is one."""

import numpy as np
import pytest

from tests.data.making import notices, prepared

RNG = np.random.default_rng(0)
N = 150
X, K = RNG.normal(size=N), RNG.integers(3, size=N)
Y = np.array(["low", "mid", "top"])[K]
PRICE = RNG.lognormal(12, 0.5, N).round()
ROWS = np.arange(N)


def features(y, task="classification", **columns):
    return prepared({"x": X, **columns, "y": y}, task=task, test_fraction=0.25).encoder.features


@pytest.mark.parametrize(
    "copy",
    [
        K * 10 + 5,
        np.array(["T", "L", "M"])[K],
        np.where(ROWS % 4, Y, np.char.upper(Y)),
        np.where(ROWS % 5, K, np.nan),
        np.array(["", "x", "xx"])[K],
    ],
    ids=["numbers", "letters", "untidy", "with gaps", "blank for one class"],
)
def test_a_recoded_target_is_left_out(copy):
    dataset = prepared({"x": X, "band": copy, "y": Y}, test_fraction=0.25)
    assert dataset.encoder.features == ["x"]
    assert notices(dataset.warnings) == {"target_copies": {"columns": ["band"]}}


@pytest.mark.parametrize("name", ["code", "class_id"])
def test_a_code_for_each_of_many_classes_is_no_id_to_group_by(name):
    y = RNG.integers(40, size=800)
    dataset = prepared({"x": RNG.random(800), name: y * 7 % 40, "y": y}, test_fraction=0.25)
    assert (dataset.encoder.features, dataset.search.groups) == (["x"], None)


def test_dummies_of_the_target_are_left_out_but_one_sure_sign_stays():
    assert features(Y, a=K == 0, b=K != 1) == features(Y, a=K == 0, b=K == 1, c=K == 2) == ["x"]
    assert features(Y, feathers=K == 2) == ["x", "feathers"]


@pytest.mark.parametrize(
    "column",
    [np.where(ROWS % 30, K, 2 - K), K + RNG.random(N) / 2, 2 * K + ROWS % 2],
    ids=["nearly always right", "separates", "finer"],
)
def test_a_column_that_predicts_the_class_stays(column):
    assert features(Y, z=column) == ["x", "z"]


@pytest.mark.parametrize(
    "copy",
    [PRICE, (PRICE / 1000).round(1), 32 - PRICE * 1.8, np.log10(PRICE).round(4), np.log1p(PRICE)],
    ids=["same", "thousands", "linear", "rounded logarithm", "log1p"],
)
def test_a_quantity_in_another_unit_is_left_out(copy):
    assert features(PRICE, "regression", z=copy) == ["x"]
    assert features(copy, "regression", z=PRICE) == ["x"]


def test_a_column_that_predicts_the_quantity_stays():
    assert features(PRICE, "regression", z=PRICE + RNG.normal(0, 50, N)) == ["x", "z"]
    assert features(np.sort(PRICE), "regression", z=ROWS / 7) == ["x", "z"]


def test_a_few_rows_can_match_by_chance():
    assert prepared({"z": [1, 2, 1, 2], "y": list("abab")}).encoder.features == ["z"]


def test_a_copy_is_used_once_its_kind_is_given():
    assert prepared({"z": K, "y": Y}, kinds={"z": "number"}).encoder.features == ["z"]
