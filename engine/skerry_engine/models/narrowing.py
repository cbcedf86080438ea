"""A predictor that asks only for the columns which its fits really read."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skerry_engine.data.encoder import Encoder
from skerry_engine.models.fitted import Fitted


def features_read(encoder: Encoder, models: Sequence[Fitted]) -> list[str]:
    """In the encoder's order. There is always one, since rows are counted by their columns."""
    if encoder.scores is not None:
        return encoder.features
    owner, parts = encoder.owner, dict(zip(encoder.features, encoder.parts, strict=True))
    read = np.concatenate([_columns(m, len(owner))[_read(m, len(owner))] for m in models])
    read = read if len(read) else _columns(models[0], len(owner))[:1]
    names = [encoder.features[at] for at in np.unique(owner[read])]
    for name in names:  # a date is encoded with its spans, so it needs the dates that they start at
        names += [other for other in getattr(parts[name], "spans", ()) if other not in names]
    return [name for name in encoder.features if name in names]


def narrowed(encoder: Encoder, models: list[Fitted]) -> tuple[Encoder, list[Fitted]]:
    """The encoder of the features that are read, and the same fits over its columns."""
    if (names := features_read(encoder, models)) == encoder.features:
        return encoder, models
    is_kept = np.array([name in names for name in encoder.features])
    parts = [part for part, kept in zip(encoder.parts, is_kept, strict=True) if kept]
    # A fit keeps its state, and is given some other column in place of one that it never reads.
    places = (np.cumsum(is_kept[encoder.owner]) - 1).clip(min=0)
    moved = [replace(model, columns=places[_columns(model, len(places))]) for model in models]
    return Encoder(names, parts), moved


def _columns(model: Fitted, width: int) -> np.ndarray:
    return np.arange(width) if model.columns is None else model.columns


def _read(model: Fitted, width: int) -> np.ndarray:
    return model.family.columns_read(model.state, len(_columns(model, width)))
