import pickle
import subprocess
import sys
from dataclasses import astuple
from datetime import date, datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skerry_engine.data.examples import EXAMPLES, example_table
from skerry_engine.data.table import Table
from skerry_engine.formats.container import pack, unpack
from skerry_engine.formats.dataset import read_dataset, write_dataset
from skerry_schema.limits import Limits
from tests.data.making import labelled, mentions, prepared, refusal

RNG = np.random.default_rng(0)
N = 60
Y = ["a", "b"] * (N // 2)
MIXED = {
    "size": np.where(np.arange(N) % 7, RNG.integers(1, 9, N), np.nan),
    "colour": RNG.choice(["red", "green", "NA"], N).tolist(),
    "zip": RNG.choice([3, 501], N),
    "member": RNG.random(N) < 0.5,
    "joined": [f"{day % 28 + 1:02}/03/2024" for day in range(N)],
    "y": Y,
}


@pytest.fixture(scope="module")
def encoder():
    return prepared(MIXED, kinds={"zip": "category"}).encoder


def standardised(x):
    return (x - x.mean(0)) / np.where(x.std(0) > 0, x.std(0), 1)


def test_features_are_one_hot_and_standardised():
    frame = pd.DataFrame({"u": RNG.normal(5, 3, N), "k": 9, "c": RNG.choice(list("pqr"), N)})
    dataset = prepared(frame.assign(y=Y))
    expected = standardised(pd.get_dummies(frame).to_numpy(float))
    np.testing.assert_allclose(dataset.search.x, expected, atol=1e-6)
    assert dataset.search.x.dtype == np.float32
    assert dataset.encoder.owner.tolist() == [0, 1, 2, 2, 2]


def test_held_out_rows_teach_the_encoder_nothing():
    x = np.array([1, 2, np.nan, 9, 1000, np.nan])
    columns = {"x": x, "c": list("ppqqrr"), "y": list("ababab")}
    dataset = prepared(columns, test_fraction=1 / 3, split="ordered")
    filled = np.array([1, 2, 2, 9])
    expected = (np.array([1000, 2]) - filled.mean()) / filled.std()
    np.testing.assert_allclose(dataset.test.x[:, 0], expected, rtol=1e-6)
    assert dataset.test.x[:, 1:].tolist() == [[-1, -1]] * 2  # `r` is neither `p` nor `q`


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_the_scale_of_a_column_does_not_matter(scale):
    columns = labelled(Y)
    found = prepared(columns | {"x": columns["x"] * scale}).search.x[:, 0]
    np.testing.assert_allclose(found, standardised(columns["x"]), atol=1e-6)


def test_infinities_and_far_values_stay_finite():
    dataset = prepared({"x": [1, 3, np.inf, -np.inf], "k": [0.1] * 4, "y": list("abab")})
    assert dataset.search.x.tolist() == [[-1, 0], [1, 0], [1, 0], [-1, 0]]
    assert dataset.encoder.from_array([[1e308, 5]]).tolist() == [[1e6, 0]]


def test_rare_and_surplus_levels_get_no_column():
    common = [f"c{k % 120}" for k in range(1200)]
    dataset = prepared(
        {"c": common, "d": ["p"] * 600 + ["q"] * 599 + ["r"], "y": Y * 20}, kinds={"c": "category"}
    )
    assert np.bincount(dataset.encoder.owner).tolist() == [100, 2]
    assert mentions(dataset.warnings, "'c'", "100 commonest")


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("PassengerId", RNG.permutation(N), "id"),
        ("Unnamed: 0", np.arange(N), "id"),
        ("record", np.arange(N) + 892, "id"),
        ("code", [f"A-{k}" for k in range(N)], "id"),
        ("account", [f"{k * 37:08}" for k in range(N)], "id"),
        ("remark", [f"note number {k}" for k in range(N)], "text"),
        ("x", np.arange(N), "number"),
        ("year", np.arange(N) + 1950, "number"),
        ("salary", RNG.permutation(N) * 997, "number"),
        ("acid", RNG.permutation(N), "number"),
        ("weight", RNG.random(N), "number"),
        ("weight", [*map(str, RNG.random(N - 2)), "?", "unknown"], "number"),
        ("count", ["07", *map(str, range(100, 218, 2))], "number"),
        ("rooms", ["1", "2", "3", "4+"] * 15, "category"),
        ("grade", pd.Categorical([1, 2, 3] * 20), "category"),
        ("when", [date(2024, 1, 1 + k % 30) for k in range(N)], "date"),
        ("when", pd.date_range("2024-01-01", periods=N, freq="h", tz="UTC"), "date"),
        ("wait", pd.to_timedelta(RNG.random(N), "h"), "number"),
        ("price", [Decimal(k) / 8 for k in range(N)], "number"),
        ("tags", [[k, 1] for k in range(N)], "text"),
        ("nothing", [None] * N, "empty"),
    ],
)
def test_the_kind_of_a_column(name, values, kind):
    table = Table.from_frame(labelled(Y) | {"other": RNG.random(N), name: values})
    assert {column.name: column.kind for column in table.columns}[name] == kind
    dataset = prepared(table)
    is_used = kind in ("number", "category", "date")
    assert (name in dataset.encoder.features) == is_used
    assert mentions(dataset.warnings, "Left out", repr(name)) != is_used


def test_kinds_override_the_guess():
    columns = labelled(Y) | {"id": np.arange(N), "zip": [3, 501, 7] * 20}
    dataset = prepared(columns, kinds={"id": "number", "zip": "category", "x": "id"})
    assert dataset.encoder.features == ["id", "zip"]
    assert dataset.encoder.owner.tolist() == [0, 1, 1, 1]
    assert dataset.warnings == []


