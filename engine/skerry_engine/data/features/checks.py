"""Warnings about features that can be encoded, but may mislead a model."""

from collections.abc import Iterator

import numpy as np

from skerry_engine.data.cells import Cells
from skerry_engine.data.features.encoders import MAX_LEVELS, CategoryEncoder, NumberEncoder
from skerry_engine.data.outliers import outlier_bounds
from skerry_schema.notices import Coded

_FEW = 10


def level_warnings(name: str, encoder: CategoryEncoder) -> Iterator[str]:
    if encoder.width == MAX_LEVELS and sum(encoder.shares) < 1 - 1e-9:
        yield Coded(
            "many_levels",
            f"Column {name!r} has many categories. The {MAX_LEVELS} commonest are used, "
            f"which cover {sum(encoder.shares):.0%} of the search rows; the rest count as one.",
            column=name,
            covered=sum(encoder.shares),
        )


def scale_warnings(name: str, search: np.ndarray, encoder: NumberEncoder) -> Iterator[str]:
    """Warns if the `search` values (n_rows,) are only round-off, or mostly too close to tell."""
    if encoder.sd == 0:
        if encoder.low < encoder.high:
            yield Coded(
                "constant_column",
                f"Column {name!r} varies only by round-off, so it is taken as constant.",
                column=name,
            )
        return
    distinct = np.unique(encoder.bounds.clip(search[np.isfinite(search)])) / encoder.unit
    half = len(distinct) // 2
    if half > _FEW and (distinct[half:] - distinct[:-half]).min() < 1e-5 * encoder.sd:
        yield Coded(
            "long_tail",
            f"Column {name!r} runs from {encoder.low * encoder.unit:g} to "
            f"{encoder.high * encoder.unit:g}, so most of its values are all but equal once it "
            "is standardised. Give its logarithm, or empty the cells that stand for no value.",
            column=name,
        )


def outlier_warnings(
    cells: Cells, values: np.ndarray, search: np.ndarray, encoder: NumberEncoder
) -> Iterator[str]:
    """Names the outliers of a whole column, parsed as `values`, beside the `search` values."""
    outliers, effect = encoder.bounds.outside(values), "clipped to just beyond them"
    if not len(outliers) and encoder.sd > 0:
        with np.errstate(over="ignore"):
            distances = np.abs(values / encoder.unit - encoder.median)
        if (distances > 2 * (encoder.high - encoder.low)).any():
            outliers = outlier_bounds(np.concatenate([search, values])).outside(values)
            effect = "in no search row"
    if len(outliers):
        furthest = outliers[np.abs(values[outliers] / 2 - np.nanmedian(search) / 2).argmax()]
        others = f", and {len(outliers) - 1:,} more like it" if len(outliers) > 1 else ""
        yield Coded(
            "outliers",
            f"{cells.cite(furthest)}{others}: far from its other values, and {effect}. If it "
            "stands for no value, leave the cell empty.",
            column=cells.name,
            rows=len(outliers),
        )
