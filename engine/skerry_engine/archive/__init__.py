"""Exact non-dominated archives, and the index behind them."""

from skerry_engine.archive.base import Archive
from skerry_engine.archive.indexed import IndexedArchive
from skerry_engine.archive.staircase import StaircaseArchive


def empty_archive(n_objectives: int) -> Archive:
    return StaircaseArchive() if n_objectives == 2 else IndexedArchive(n_objectives)
