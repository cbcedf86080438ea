"""What the search asks of an archive."""

from typing import NamedTuple, Protocol, Self

import numpy as np


class Screening(NamedTuple):
    """What comes of checking candidates against an archive."""

    survivors: np.ndarray  # positions, ascending, of the candidates that nothing beats
    beaten: np.ndarray  # ids of the members that a candidate beats


class Archive(Protocol):
    """An exact, unbounded set of points of which none beats another. It never changes in place.

    Keys are unique, so which points remain does not depend on the order of their arrival.
    """

    def screen(self, points: np.ndarray, keys: np.ndarray) -> Screening:
        """Judge candidates against the members and against each other."""

    def after(
        self, points: np.ndarray, keys: np.ndarray, ids: np.ndarray, removed: np.ndarray
    ) -> Self:
        """The archive with screened points added, under rising ids, and with others removed."""

    def points(self) -> np.ndarray:
        """The members, by id."""


def positions(ids: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Where the wanted ids stand among ascending ones. Those that are absent are left out."""
    if not len(ids):
        return np.empty(0, np.int64)
    found = np.searchsorted(ids, wanted).clip(max=len(ids) - 1)
    return found[ids[found] == wanted]
