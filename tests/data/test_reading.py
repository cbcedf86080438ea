import gzip
import io
import json
import lzma
import zipfile
from datetime import UTC, datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from skerry_engine.data.dates import infer_layouts, parse_values
from skerry_engine.data.values import to_numbers
from skerry_schema.limits import Limits
from tests.data.making import mentions, parquet, prepared, refusal, workbook

FRAME = pd.DataFrame(
    {
        "size": [1234.5, -0.25, None, 7.0] * 3,
        "Size": [3, 1500, 2, 40] * 3,
        "city": ["Zürich", 'Leeds, "UK"', "#1; a", "'tis"] * 3,
        "y": [True, False] * 6,
    }
)
CSV = FRAME.to_csv(index=False)
HEADER, BODY = CSV.split("\n", 1)
GERMAN = FRAME.to_csv(index=False, sep=";", decimal=",")


def formatted(value, number_format):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"] = "when", value
    book.active["A2"].number_format = number_format
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return file.getvalue()


SHEET = [list(FRAME), *FRAME.astype(object).where(FRAME.notna(), None).to_numpy().tolist()]
SAVED = {
    "clean": CSV,
    "tsv": FRAME.to_csv(index=False, sep="\t"),
    "pipes": FRAME.to_csv(index=False, sep="|"),
    "gzip": gzip.compress(CSV.encode()),
    "bom": CSV.encode("utf-8-sig"),
    "utf-16": FRAME.to_csv(index=False, sep="\t").encode("utf-16"),
    "cp1252": CSV.encode("cp1252"),
    "decomposed": CSV.replace("ü", "u\u0308"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "mixed line ends": CSV.replace("\n", "\r\n", 3),
    "decimal commas": GERMAN,
    "german thousands": GERMAN.replace("1234,5", "1.234,5").replace("1500", "1.500"),
    "thousands": CSV.replace("1234.5", '"1,234.5"').replace("1500", '"1,500"'),
    "currency": CSV.replace("1234.5", "$1234.50").replace("-0.25", "($0.25)"),
    "per cent": CSV.replace("-0.25", "−25%"),
    "all quoted": FRAME.to_csv(index=False, quoting=1),
    "titles": "Survey, 2024\n\nby the river\n" + CSV,
    "titles over semicolons": "Survey, by a, b, c and d\n" + GERMAN,
    "padded title": "Survey,,,\n,,,\n" + CSV,
    "sep line": "sep=;\n" + GERMAN,
    "empty rows": f"\n{HEADER}\n\n,,,\n{BODY}  \n,,,\n",
    "spaces": CSV.replace("size,", " size , ").replace(",True", ", TRUE "),
    "trailing commas": CSV.replace("\n", ",\n"),
    "trailing commas in rows": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "footer": CSV + "Total,9,,\n\nSource: a survey\n",
    "repeated header": CSV.replace("\n7.0", f"\n{HEADER}\n7.0", 1),
    "parquet": FRAME.to_parquet(),
    "json lines": FRAME.to_json(orient="records", lines=True),
    "json array": FRAME.to_json(orient="records", indent=2),
    "xlsx": workbook(data=SHEET),
    "xlsx with margins": workbook(
        about=[["Read me"]], data=[["Survey"], [], *([None, *row] for row in SHEET)]
    ),
}


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(read, form):
    table, _ = read(SAVED[form])
    assert table.names == list(FRAME)
    assert json.dumps([list(row.values()) for row in table.arrow.to_pylist()]) == json.dumps(
        SHEET[1:]
    )


def test_the_answer_shows_how_each_column_was_read(read):
    table, warnings = read(CSV)
    assert [(one.kind, one.missing, one.distinct) for one in table.columns] == [
        ("number", 3, 3),
        ("number", 0, 4),
        ("category", 0, 4),
        ("category", 0, 2),
    ]
    assert (table.columns[0].examples, warnings) == ([1234.5, -0.25, 7.0], [])


@pytest.mark.parametrize("n_rows", [20, 500])
@pytest.mark.parametrize("word", ["NA", "?", "", "oops"])
def test_a_word_among_numbers_is_missing(read, word, n_rows):
    rows = [f"{k * 1.5},{'NA' if k == 2 else 'mf'[k % 2]}" for k in range(n_rows)]
    table, warnings = read("\n".join(["x,sex", *rows, f"{word},m"]))
    x, sex = table.columns
    assert (x.kind, x.missing, sex.missing) == ("number", 1, int(word == "NA"))
    assert mentions(warnings, f"'oops' in row {n_rows + 1}") == (word == "oops")


def test_labels_are_read_as_they_are_written(read):
    def labels(*texts):
        table, _ = read("x,y\n" + "".join(f"{k / 7},{y}\n" for k, y in enumerate(texts * 3)))
        return json.dumps(prepared(table).classes.labels)

    assert labels("NA", "EU", "None", "") == '["EU", "NA", "None"]'
    assert labels("1.0", "0.0") == "[0.0, 1.0]"
    assert labels("10", "2", "NA") == "[2, 10]"
    assert labels("TRUE", "false", "NA") == "[false, true]"
    assert labels("01", "02") == '["01", "02"]'
    assert labels("=1+1", "<b>x</b>", "#x") == '["#x", "<b>x</b>", "=1+1"]'


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_an_accent_late_in_a_long_file_is_read(read, encoding):
    table, _ = read(("x,y\n" + f"1,{'a' * 500}\n" * 2500 + "2,café\n").encode(encoding))
    assert table.cells("y").values[-1].as_py() == "café"


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ["Łódź", "Kraków", "spłacony"]),
        ("cp1251", ["да", "нет"]),
        ("cp1252", ["Málaga", "Größe", "it’s"]),
        ("cp1253", ["ναι", "όχι"]),
        ("cp932", ["はい", "いいえ"]),
        ("gb18030", ["北京", "上海"]),
        ("cp949", ["서울", "부산"]),
        ("utf-8", ["é"]),
        ("utf-16", ["да", "no"]),
    ],
)
def test_the_encoding_is_found_and_named(read, encoding, words):
    content = "x,y\n" + "".join(f"{k / 7:.3f},{word}\n" for k, word in enumerate(words * 20))
    table, _ = read(content.encode(encoding))
    assert table.arrow["y"].to_pylist() == words * 20
    assert content.encode(encoding).decode(table.encoding) == content


