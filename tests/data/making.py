"""Short ways to a prepared data set, and to the refusal of one."""

import io

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skerry_engine.data.prepare import prepare
from skerry_engine.data.table import Table
from skerry_engine.formats.table import read_table, write_table
from skerry_schema.errors import Refusal
from skerry_schema.limits import Limits
from skerry_schema.notices import notices_of
from skerry_schema.specs import JobSpec


def as_table(columns):
    return columns if isinstance(columns, Table) else Table.from_frame(columns)


def prepared(
    columns, *, test=None, family=None, task="classification", max_rows=None, limits=None, **data
):
    tables = {"main": read_table(write_table(as_table(columns)))}
    if test is not None:
        tables["held"], data["test_dataset"] = as_table(test), "held"
    spec = JobSpec(
        data={"dataset": "main", "target": "y", "test_fraction": 0} | data,
        problem={"task": task},
        family=family or {"name": "knn"},
        search={"max_rows": max_rows},
    )
    return prepare(spec, tables, limits or Limits(), has_scores=spec.family.name == "scores")[1]


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO())
    return file.getvalue()


def labelled(labels, seed=0):
    return {"x": np.random.default_rng(seed).normal(size=len(labels)), "y": labels}


def refusal(call, *args, **kwargs):
    with pytest.raises(Refusal) as caught:
        call(*args, **kwargs)
    return caught.value


def notices(warnings):
    """The figures of each coded warning, by its code."""
    return {notice.code: notice.figures for notice in notices_of(warnings)}


def mentions(texts, *words):
    return any(all(word in text for word in words) for text in texts)
