"""Exact non-dominated archives, and the index behind them."""

import numpy as np

from skerry_engine.archive.base import Archive
from skerry_engine.archive.indexed import IndexedArchive
from skerry_engine.archive.staircase import StaircaseArchive


def empty_archive(n_objectives: int) -> Archive:
    return StaircaseArchive() if n_objectives == 2 else IndexedArchive(n_objectives)


def non_dominated(points: np.ndarray) -> np.ndarray:
    """Positions of the points that none dominates, when minimising; of equal ones, the first."""
    points = np.ascontiguousarray(points, np.float32)
    return empty_archive(points.shape[1]).screen(points, np.arange(len(points))).survivors
