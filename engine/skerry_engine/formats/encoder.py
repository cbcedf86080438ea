"""An encoder, as a part of a front or of a model file.

Version 1 has no `softmax`, `floor`, `ceiling`, `score_type` or `limit`. Their defaults encode as
it did.
"""

from typing import Any

from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_engine.data.scores.encoders import Probabilities, Probability, Score, Softmax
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
    ),
    "category": Record(CategoryEncoder, levels="levels", shares="shares"),
    "probabilities": Record(Probabilities),
    "softmax": Record(
        Softmax, score_type="score_type", limit="limit", scale="scale", biases="biases"
    ),
    "probability": Record(Probability, positive="positive"),
    "score": Record(
        Score,
        positive="positive",
        centre="centre",
        spread="spread",
        slope="slope",
        intercept="intercept",
        score_type="score_type",
        limit="limit",
    ),
}


def write_encoder(encoder: Encoder) -> Document:
    return {
        "features": encoder.features,
        "parts": [_write_tagged(part) for part in encoder.parts],
        "scores": None if encoder.scores is None else _write_tagged(encoder.scores),
    }


def read_encoder(document: Document) -> Encoder:
    parts = [_read_tagged(*part) for part in document["parts"]]
    scores = document["scores"] and _read_tagged(*document["scores"])
    return Encoder(document["features"], parts, scores)


def _write_tagged(part: object) -> tuple[str, Document]:
    tag = next(tag for tag, record in _BY_TAG.items() if record.cls is type(part))
    return tag, _BY_TAG[tag].write(part)


def _read_tagged(tag: str, document: Document) -> Any:
    return _BY_TAG[tag].read(document)
