"""A job's prepared rows, as a part of its front."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from skerry_engine.data.classes import Classes
from skerry_engine.data.dataset import Dataset, Rows
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.packed import Packed, Parts
from skerry_engine.data.source import SourceColumns
from skerry_engine.formats.container import Document, Record
from skerry_engine.formats.encoder import read_encoder, write_encoder
from skerry_schema.notices import dump_warnings, load_warnings

_ROWS = Record(Rows, x="features", y="y", groups="groups", weights="weights", ids="ids")
_SOURCE = Record(SourceColumns, parquet="parquet", rows="rows", spellings="spellings")


def write_dataset(dataset: Dataset) -> Document:
    splits = {"search": dataset.search, "validation": dataset.validation, "test": dataset.test}
    return {
        "splits": {name: None if r is None else _write_rows(r) for name, r in splits.items()},
        "sample": dataset.sample,
        "classes": None if dataset.classes is None else dataset.classes.labels,
        "spellings": dataset.classes and dataset.classes.spellings,
        "encoder": write_encoder(dataset.encoder),
        "warnings": dump_warnings(dataset.warnings),
        "fingerprints": dataset.fingerprints,
    }


def read_dataset(document: Document) -> Dataset:
    encoder = read_encoder(document["encoder"])
    splits = {name: rows and _read_rows(rows, encoder) for name, rows in document["splits"].items()}
    return Dataset(
        search=splits["search"],
        validation=splits["validation"],
        test=splits["test"],
        classes=document["classes"] and Classes(document["classes"], document.get("spellings")),
        encoder=encoder,
        warnings=load_warnings(document["warnings"]),
        fingerprints=document["fingerprints"],
        sample=document.get("sample"),
    )


def _write_rows(rows: Rows) -> Document:
    source = rows.source and _SOURCE.write(rows.source)
    # A long table's features would be most of its front, and its source columns give them again.
    x = None if isinstance(rows.features, Packed) else rows.features
    return _ROWS.write(rows) | {"x": x, "source": source}


def _read_rows(document: Document, encoder: Encoder) -> Rows:
    source = document.get("source")  # version 1 has none
    rows = replace(_ROWS.read(document), source=source and _SOURCE.read(source))
    if document["x"] is not None:
        return rows
    return replace(rows, features=Packed(partial(_packed, rows, encoder)))


def _packed(rows: Rows, encoder: Encoder) -> Parts:
    return encoder.pack(_Columns(rows, encoder.features))


@dataclass(frozen=True)
class _Columns(Sequence):
    """Decodes each column when it is asked for, so that a long table's are never all in memory."""

    rows: Rows
    names: list[str]

    def __len__(self) -> int:
        return len(self.names)

    def __getitem__(self, at: Any) -> Any:
        return self.rows.column(self.names[at], "")
