"""One value in several spellings, and labels that look like quantities."""

import numpy as np
import pytest

from skerry_engine.data.classes import Classes
from skerry_engine.data.grouping import Grouping
from skerry_engine.data.table import Table
from skerry_engine.formats.container import pack, unpack
from skerry_engine.formats.dataset import read_dataset, write_dataset
from skerry_engine.formats.encoder import read_encoder, write_encoder
from tests.data.making import labelled, notices, prepared, refusal, workbook

RNG = np.random.default_rng(0)
CLEAN = {
    "x": RNG.normal(size=120),
    "city": RNG.choice(["New York", "Oslo", "İzmir"], 120).tolist(),
    "y": RNG.choice(["no", "yes"], 120).tolist(),
}
RESPELL = {
    "capitals": str.upper,
    "small": lambda text: text.replace("İ", "i").lower(),
    "title": str.title,
    "full stop": lambda text: text + ".",
    "spaces": lambda text: f" {text.replace(' ', '  ')} ",
    "no spaces": lambda text: text.replace(" ", ""),
    "wide": lambda text: "".join(chr(ord(c) + 0xFEE0) if "A" <= c <= "z" else c for c in text),
}


def untidy(respell, every=4):
    def column(texts):
        return [text if row % every else respell(text) for row, text in enumerate(texts)]

    return CLEAN | {name: column(CLEAN[name]) for name in ("city", "y")}


def stored(dataset):
    return read_dataset(unpack("dataset", 1, pack("dataset", 1, write_dataset(dataset))))


def groups_of(dataset, name):
    return Grouping.fit(name, dataset.search.column(name, "by"), "by")


def csv(**columns):
    rows = [columns, *zip(*columns.values(), strict=True)]
    return "\n".join(";".join(map(str, row)) for row in rows)


@pytest.mark.parametrize("form", RESPELL)
def test_an_untidy_table_gives_the_rows_of_the_clean_one(form):
    clean, found = (prepared(one, test_fraction=0.25) for one in (CLEAN, untidy(RESPELL[form])))
    assert found.classes.labels == ["no", "yes"]
    for split in ("search", "test"):
        np.testing.assert_array_equal(found.split(split).x, clean.split(split).x)
        np.testing.assert_array_equal(found.split(split).y, clean.split(split).y)
    assert groups_of(stored(found), "city").names == groups_of(clean, "city").names


@pytest.mark.parametrize("form", RESPELL)
def test_spellings_that_training_never_saw_are_understood(form):
    dataset, rows = stored(prepared(CLEAN)), Table.from_frame(untidy(RESPELL[form], every=1))
    np.testing.assert_array_equal(dataset.encoder.transform(rows), dataset.search.x)
    assert dataset.encoder.warnings(rows) == []
    assert list(map(dataset.classes.index, rows.arrow["y"].to_pylist())) == list(dataset.search.y)
    groups = groups_of(dataset, "city")
    expected = groups.codes(Table.from_frame(CLEAN).cells("city"))
    np.testing.assert_array_equal(groups.codes(rows.cells("city")), expected)


def test_the_commonest_spelling_names_a_class():
    labels = ["Well", "Well", "well", "ill", "ill", "ILL"] * 2
    dataset = prepared(labelled(labels))
    assert dataset.classes.labels == ["Well", "ill"]
    assert dataset.search.y.tolist() == [0, 0, 0, 1, 1, 1] * 2
    assert notices(dataset.warnings) == {"spellings_merged": {"column": "y", "values": 2}}


def test_an_upload_counts_values_and_not_spellings(read):
    table, warnings = read(csv(**untidy(str.upper)))
    assert [column.distinct for column in table.columns[1:]] == [3, 2]
    assert list(notices(warnings)) == ["spellings_merged"]


def test_rows_of_one_id_stay_together_however_it_is_spelt():
    who = RNG.integers(30, size=120)
    ids = [(f"ward {k}", f"Ward {k}", f"WARD{k}")[row % 3] for row, k in enumerate(who)]
    dataset = prepared(CLEAN | {"who": ids}, group="who", test_fraction=0.3)
    search, test = (set(who[rows.source.rows]) for rows in (dataset.search, dataset.test))
    assert test and not search & test


SYMBOLS = [("a", "A"), ("b2", "B2"), ("Aa", "AA"), ("mW", "MW"), ("7.0", "7.00")]


