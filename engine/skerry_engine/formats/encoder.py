"""An encoder, as a part of a front or of a model file.

Version 1 has no `softmax`, `score_type` or `limit`. Their defaults encode as it did. The encoders
of features are imported only if there are any, since they need Arrow.
"""

from typing import Any

from skerry_engine.data.encoder import Encoder
from skerry_engine.data.scores.encoders import Numbers, Probabilities, Probability, Score, Softmax
from skerry_engine.formats.container import Document, Record

_BY_TAG: dict[str, Record[Any]] = {
    "probabilities": Record(Probabilities),
    "numbers": Record(Numbers),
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
    if encoder.scores is None:
        from skerry_engine.formats.features import write_part

        parts = [write_part(part) for part in encoder.parts]
        return {"features": encoder.features, "parts": parts, "scores": None}
    tag = next(tag for tag, record in _BY_TAG.items() if record.cls is type(encoder.scores))
    scores = tag, _BY_TAG[tag].write(encoder.scores)
    return {"features": encoder.features, "parts": [], "scores": scores}


def read_encoder(document: Document) -> Encoder:
    if document["scores"] is None:
        from skerry_engine.formats.features import read_part

        return Encoder(document["features"], [read_part(*part) for part in document["parts"]])
    tag, scores = document["scores"]
    return Encoder(document["features"], [], _BY_TAG[tag].read(scores))
