"""Seeded random tables, saved in ways that must not change what is read."""

from datetime import time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skerry_engine.data.table import Table
from tests.data.making import mentions, parquet, prepared, refusal, workbook

SEEDS = range(8)


def random_rows(seed):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(12, 80))
    columns = [
        rng.choice(["north", "south", "east"], n).tolist(),
        rng.integers(1, 900, n).tolist(),
        (rng.integers(100, 9000, n) / 4 + 0.25).tolist(),
        rng.choice(["yes", "no"], n).tolist(),
    ]
    return [["shop", "visits", "sales", "y"], *map(list, zip(*columns, strict=True))]


def saved(rows, seed):
    """With a separator, a decimal mark and an encoding that depend on the seed, or as xlsx."""
    if seed % 4 == 3:
        return workbook(data=rows)
    separator, mark = [(",", "."), (";", ","), ("\t", ".")][seed % 4]
    lines = (separator.join(str(value).replace(".", mark) for value in row) for row in rows)
    return "\n".join(lines).encode("utf-16" if seed % 8 > 3 else "utf-8")


def rows_of(table):
    return [table.names, *(list(row.values()) for row in table.arrow.to_pylist())]


def summary(rows, label, how=sum):
    return [label, how([row[1] for row in rows[1:]]), how([row[2] for row in rows[1:]]), ""]


def mean(values):
    return round(sum(values) / len(values), 2)


EXTRA_ROWS = {
    "total": lambda rows: [*rows, summary(rows, "合計")],
    "total with no label": lambda rows: [*rows, summary(rows, "")],
    "total of one column": lambda rows: [*rows, ["Razem", "", summary(rows, "")[2], ""]],
    "total on top": lambda rows: [rows[0], summary(rows, "Итого"), *rows[1:]],
    "total and mean": lambda rows: [*rows, summary(rows, "Somme"), summary(rows, "Moy", mean)],
    "total and note": lambda rows: [*rows, summary(rows, "Totaal"), ["Bron: kassa"]],
    "mean": lambda rows: [*rows, summary(rows, "Media", mean)],
    "units": lambda rows: [rows[0], ["", "1/day", "EUR", "-"], *rows[1:]],
    "units of none": lambda rows: [rows[0], ["", "-", "-", ""], *rows[1:]],
    "units and types": lambda rows: [
        rows[0],
        ["text", "count", "amount", "label"],
        ["", "", "[€]", ""],
        *rows[1:],
    ],
}


@pytest.mark.parametrize("seed", SEEDS)
def test_a_plain_table_is_read_whole_and_quietly(read, seed):
    table, warnings = read(saved(random_rows(seed), seed))
    assert (rows_of(table), warnings) == (random_rows(seed), [])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("extra", EXTRA_ROWS)
def test_rows_that_are_no_cases_are_skipped_with_a_warning(read, extra, seed):
    rows = random_rows(seed)
    table, warnings = read(saved(EXTRA_ROWS[extra](rows), seed))
    assert rows_of(table) == rows
    assert mentions(warnings, "kipped")


def test_a_totals_label_leaves_no_trace_in_a_column_of_numbers(read):
    table, _ = read("y,x\n0,4\n1,5\n0,6\n1,7\nYhteensä,22\n")
    assert table.arrow.to_pydict() == {"y": [0, 1, 0, 1], "x": [4, 5, 6, 7]}


def test_subtotals_and_a_frames_total_are_kept_with_a_warning(read):
    rows = random_rows(0)
    table, warnings = read(saved([*rows[:9], summary(rows[:9], "Zwischensumme"), *rows[9:]], 0))
    assert (table.n_rows, mentions(warnings, "Row 9", "subtotal")) == (len(rows), True)
    table, warnings = read(parquet(a=[3, 4, 5, 12], b=[1, 1, 1, 3]))
    assert (table.n_rows, mentions(warnings, "Row 4 holds the sums")) == (4, True)


def test_a_case_that_happens_to_be_a_sum_stays(read):
    assert read("x,y\n1,a\n1,b\n1,a\n3,b\n")[0].n_rows == 4


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("separator", [";", "\t", ",", "|"])
def test_thousands_dots_are_asked_about(read, separator, seed):
    pay = [45, 870, *np.random.default_rng(seed).integers(1000, 99_000, 20).tolist()]
    content = f"pay{separator}y\n" + "".join(f"{n:_}{separator}a\n" for n in pay).replace("_", ".")
    assert refusal(read, content).field == "decimal"
    assert read(content, decimal=",")[0].arrow["pay"].to_pylist() == pay


def test_three_decimals_on_every_number_need_no_option(read):
    for separator in ",;\t":
        table, warnings = read("x,y\n1.250,a\n12.375,b\n".replace(",", separator))
        assert table.arrow["x"].to_pylist() == [1.25, 12.375]
        assert mentions(warnings, "`decimal`") == (separator != ",")


CLAUSES = ["2.3", "2.30", "2.300", "4", "4.0"] * 4