def test_pounds_in_cp1252_are_amounts(read):
    table, _ = read(("x,y\n" + "".join(f"£{k}.50,a\n" for k in range(60))).encode("cp1252"))
    assert (table.encoding, table.arrow["x"][1].as_py()) == ("cp1252", 1.5)


def test_json_strings_stay_text(read):
    table, _ = read('{"a/b": 1, "y": "10"}\n\n{"y": "2", "a/b": 2.5, "z": null}\n')
    assert table.arrow.to_pydict() == {"a/b": [1.0, 2.5], "y": ["10", "2"], "z": [None, None]}


def test_a_pandas_index_is_left_out(read):
    for content in (FRAME.to_csv(), FRAME.sample(frac=1, random_state=0).to_parquet()):
        table, warnings = read(content)
        assert prepared(table).encoder.features == ["size", "Size", "city"]
        assert mentions(warnings, "Left out as ids")


@pytest.mark.parametrize(
    "layout",
    ["%Y-%m-%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%d %b %Y", "%m/%d/%Y %I:%M %p", "%FT%TZ"],
)
def test_dates_are_read_in_any_layout(read, layout):
    days = [datetime(2024, 2, day, tzinfo=UTC) for day in (1, 13, 29)]
    table, _ = read("when,x\n" + "".join(f"{day:{layout}},1\n" for day in days))
    assert table.columns[0].examples == ["2024-02-01", "2024-02-13", "2024-02-29"]
    texts = table.cells("when").values
    assert parse_values(texts, *infer_layouts(texts)).tolist() == [day.timestamp() for day in days]


def test_a_sheets_day_numbers_are_dates_under_a_dates_name(read):
    table, _ = read("due date,time\n45292,45292\n45351.5,45351.5\n")
    assert table.columns[0].examples == ["2024-01-01", "2024-02-29T12:00:00"]
    assert table.columns[1].kind == "number"
    table, _ = read("day,paid_at,cost per day\n45292,45292,45292\n45351,45351,45351\n")
    assert [column.kind for column in table.columns] == ["date", "date", "number"]


