"""The encoders of feature columns, as parts of a stored encoder.

Version 1 has no `floor` or `ceiling`, whose defaults encode as it did. Versions 1 and 2 have no
`date`: their dates are quantities. Nor do their categories have `spellings` or `aliases`, nor their
numbers `marks_missing`.
"""

from dataclasses import asdict
from typing import Any

from skerry_engine.data.features.calendar import DateEncoder
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_engine.formats.container import Document, Record

_BY_TAG: dict[str, Record[Any]] = {
    "quantity": Record(
        NumberEncoder,
        layout="layout",
        strays="missing_words",
        unit="unit",
        low="low",
        median="median",
        high="high",
        mean="mean",
        sd="sd",
        floor="floor",
        ceiling="ceiling",
        marks_missing="marks_missing",
    ),
    "category": Record(
        CategoryEncoder, levels="levels", shares="shares", spellings="spellings", aliases="aliases"
    ),
}


def write_part(part: object) -> tuple[str, Document]:
    if isinstance(part, DateEncoder):
        spans = {name: write_part(span) for name, span in part.spans.items()}
        return "date", _BY_TAG["quantity"].write(part) | {"cycles": part.cycles, "spans": spans}
    tag = next(tag for tag, record in _BY_TAG.items() if record.cls is type(part))
    return tag, _BY_TAG[tag].write(part)


def read_part(tag: str, document: Document) -> Any:
    if tag == "date":
        spans = {name: read_part(*span) for name, span in document["spans"].items()}
        raw = asdict(read_part("quantity", document))
        return DateEncoder(**raw, cycles=document["cycles"], spans=spans)
    return _BY_TAG[tag].read(document)