@pytest.mark.parametrize("seed", range(4))
def test_codes_that_are_one_number_stay_apart(read, seed):
    rows = [["code", "y"], *([code, code] for code in CLAUSES), ["4", "NA"]]
    table, warnings = read(saved(rows, seed), decimal="," if seed == 1 else ".")
    assert mentions(warnings, "'code'", "'2.3', '2.30', '2.300'")
    dataset = prepared(table, kinds={"code": "category"})
    assert dataset.classes.labels == ["2.3", "2.30", "2.300", "4"]
    assert (
        dataset.search.x.argmax(axis=1).tolist() == dataset.search.y.tolist() == [0, 1, 2, 3, 3] * 4
    )
    assert prepared(table, kinds={"code": "number"}).search.x.shape == (20, 1)


def test_a_float_that_could_be_two_codes_is_refused():
    table = {"code": CLAUSES, "y": CLAUSES}
    for test in ({"code": ["4"], "y": [2.3]}, {"code": [2.3], "y": ["4"]}):
        error = refusal(prepared, table, test=test, kinds={"code": "category"})
        assert "could be any of '2.3', '2.30'" in error.detail


@pytest.mark.parametrize(
    "accounts",
    [
        pa.array([Decimal(7 * 10**24 + k) for k in range(12)] * 3),
        pa.array([Decimal(7 * 10**17 + k) for k in range(12)] * 3, pa.decimal128(30, 4)),
        pa.array([7 * 10**17 + k for k in range(12)] * 3),
        pa.array([f"{7 * 10**17 + k}.5" for k in range(12)] * 3),
    ],
    ids=["decimal", "decimal with places", "integer", "text"],
)
def test_numbers_too_long_for_a_float_stay_distinct(read, accounts):
    table, _ = read(parquet(account=accounts, y=["a", "b", "c"] * 12))
    assert (table.columns[0].kind, table.columns[0].distinct) == ("category", 12)
    assert len(np.unique(prepared(table).search.x, axis=0)) == 12


def test_nanosecond_times_are_still_numbers():
    assert Table.from_frame({"t": 17 * 10**17 + np.arange(30) * 10**9}).columns[0].kind == "number"


def test_a_categorical_of_integers_is_a_category(read):
    table, _ = read(pd.DataFrame({"ward": pd.Categorical([7, 30, 4] * 3), "n": 1}).to_parquet())
    assert [column.kind for column in table.columns] == ["category", "number"]
    assert table.arrow["ward"].to_pylist() == [7, 30, 4] * 3


def test_row_groups_may_have_dictionaries_of_their_own(read, tmp_path):
    words = [f"w{k}" for k in range(240)]
    indices = pa.array(range(120), pa.int8())
    chunks = [pa.DictionaryArray.from_arrays(indices, words[at : at + 120]) for at in (0, 120)]
    pq.write_table(pa.table({"w": pa.chunked_array(chunks)}), tmp_path / "t", row_group_size=120)
    assert read((tmp_path / "t").read_bytes())[0].arrow["w"].to_pylist() == words


SECONDS = np.random.default_rng(0).permutation(86_000)[:30].tolist()
TIMES = [time(s // 3600, s // 60 % 60, s % 60) for s in SECONDS]
DURATIONS = [timedelta(seconds=3 * s) for s in SECONDS]


@pytest.mark.parametrize(
    "content",
    [
        workbook(data=[["t", "y"], *zip(TIMES, SECONDS, strict=True)]),
        workbook(data=[["t", "y"], *zip(DURATIONS, SECONDS, strict=True)]),
        parquet(t=TIMES, y=SECONDS),
        pd.DataFrame({"t": [one - timedelta(1) for one in DURATIONS], "y": SECONDS}).to_csv(),
        pd.DataFrame({"t": [f"{one:%I:%M:%S %p}" for one in TIMES], "y": SECONDS}).to_csv(),
    ],
    ids=["xlsx times", "xlsx durations", "parquet", "pandas durations", "twelve hours"],
)
def test_times_and_durations_are_seconds(read, content):
    table, _ = read(content)
    expected = (SECONDS - np.mean(SECONDS)) / np.std(SECONDS)
    options = {"task": "regression", "kinds": {"t": "number", "y": "number"}}  # each is the other
    assert table.columns[-2].kind == "number"
    np.testing.assert_allclose(prepared(table, **options).search.x[:, 0], expected, 1e-5)
    y = prepared(table, target="t", **options).search.y
    np.testing.assert_allclose((y - y.mean()) / y.std(), expected)


@pytest.mark.parametrize("layout", ["2023-06-{}", "{}.06.2023"])
@pytest.mark.parametrize("clock", ["25:00", "12:60", "08:15:75", "24:01"])
def test_an_impossible_time_does_not_move_the_date(read, layout, clock):
    rows = [
        f"{layout.format(day)} {time},1" for day, time in enumerate([clock, *["24:00"] * 5], 13)
    ]
    table, warnings = read("\n".join(["when,x", *rows]))
    assert (table.columns[0].missing, table.columns[0].examples[0]) == (1, "2023-06-15")
    assert mentions(warnings, clock, "not a date")