def test_dates_that_could_be_either_way_round_are_not_guessed(read):
    table, warnings = read("when,x\n01/02/2024,1\n03/02/2024,2\n")
    assert table.columns[0].kind == "text"
    assert mentions(warnings, "'when'", "YYYY-MM-DD")


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("a;b\n1,5;2,5\n3,5;4,5\n", {}, {"a": [1.5, 3.5], "b": [2.5, 4.5]}),
        ("a\tb\nx, y, z\t1\np, q, r\t2\n", {}, {"a": ["x, y, z", "p, q, r"], "b": [1, 2]}),
        ("a,b\nx;y,1\np;q,2\n", {}, {"a": ["x;y", "p;q"], "b": [1, 2]}),
        ('a,b\n"x\ny",1\nz,2\n', {}, {"a": ["x\ny", "z"], "b": [1, 2]}),
        ("a\n0.5\n", {}, {"a": [0.5]}),
        ("a,b,c\n1,,\n", {}, {"a": [1], "b": [None], "c": [None]}),
        ("a,a,\n1,2,3\n", {}, {"a": [1], "a_2": [2], "unnamed_3": [3]}),
        ("0,1\n0.5,7\n0.2,9\n", {}, {"0": [0.5, 0.2], "1": [7, 9]}),
        ("0,5,y\n0.5,7,a\n0.2,9,a\n", {}, {"0": [0.5, 0.2], "5": [7, 9], "y": ["a", "a"]}),
        ("1.5,a\n2.5,b\n", {}, {"column_1": [1.5, 2.5], "column_2": ["a", "b"]}),
        ("1.5;2\n2.5;3\n", {"header": 1}, {"1.5": [2.5], "2": [3]}),
        ("a,b\nc,d\n", {"header": 0}, {"column_1": ["a", "c"], "column_2": ["b", "d"]}),
        ('"odd,title\n\nof,it\na,b\n1,2\n', {"header": 4}, {"a": [1], "b": [2]}),
        ("BMI,GIF\n1,2\n", {}, {"BMI": [1], "GIF": [2]}),
        (
            "@relation r\n@attribute s string\n@attribute t string\n@data\n"
            "\"a, b\", 'it\\'s'\n'say \"hi\"',\"o'clock\"\n",
            {},
            {"s": ["a, b", 'say "hi"'], "t": ["it's", "o'clock"]},
        ),
        ("a b\n1 2\n", {"delimiter": " "}, {"a": [1], "b": [2]}),
        ('a,b\n"1,234",x\n', {"decimal": ","}, {"a": [1.234], "b": ["x"]}),
        ('a,b\n"1,234",x\n', {"decimal": "."}, {"a": [1234], "b": ["x"]}),
        ("a;b\n1.234;x\n", {"decimal": ","}, {"a": [1234], "b": ["x"]}),
        ("a,b\nкот,1\n".encode("cp1251"), {"encoding": "cp1251"}, {"a": ["кот"], "b": [1]}),
        (workbook(a=[["p"], [1.234], ["2,5"]]), {"decimal": ","}, {"p": [1.234, 2.5]}),
        (workbook(a=SHEET, b=[["p"], [1]]), {"sheet": "b"}, {"p": [1]}),
        (workbook(a=[[], ["t", "u"], ["p", "q"], [1, 2]]), {"header": 3}, {"p": [1], "q": [2]}),
        (
            ";;; a title\n\nA,B\n\nSKY,1,2\nSKY,3,4\n",
            {},
            {"unnamed_1": ["SKY", "SKY"], "A": [1, 3], "B": [2, 4]},
        ),
        (
            "% it's\n@relation r\n@attribute 'a b' real\n@attribute y {'x y',z}\n@data\n"
            "1,'x y'\n%\n?,z\n",
            {},
            {"a b": [1, None], "y": ["x y", "z"]},
        ),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_small_files_and_options(read, content, options, expected):
    assert read(content, **options)[0].arrow.to_pydict() == expected


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (SAVED["cp1252"], "`encoding`"),
        (SAVED["titles"], "`header`"),
        (SAVED["xlsx with margins"], "`sheet`"),
        (SAVED["footer"], "Total"),
        ("a;b\n1,234;x\n", "`decimal`"),
        ("1.5,a\n2.5,b\n", "`header`"),
        ("a b\n1 2\n", "`delimiter`"),
        ("1,2\n5,3\n", "`header` to 0"),
        (
            "a,b\n"
            + "".join(f"{k % 30},{'wxyz'[k % 4] if k > 70 else k % 20}\n" for k in range(99)),
            "categories",
        ),
    ],
    ids=range(9),
)
def test_a_guess_comes_with_a_warning(read, content, words):
    assert mentions(read(content)[1], words)


