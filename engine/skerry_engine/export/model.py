"""A whole predictor as an ONNX file."""

import json
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import add

import numpy as np
import onnx

from skerry_engine.data.classes import Classes
from skerry_engine.data.dates import CLOCK
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features.encoders import NumberEncoder
from skerry_engine.export.families import family_outputs
from skerry_engine.export.features import encode_features
from skerry_engine.export.graph import Graph, Tensor
from skerry_engine.export.rule import decisions
from skerry_engine.export.scores import encode_scores
from skerry_engine.kernels.bayes_rule import as_probabilities
from skerry_engine.models.fitted import Fitted
from skerry_engine.models.predictor import Predictor
from skerry_schema import __version__
from skerry_schema.base import Label, text_of

_UNITS = {None: "A number", CLOCK: "Seconds"}


def to_onnx(predictor: Predictor) -> bytes:
    """An input (n_rows,) for each column; `decision` and `probabilities`, or `prediction`."""
    classes, encoder, rule = predictor.classes, predictor.encoder, predictor.rule
    outputs = ["decision", "probabilities"] if classes else ["prediction"]
    names = _input_names(predictor.features, outputs)
    graph = Graph(reserved=names.values())
    columns = _inputs(graph, predictor, names)
    x = _encode(encoder, [columns[column] for column in encoder.features])
    mean = _averaged(
        [_predict(model, x, len(encoder.owner)) for model in predictor.models], classes
    )
    if classes is None:
        numbers = mean.take(0, axis=1)
        if rule:
            numbers = graph.checked(decisions(rule, numbers, 0, columns, _layouts(encoder)))
        graph.output("prediction", numbers, ["rows"])
    else:
        chosen = decisions(rule, mean, len(classes), columns, _layouts(encoder))
        labels = _labels(graph, [*classes.labels, *(rule.actions if rule else [])])
        graph.output("decision", labels.take(graph.checked(chosen)), ["rows"])
        graph.output(
            "probabilities", graph.checked(mean.astype(np.float64)), ["rows", len(classes)]
        )
    model = graph.model(producer_name="skerry", producer_version=__version__)
    if classes:
        onnx.helper.set_model_props(model, {"classes": json.dumps(classes.labels)})
    return model.SerializeToString()


def _input_names(columns: Sequence[str], outputs: Sequence[str]) -> dict[str, str]:
    """ONNX has one set of names, so a column that is named as an output gains underscores."""
    names = {column: column for column in columns}
    for column in names.keys() & set(outputs):
        while names[column] in columns:
            names[column] += "_"
    return names


def _inputs(graph: Graph, predictor: Predictor, names: Mapping[str, str]) -> dict[str, Tensor]:
    """By column. One that the fit and the rule both read has the type that the fit needs."""
    parts = dict(zip(predictor.encoder.features, predictor.encoder.parts, strict=False))
    grouping = predictor.rule and predictor.rule.grouping
    texts = [part.column for part in grouping.parts if not part.is_numeric] if grouping else []

    def declare(column: str) -> Tensor:
        part, name = parts.get(column), names[column]
        if isinstance(part, NumberEncoder):
            unit = _UNITS.get(part.layout, "Seconds since 1970")
            return graph.input(name, np.float64, f"{unit}, or NaN if missing.")
        if part or (column in texts and column not in predictor.encoder.features):
            return graph.input(name, object, "A category, or empty text if missing.")
        return graph.input(name, np.float64, "A number.")

    return {column: declare(column) for column in predictor.features}


def _layouts(encoder: Encoder) -> dict[str, str | None]:
    parts = zip(encoder.features, encoder.parts, strict=False)
    return {name: part.layout for name, part in parts if isinstance(part, NumberEncoder)}


def _encode(encoder: Encoder, columns: Sequence[Tensor]) -> Tensor:
    if encoder.scores is None:
        return encode_features(encoder, columns)
    return encode_scores(encoder.scores, columns)


def _predict(model: Fitted, x: Tensor, width: int) -> Tensor:
    """As `Fitted.predict`, but a regression keeps a second axis."""
    if model.columns is not None:
        x, width = x.take(model.columns.astype(np.int64), axis=1), len(model.columns)
    family = model.family
    outputs = family_outputs(family, model.state, x, width)
    if family.n_classes is None:
        return outputs
    if not family.precalibrated:
        if len(model.calibration):
            outputs = outputs * model.calibration[0] + model.calibration[1:]
        weights = (outputs - outputs.max(1)).apply("Exp")
        outputs = weights / weights.sum_in_order(1).expand_dims(1)
    return _as_probabilities(outputs, family.n_classes)


def _averaged(outputs: Sequence[Tensor], classes: Classes | None) -> Tensor:
    if len(outputs) == 1:
        return outputs[0]
    mean = reduce(add, (each.astype(np.float64) for each in outputs)) / len(outputs)
    return _as_probabilities(mean, len(classes)) if classes else mean


def _as_probabilities(values: Tensor, n_classes: int) -> Tensor:
    least = as_probabilities(np.zeros((1, n_classes)))
    return values.astype(least.dtype).maximum(least)


def _labels(graph: Graph, labels: Sequence[Label]) -> Tensor:
    """In their own type if they share one that ONNX has, and otherwise as text."""
    array = np.array(labels)
    if array.dtype.kind in "bif":
        return graph.constant(array)
    return graph.constant([text_of(label) for label in labels], object)
