"""The encoders of `data/features/`, as graphs."""

from collections.abc import Sequence

import numpy as np

from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features.calendar import CYCLES, FURTHEST_SLOT, Cycle, DateEncoder
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_engine.data.features.stack import FURTHEST, Scales
from skerry_engine.export.graph import Tensor
from skerry_engine.export.text import look_up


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
        if isinstance(part, NumberEncoder) and part.marks_missing:
            blocks.append(graph.column_stack([column.is_nan().astype(np.float32)]))
            is_number += [True, False]
        else:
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


def _standardised(parts: Sequence[NumberEncoder], values: Tensor) -> Tensor:
    """As `Scales.standardised`, on (n_rows, k)."""
    scales = Scales(*(field.T for field in Scales.of(parts)))
    scaled = values.clip(scales.floor, scales.ceiling) / scales.unit
    filled = scaled.replace(scaled.equals(-np.inf), scales.low)
    filled = filled.replace(scaled.equals(np.inf), scales.high)
    filled = filled.replace(values.is_nan(), scales.median)
    varies = scales.sd > 0
    standard = (filled - scales.mean) / np.where(varies, scales.sd, 1)
    return (standard.clip(-FURTHEST, FURTHEST) * varies).astype(np.float32)


def _one_hot(part: CategoryEncoder, texts: Tensor) -> Tensor:
    indices = look_up(texts, [*part.levels, *part.aliases], part.indices)
    return texts.graph.constant(part.table.T).take(indices)
