"""The archive for two objectives, where one sort settles everything."""

from dataclasses import dataclass, field

import numpy as np

from skerry_engine.archive.base import Screening, positions


@dataclass(frozen=True)
class StaircaseArchive:
    """An `Archive` of points (n, 2)."""

    members: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.float32))
    keys: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def screen(self, points: np.ndarray, keys: np.ndarray) -> Screening:
        x, y = np.concatenate([self.members, points]).T
        order = np.lexsort((np.concatenate([self.keys, keys]), y, x))
        lowest_so_far = np.minimum.accumulate(y[order])
        stays = np.ones(len(order), bool)
        stays[order[1:]] = lowest_so_far[1:] < lowest_so_far[:-1]
        n = len(self.ids)
        return Screening(np.flatnonzero(stays[n:]), self.ids[~stays[:n]])

    def after(
        self, points: np.ndarray, keys: np.ndarray, ids: np.ndarray, removed: np.ndarray
    ) -> "StaircaseArchive":
        stays = np.ones(len(self.ids), bool)
        stays[positions(self.ids, removed)] = False
        pairs = (self.members, points), (self.keys, keys), (self.ids, ids)
        return StaircaseArchive(*(np.concatenate([old[stays], new]) for old, new in pairs))

    def points(self) -> np.ndarray:
        return self.members
