"""The encoders of `data/features/`, as graphs."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from skerry_engine.data.cells import Cells
from skerry_engine.data.encoder import FeatureEncoder
from skerry_engine.data.features.encoders import FURTHEST, CategoryEncoder, NumberEncoder
from skerry_engine.data.values import MISSING_TOKENS, to_stored_type
from skerry_engine.export.graph import Tensor

_ALIASES = {"0": ["false"], "1": ["true"]}


def encode_features(parts: Sequence[FeatureEncoder], columns: Sequence[Tensor]) -> Tensor:
    """Float32 (n_rows, n_encoded), from a column (n_rows,) for each of `parts`."""
    graph = columns[0].graph
    pairs = list(zip(parts, columns, strict=True))
    numbers = [(part, column) for part, column in pairs if isinstance(part, NumberEncoder)]
    blocks = [_one_hot(part, column) for part, column in pairs if isinstance(part, CategoryEncoder)]
    if numbers:  # all in one block, since a row's latency goes by the number of nodes
        stacked = graph.column_stack([column for _, column in numbers])
        blocks.append(_standardised([part for part, _ in numbers], stacked))
    is_number = [isinstance(part, NumberEncoder) for part in parts for _ in range(part.width)]
    places = np.argsort(np.argsort(is_number, kind="stable"))
    return graph.concatenate(blocks).take(places, axis=1)


def spellings(levels: Iterable[str]) -> pa.Array:
    """The usual ways to write each level, or no value. ONNX can match text only exactly."""
    words = {"", *MISSING_TOKENS, "NaN", "NaT"}
    for level in levels:
        words |= {level, unicodedata.normalize("NFD", level), *_ALIASES.get(level, ())}
        if level.removeprefix("-").isdecimal():
            words.add(f"{level}.0")
    cases = (str, str.lower, str.upper, str.title, str.capitalize)
    return pa.array(sorted({case(word) for word in words for case in cases}), pa.large_string())


def _standardised(parts: Sequence[NumberEncoder], values: Tensor) -> Tensor:
    def field(name: str, default: float = np.nan) -> np.ndarray:
        found = (getattr(part, name) for part in parts)
        return np.array([default if value is None else value for value in found])

    scaled = values.clip(field("floor", -np.inf), field("ceiling", np.inf)) / field("unit")
    filled = scaled.replace(scaled.equals(-np.inf), field("low"))
    filled = filled.replace(scaled.equals(np.inf), field("high"))
    filled = filled.replace(values.is_nan(), field("median"))
    varies = field("sd") > 0
    standard = (filled - field("mean")) / np.where(varies, field("sd"), 1)
    return (standard.clip(-FURTHEST, FURTHEST) * varies).astype(np.float32)


def _one_hot(part: CategoryEncoder, texts: Tensor) -> Tensor:
    """Looks each text up among spellings that the encoder itself has encoded."""
    known = spellings(part.levels)
    unseen = "?" * (3 + max(map(len, known.to_pylist())))
    cells = Cells("", to_stored_type(pa.array([*known.to_pylist(), unseen])))
    rows = np.column_stack(list(part.encode(cells))).astype(np.float32)
    distinct, numbers = np.unique(rows, axis=0, return_inverse=True)
    graph = texts.graph
    positions = graph.index_in(texts, known.to_pylist())  # -1 is the last, the unseen one
    return graph.constant(distinct).take(graph.constant(numbers).take(positions))
