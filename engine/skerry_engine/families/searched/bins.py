"""Encoded features as the few bins that the search splits on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

_NUMBER_BINS = 64


@dataclass(frozen=True)
class Binned:
    """F columns of bins. A category is one of them, whose bin 0 is for a row with no level."""

    bins: np.ndarray  # (N, F) uint8
    n_bins: np.ndarray  # (F,)
    is_category: np.ndarray  # (F,)
    sources: list[np.ndarray]  # the encoded columns behind each

    @classmethod
    def of(cls, x: np.ndarray, categories: Sequence[np.ndarray] = ()) -> "Binned":
        """From features (N, width). Each of `categories` lists the indicators of one category."""
        numbers = np.setdiff1d(np.arange(x.shape[1]), np.concatenate([[], *categories]))
        columns = [_quantile_bins(x[:, at]) for at in numbers]
        columns += [(x[:, each] > 0) @ np.arange(1, len(each) + 1) for each in categories]
        bins = np.column_stack(columns).astype(np.uint8)
        is_category = np.arange(len(columns)) >= len(numbers)
        n_bins = bins.max(axis=0).astype(np.int64) + 1
        return cls(bins, n_bins, is_category, [*numbers[:, None], *categories])


def _quantile_bins(values: np.ndarray) -> np.ndarray:
    edges = np.unique(values)[:-1]
    if len(edges) >= _NUMBER_BINS:
        shares = np.arange(1, _NUMBER_BINS) / _NUMBER_BINS
        edges = np.unique(np.quantile(values, shares, method="lower"))
    return np.searchsorted(edges, values)