def test_a_stray_word_is_missing_in_training_and_in_use():
    x = RNG.random(N)
    dataset = prepared({"x": ["oops", *map(str, x[1:])], "y": Y})
    np.testing.assert_array_equal(
        dataset.search.x, prepared({"x": [None, *x[1:]], "y": Y}).search.x
    )
    assert mentions(dataset.warnings, "'oops' in row 1")
    assert dataset.encoder.from_array([["oops"]]) == dataset.search.x[0]


@pytest.mark.parametrize(
    "row",
    [
        {"size": 3.0, "colour": " red", "zip": "00501", "member": "TRUE", "joined": "2024-03-05"},
        {"SIZE": "3", "Colour": "Red", "ZIP": 501.0, "member": 1, "joined": date(2024, 3, 5)},
        {"joined": datetime(2024, 3, 5), "y": 0, "member": True, "zip": "501.0", "colour": "red"}
        | {"size": "3e0", "extra": {"a": []}},
    ],
)
def test_a_value_encodes_the_same_in_any_type(encoder, row):
    plain = {"size": 3, "colour": "red", "zip": 501, "member": True, "joined": "05/03/2024"}
    expected = encoder.transform(Table.from_records([plain]))
    np.testing.assert_array_equal(encoder.transform(Table.from_records([row])), expected)


def test_every_container_encodes_the_same(encoder):
    expected = prepared(MIXED, kinds={"zip": "category"}).search.x
    frame = pd.DataFrame(MIXED).replace("NA", None)
    records = frame.to_dict("records")
    records[1] |= {"size": str(records[1]["size"]), "member": str(records[1]["member"])}
    tables = [
        Table.from_frame(frame.iloc[:, ::-1]),
        Table.from_frame(frame.convert_dtypes()),
        Table.from_frame(pl.DataFrame(MIXED).with_columns(pl.col("colour").cast(pl.Categorical))),
        Table.from_records(records),
    ]
    for table in tables:
        np.testing.assert_array_equal(encoder.transform(table), expected)
    np.testing.assert_array_equal(encoder.from_array(frame.iloc[:, :-1].to_numpy()), expected)
    assert encoder.transform(Table.from_records([])).shape == (0, expected.shape[1])


def test_bad_rows_for_prediction_are_refused(encoder):
    row = {"size": 3, "colour": "red", "zip": 3, "member": True, "joined": None}
    error = refusal(encoder.transform, Table.from_records([row, row | {"size": "big"}]))
    assert "'size' has 'big' in row 2" in error.detail
    error = refusal(encoder.transform, Table.from_records([{"size": 3}]))
    assert (error.code, "'colour'" in error.detail) == ("unknown_column", True)
    assert "5 columns" in refusal(encoder.from_array, np.zeros((2, 3))).detail


def test_names_that_differ_only_in_case_stay_distinct():
    columns = {"Skew.Maxis": RNG.random(N), "Skew.maxis": RNG.random(N), "w": RNG.random(N), "y": Y}
    test = {"Y": Y, "W": columns["w"]} | {name: columns[name] for name in list(columns)[1::-1]}
    dataset = prepared(columns, test=test, independent_rows=True)
    np.testing.assert_array_equal(dataset.test.x, dataset.search.x)
    del test["Skew.Maxis"]
    assert "'Skew.Maxis'" in refusal(prepared, columns, test=test).detail


def test_too_many_encoded_cells_are_refused():
    error = refusal(prepared, {"c": list("pqr") * 20, "y": Y}, limits=Limits(max_cells=179))
    assert (error.code, error.context["limit"]) == ("limit_exceeded", "max_cells")


def test_a_dataset_survives_storage_and_pickling():
    dataset = prepared(MIXED, test_fraction=0.25, group="size")
    stored = read_dataset(unpack("dataset", 1, pack("dataset", 1, write_dataset(dataset))))
    copy = pickle.loads(pickle.dumps(stored))
    assert (copy.classes, copy.encoder) == (dataset.classes, dataset.encoder)
    assert (copy.fingerprints, copy.validation) == (dataset.fingerprints, None)
    np.testing.assert_equal(astuple(copy.split("test")), astuple(dataset.test))


def test_the_engine_needs_no_frame_library():
    script = """
import sys
class Absent:
    def find_spec(self, name, *rest):
        if name in ("pandas", "polars"):
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Absent())
from skerry_engine.data.table import Table
print(Table.from_records([{"a": 1}, {"a": "x"}, {"a": None}]).columns[0].missing)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "1\n"


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_is_ready_to_search(name):
    table, info = example_table(name), EXAMPLES[name]
    dataset = prepared(table, target=info.target, task=info.task, test_fraction=0.25)
    assert len(dataset.encoder.features) == len(table.columns) - 1
    assert dataset.warnings == []
    assert example_table(name, rows=40).n_rows == 40


def test_synthetic_examples_follow_their_definitions():
    sine, other = (example_table("noisy_sine", seed=seed).arrow.to_pydict() for seed in (0, 1))
    assert sine["x"] == other["x"] == [k / 10 for k in range(63)]
    assert sine["target"] != other["target"]
    assert np.std(sine["target"] - np.sin(sine["x"])) == pytest.approx(0.3, abs=0.06)
    classes = example_table("ripley", rows=20_000).arrow.to_pandas().groupby("class")
    np.testing.assert_allclose(classes.mean(), [[-0.2, 0.3], [0.05, 0.7]], atol=0.02)
    np.testing.assert_allclose(classes.var(), [[0.28, 0.03], [0.1525, 0.03]], rtol=0.05)
