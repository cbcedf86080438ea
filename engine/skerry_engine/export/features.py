"""The encoders of `data/features/`, as graphs."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa

from skerry_engine.data.cells import Cells
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features.calendar import CYCLES, FURTHEST_SLOT, Cycle, DateEncoder
from skerry_engine.data.features.encoders import FURTHEST, CategoryEncoder, NumberEncoder
from skerry_engine.data.values import MISSING_TOKENS, to_stored_type
from skerry_engine.export.graph import Tensor

_ALIASES = {"0": ["false"], "1": ["true"]}


def encode_features(encoder: Encoder, columns: Sequence[Tensor]) -> Tensor:
    """Float32 (n_rows, n_encoded), from a column (n_rows,) for each of the features."""
    graph, named = columns[0].graph, dict(zip(encoder.features, columns, strict=True))
    blocks, numbers, is_number = [], [], []
    for part, column in zip(encoder.parts, columns, strict=True):
        own = []
        if isinstance(part, CategoryEncoder):
            blocks.append(_one_hot(part, column))
        elif isinstance(part, DateEncoder):
            blocks += [_on_cycle(CYCLES[name], column) for name in part.cycles]
            own = [(span, column - named[name]) for name, span in part.spans.items()]
        else:
            own = [(part, column)]
        numbers += own
        is_number += [False] * (part.width - len(own)) + [True] * len(own)
    if numbers:  # all in one block, since a row's latency goes by the number of nodes
        stacked = graph.column_stack([column for _, column in numbers])
        blocks.append(_standardised([part for part, _ in numbers], stacked))
    places = np.argsort(np.argsort(is_number, kind="stable"))
    return graph.concatenate(blocks).take(places, axis=1)


def _on_cycle(cycle: Cycle, seconds: Tensor) -> Tensor:
    """As `Cycle.slots`, and then the slot's columns."""
    is_missing = seconds.is_nan()
    counted = (seconds.replace(is_missing, 0) / cycle.seconds).clip(-FURTHEST_SLOT, FURTHEST_SLOT)
    whole = counted.astype(np.int64)  # towards zero, so one less before 1970
    whole = whole - (counted < whole.astype(np.float64)).astype(np.int64)
    slots = whole.apply("Mod", whole.like(len(cycle.table) - 1)).replace(is_missing, -1)
    return seconds.graph.constant(cycle.table, np.float32).take(slots)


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