@pytest.mark.parametrize("pair", SYMBOLS)
@pytest.mark.parametrize("role", ["target", "feature", "by"])
def test_spellings_that_may_differ_are_refused_until_the_spec_settles_them(role, pair):
    columns = CLEAN | {"k": [*pair, "other"] * 40}

    def count(**data):
        if role == "target":
            return len(prepared(columns, target="k", **data).classes)
        if role == "feature":
            return prepared(columns, ignore=["x", "city"], **data).search.x.shape[1]
        return len(groups_of(stored(prepared(columns, ignore=["k"], **data)), "k"))

    assert refusal(count).field == "data.spellings"
    assert (count(spellings={"k": "keep"}), count(spellings={"k": "merge"})) == (3, 2)


@pytest.mark.parametrize("pair", [("No", "NO"), ("PhD", "phd"), ("n/a", "N/A"), ("A.", "A")])
def test_short_words_are_not_symbols(pair):
    assert len(prepared(labelled([*pair, "other"] * 3)).classes) == 2


def test_kept_spellings_stay_apart_in_use():
    columns = CLEAN | {"k": ["Co", "Ni", "CO"] * 40, "y": ["Co", "Ni"] * 60}
    dataset = stored(prepared(columns, ignore=["x", "city"], spellings={"k": "keep", "y": "keep"}))
    x = dataset.encoder.from_array(["CO", "Co", "Ni", "NI"])
    assert (x > 0).tolist() == np.eye(4, 3, dtype=bool).tolist()
    assert dataset.classes.find("CO") is None


def test_a_symbol_in_another_case_is_a_known_class_only_if_merged():
    training, test = labelled(["A", "B"] * 3), labelled(["a", "B"], seed=1)
    assert refusal(prepared, training, test=test).code == "unknown_class"
    dataset = prepared(training, test=test, spellings={"y": "merge"})
    assert (dataset.test.y.tolist(), stored(dataset).classes.find("b")) == ([0, 1], 1)


def test_what_earlier_releases_stored_matches_as_it_did():
    document = write_encoder(prepared(CLEAN, ignore=["x"]).encoder)
    document["parts"] = [("category", {"levels": ["Oslo", "Oslo.", "Rome"], "shares": [0.3] * 3})]
    x = read_encoder(document).from_array(["Oslo", "Oslo.", "ROME", "Rome."])
    assert (x > 0).tolist() == np.eye(4, 3, dtype=bool).tolist()
    assert [Classes(["Yes", "no", "yes"]).find(each) for each in ("yes", "YES")] == [2, None]


WRITTEN = [
    ["(10)", "(20)"],
    ["5%", "10%"],
    ["$1", "$5"],
    ["10 USD", "20 USD"],
    ["+1", "-1"],
    ["1.10", "1.20", "2.00"],
    ["003.1", "25.0", "25.00", "25"],
    ["１", "２"],
    ["1e3", "2e3"],
]


@pytest.mark.parametrize("labels", WRITTEN, ids=" ".join)
@pytest.mark.parametrize("form", ["csv", "xlsx", "with NA", "with a total"])
def test_labels_come_back_as_they_were_written(read, labels, form):
    y = labels * 6
    x = [3 + row % 5 for row in range(len(y))]
    more = {"with NA": "\n4;NA", "with a total": f"\n{sum(x)};Sum of all"}.get(form, "")
    sheet = [["x", "y"], *zip(x, y, strict=True)]
    table, _ = read(workbook(data=sheet) if form == "xlsx" else csv(x=x, y=y) + more)
    dataset = prepared(table, independent_rows=True)
    assert [dataset.classes.labels[k] for k in dataset.search.y] == y


def test_labels_that_are_plain_numbers_stay_numbers(read):
    for content in (
        csv(x=range(6), y=["0,125", "2,5"] * 3),
        workbook(data=[["x", "y"], *enumerate([0.125, 2.5] * 3)]),
    ):
        assert prepared(read(content)[0]).classes.labels == [0.125, 2.5]


def test_a_column_of_written_labels_is_still_a_quantity(read):
    table, _ = read(csv(x=[1, 5, 2, 7], y=["(1.50)", "2.50"] * 2))
    assert prepared(table, task="regression").search.y.tolist() == [-1.5, 2.5] * 2


def test_a_file_finds_classes_levels_and_groups_that_were_text_in_training(read):
    fees = ["10 EUR", "20 EUR", "10 EUR"] * 4
    dataset = prepared({"fee": fees, "y": ["(1)", "(2)"] * 6}, independent_rows=True)
    rows, _ = read(csv(fee=fees, y=["(1)", "(2)"] * 6))
    np.testing.assert_array_equal(dataset.encoder.transform(rows), dataset.search.x)
    assert groups_of(dataset, "fee").codes(rows.cells("fee")).tolist() == [0, 1, 0] * 4
    held = prepared({"fee": fees, "y": ["(1)", "(2)"] * 6}, test=rows, independent_rows=True)
    assert held.test.y.tolist() == [0, 1] * 6