@pytest.mark.parametrize(
    ("content", "options", "words"),
    [
        ("", {}, "no rows"),
        (HEADER, {}, "no rows"),
        (CSV, {"header": 99}, "no rows"),
        (CSV + "1,2\n" + BODY, {}, "Row 13"),
        ("a,b\n1,2\n3,4\n5,6,7\n", {}, "Row 3"),
        (CSV + BODY * 300 + "1,2,a,True,5,6\n", {}, "Line 3,614"),
        ('a,b\n1,"x\n2,y\n', {}, "quote"),
        ('a,b\n"1,234",x\n', {}, "`decimal`"),
        ('a,b\n1.234,"1,2"\n', {}, "`decimal`"),
        (CSV.encode("cp1252"), {"encoding": "utf-8"}, "`encoding`"),
        (CSV, {"encoding": "base64"}, "no encoding"),
        (CSV, {"delimiter": '"'}, "cannot separate"),
        (np.random.default_rng(0).bytes(2000), {}, "not CSV"),
        ("<!DOCTYPE html><html>", {}, "web page"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", {}, "a picture"),
        (b"\xff\xd8\xff\xe0\0\x10JFIF", {"encoding": "latin-1"}, "a picture"),
        ("%PDF-1.4\n1 0 obj\n", {}, "a PDF"),
        (lzma.compress(CSV.encode()), {}, "not with gzip"),
        pytest.param(f"a,b\n1,x\n2,{'y' * 2_100_000}\n", {}, "Line 3 is over 2 MB", id="long"),
        (parquet(a=pa.array([[2**60]], pa.list_(pa.timestamp("ms")))), {}, "Column 'a' has the"),
        (parquet(a=pa.StructArray.from_arrays([[1], [2]], ["k", "k"])), {}, "struct<k"),
        (formatted(1e12, "[h]:mm:ss"), {}, "out of range"),
        (formatted(-1e200, "yyyy-mm-dd"), {}, "out of range"),
        (SAVED["gzip"][:-20], {}, "gzip"),
        (SAVED["parquet"][:-20], {}, "Parquet"),
        (SAVED["xlsx"][:-200], {}, "workbook"),
        (SAVED["xlsx"], {"sheet": "date"}, "Did you mean 'data'"),
        (zipped("a.csv", CSV), {}, "zip archive"),
        ('{"a": 1}\n{"a": \n{"a": 3}\n', {}, "malformed"),
        ('// an export\n{"a": 1}\n', {}, "JSON is malformed"),
        ('{"a": 1}\n[2]\n', {}, "Record 2"),
        (FRAME.to_json(), {}, "records"),
    ],
    ids=lambda value: repr(value)[-20:],
)
def test_an_unreadable_file_is_refused_with_the_cause(read, content, options, words):
    error = refusal(read, content, **options)
    assert words in error.detail
    assert error.status == 422


@pytest.mark.parametrize("form", ["clean", "parquet", "json lines", "xlsx"])
@pytest.mark.parametrize(
    ("limit", "size"), [("max_rows", 12), ("max_columns", 4), ("max_cells", 48)]
)
def test_limits_hold_exactly_in_every_format(read, form, limit, size):
    assert read(SAVED[form], Limits(**{limit: size}))[0].n_rows == 12
    assert refusal(read, SAVED[form], Limits(**{limit: size - 1})).context["limit"] == limit


def test_files_that_unpack_past_a_limit_are_refused(read):
    assert refusal(read, SAVED["gzip"], Limits(max_unpacked_bytes=100)).status == 413
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["ZZ1000000"] = 1
    book.save(file := io.BytesIO())
    assert refusal(read, file.getvalue()).context["limit"] == "max_cells"


def test_floats_are_read_to_the_last_bit(read):
    values = np.random.default_rng(0).normal(size=300) * 10.0 ** np.arange(-150, 150)
    frame = pd.DataFrame({"x": values, "y": 1})
    lines = "\n".join(map(json.dumps, frame.to_dict("records")))
    for content in (frame.to_csv(index=False), frame.to_csv(sep=";", decimal=","), lines):
        np.testing.assert_array_equal(to_numbers(read(content)[0].cells("x").values), values)
