"""A job's prepared rows, as a part of its front."""

from dataclasses import replace

from skerry_engine.data.classes import Classes
from skerry_engine.data.dataset import Dataset, Rows
from skerry_engine.data.source import SourceColumns
from skerry_engine.formats.container import Document, Record
from skerry_engine.formats.encoder import read_encoder, write_encoder
from skerry_schema.notices import dump_warnings, load_warnings

_ROWS = Record(Rows, x="x", y="y", groups="groups", weights="weights")
_SOURCE = Record(SourceColumns, parquet="parquet", rows="rows", spellings="spellings")


def write_dataset(dataset: Dataset) -> Document:
    splits = {"search": dataset.search, "validation": dataset.validation, "test": dataset.test}
    return {
        "splits": {
            name: None if rows is None else _write_rows(rows) for name, rows in splits.items()
        },
        "classes": None if dataset.classes is None else dataset.classes.labels,
        "spellings": dataset.classes and dataset.classes.spellings,
        "encoder": write_encoder(dataset.encoder),
        "warnings": dump_warnings(dataset.warnings),
        "fingerprints": dataset.fingerprints,
    }


def read_dataset(document: Document) -> Dataset:
    splits = {name: rows and _read_rows(rows) for name, rows in document["splits"].items()}
    return Dataset(
        search=splits["search"],
        validation=splits["validation"],
        test=splits["test"],
        classes=document["classes"] and Classes(document["classes"], document.get("spellings")),
        encoder=read_encoder(document["encoder"]),
        warnings=load_warnings(document["warnings"]),
        fingerprints=document["fingerprints"],
    )


def _write_rows(rows: Rows) -> Document:
    return _ROWS.write(rows) | {"source": rows.source and _SOURCE.write(rows.source)}


def _read_rows(document: Document) -> Rows:
    source = document.get("source")  # version 1 has none
    return replace(_ROWS.read(document), source=source and _SOURCE.read(source))
