"""Which members of a large front to draw."""

from collections.abc import Iterable

import numpy as np


def thin(order: np.ndarray, columns: Iterable[np.ndarray], most: int) -> np.ndarray:
    """About `most` members, evenly spaced along `order` and returned in that order.

    The least and the greatest of every column are among them, and both ends of `order`.
    """
    if len(order) <= most:
        return order
    kept = np.zeros(len(order), dtype=bool)
    kept[order[np.linspace(0, len(order) - 1, most).round().astype(int)]] = True
    for column in columns:
        for end in (np.fmin.reduce(column), np.fmax.reduce(column)):
            kept[np.argmax(column == end)] |= not np.isnan(end)
    return order[kept[order]]


def evenly(members: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the points of a curve, with both of its ends."""
    return members[thin(np.arange(len(members)), [], most)]


def lower_left(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The points that no other beats on both x and y, by rising x."""
    # A point under a few good ones is rare, so this spares sorting nearly all of a large front.
    pivots = [np.argmin(x * share + y * (1 - share)) for share in (0.1, 0.5, 0.9)]
    beaten = np.any([(x > x[pivot]) & (y > y[pivot]) for pivot in pivots], axis=0)
    candidates = np.flatnonzero(~beaten)
    order = candidates[np.lexsort((y[candidates], x[candidates]))]
    best_before = np.minimum.accumulate(np.append(np.inf, y[order]))[:-1]
    return order[y[order] < best_before]


def thinning_note(shown: int, total: int) -> str:
    return f"{shown:,} of {total:,} points drawn, extremes kept" if shown < total else ""
