"""The compiled parts of the bitmap index. `index.py` says how they fit together."""

import numpy as np
from numba import boolean, float32, int32, int64, njit, uint8, uint64

from skerry_engine.kernels.simd import (
    LANES,
    WORDS,
    any_bit,
    both,
    count_less,
    differ,
    given,
    kernel,
    load,
    lowest_bit,
    spread,
    store,
)

BUCKETS = LANES
ROWS = BUCKETS + 1  # bitmap r of an objective holds the members whose bucket is below r
BLOCK = 64 * WORDS
ANY_BELOW, COUNT_BELOW, STRIKE_ABOVE = range(3)

_ANDS_PER_TEST = 6  # enough to empty most blocks, which makes the branch predictable
_SPLIT_SAMPLE = 32


@kernel(given(float32, 2), given(float32, 2))
def bucket(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For each coordinate, how many of its objective's edges lie below it."""
    buckets = np.empty(points.shape, np.uint8)
    for i in range(points.shape[0]):
        for d in range(points.shape[1]):
            buckets[i, d] = count_less(load(edges, d * BUCKETS), spread(points[i, d]))
    return buckets


@kernel(given(uint8, 2), given(uint8, 2))
def plan(buckets: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """Each query's bitmaps, from the objective that it is best on to the one it is worst on."""
    n, width = buckets.shape
    plans = np.empty((n, width), np.int32)
    starts = np.empty(BUCKETS // 2 + 1, np.int32)
    for i in range(n):
        starts[:] = 0
        for d in range(width):
            starts[ranks[d, buckets[i, d]] // 2 + 1] += 1
        for rank in range(1, len(starts)):
            starts[rank] += starts[rank - 1]
        for d in range(width):
            rank = ranks[d, buckets[i, d]] // 2
            plans[i, starts[rank]] = (d * ROWS + buckets[i, d]) * WORDS
            starts[rank] += 1
    return plans


@njit(inline="always")
def _widest_objective(buckets: np.ndarray, ranks: np.ndarray, members: np.ndarray) -> int:
    stride = len(members) // _SPLIT_SAMPLE
    widest, widest_spread = 0, np.int64(-1)
    for d in range(buckets.shape[1]):
        total = squares = np.int64(0)
        for s in range(_SPLIT_SAMPLE):
            rank = np.int64(ranks[d, buckets[members[s * stride], d]])
            total += rank
            squares += rank * rank
        if _SPLIT_SAMPLE * squares - total * total > widest_spread:
            widest, widest_spread = d, _SPLIT_SAMPLE * squares - total * total
    return widest


@kernel(given(uint8, 2), given(uint8, 2))
def arrange(buckets: np.ndarray, ranks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Order members as the leaves of a k-d tree whose leaves are blocks.

    The node over blocks [low, high) is row (low + high) // 2 of the splits: its objective, the
    highest bucket on its left and the lowest on its right.
    """
    n = len(buckets)
    n_blocks = -(-n // BLOCK)
    order, moved = np.arange(n, dtype=np.int32), np.empty(n, np.int32)
    column = np.empty(n, np.uint8)
    splits = np.zeros((n_blocks, 3), np.int32)
    starts = np.empty(BUCKETS + 1, np.int64)
    pending = [(0, n_blocks)]
    while pending:
        low, high = pending.pop()
        if high - low < 2:
            continue
        middle = (low + high) // 2
        members = order[low * BLOCK : high * BLOCK]
        d = _widest_objective(buckets, ranks, members)
        starts[:] = 0
        for i in range(len(members)):
            column[i] = buckets[members[i], d]
            starts[column[i] + 1] += 1
        for b in range(BUCKETS):
            starts[b + 1] += starts[b]
        for i in range(len(members)):
            moved[starts[column[i]]] = members[i]
            starts[column[i]] += 1
        for i in range(len(members)):
            members[i] = moved[i]
        splits[middle, 0] = d
        splits[middle, 1] = buckets[order[middle * BLOCK - 1], d]
        splits[middle, 2] = buckets[order[middle * BLOCK], d]
        pending.append((low, middle))
        pending.append((middle, high))
    return order, splits


@kernel(given(uint8, 2), given(int32, 1), uint64[::1])
def fill_bitmaps(buckets: np.ndarray, order: np.ndarray, bitmaps: np.ndarray) -> None:
    width = buckets.shape[1]
    block_words = width * ROWS * WORDS
    for first in range(0, len(order), BLOCK):
        base = first // BLOCK * block_words
        bitmaps[base : base + block_words] = 0
        for slot in range(min(BLOCK, len(order) - first)):
            member, bit = order[first + slot], np.uint64(1) << np.uint64(slot % 64)
            for d in range(width):
                row = d * ROWS + buckets[member, d] + 1
                bitmaps[np.uint64(base + row * WORDS + slot // 64)] |= bit
        for d in range(width):
            at = base + d * ROWS * WORDS
            below = load(bitmaps, at)
            for row in range(1, ROWS):
                below = differ(below, load(bitmaps, at + row * WORDS))
                store(bitmaps, at + row * WORDS, below)


@njit(inline="always")
def _beats(a: np.ndarray, i: int, a_key: int, b: np.ndarray, j: int, b_key: int) -> bool:
    """Whether a[i] dominates b[j], or equals it and has the lower key."""
    worse = better = False
    for d in range(a.shape[1]):
        worse |= a[i, d] > b[j, d]
        better |= a[i, d] < b[j, d]
    return not worse and (better or a_key < b_key)


@njit(inline="always")
def _shortlist(
    bitmaps: np.ndarray, base: int, plans: np.ndarray, query: int, above: bool, mask: np.ndarray
) -> bool:
    """Put in `mask` the block's members that may lie below (or above) the query, if any may."""
    last = plans.shape[1] - 1
    flip = spread(~np.uint64(0) if above else np.uint64(0))
    base += 0 if above else WORDS
    bits = spread(~np.uint64(0))
    for first in range(0, last + 1, _ANDS_PER_TEST):
        for offset in range(_ANDS_PER_TEST):
            step = min(first + offset, last)
            at = plans[np.uint64(query), np.uint64(last - step if above else step)]
            bits = both(bits, differ(load(bitmaps, base + at), flip))
        if not any_bit(bits):
            return False
    store(mask, 0, bits)
    return True


@kernel(
    *(given(float32, 2), given(int64, 1), given(int32, 1), given(int32, 2), given(uint64, 1)),
    *(given(float32, 2), given(int64, 1), given(uint8, 2), given(int32, 2)),
    *(int64, boolean[::1], int64[::1]),
)
def scan(
    points: np.ndarray,
    keys: np.ndarray,
    order: np.ndarray,
    splits: np.ndarray,
    bitmaps: np.ndarray,
    queries: np.ndarray,
    query_keys: np.ndarray,
    query_buckets: np.ndarray,
    plans: np.ndarray,
    mode: int,
    alive: np.ndarray,
    hits: np.ndarray,
) -> None:
    """Push all queries down the tree together, so that a block is read once while it is in cache.

    The BELOW modes add to `hits` the living members that beat each query; ANY_BELOW drops a query
    at its first. STRIKE_ABOVE clears `alive` for the members that a query beats.
    """
    above = mode == STRIKE_ABOVE
    block_words = points.shape[1] * ROWS * WORDS
    depth_needed = 2 + int(np.log2(len(splits)) + 1)
    lists = np.empty((depth_needed, len(queries)), np.int32)  # the queries alive at each depth
    lengths = np.zeros(depth_needed, np.int64)
    mask = np.empty(WORDS, np.uint64)
    lists[0], lengths[0] = np.arange(len(queries)), len(queries)
    # A node: its blocks, its depth, and the buckets of one objective that can reach it.
    pending = [(0, len(splits), 1, 0, 0, BUCKETS)]
    while pending:
        low, high, depth, d, least, most = pending.pop()
        length = 0
        for i in range(lengths[depth - 1]):
            query = np.uint64(lists[depth - 1, i])
            lists[depth, length] = query
            value = query_buckets[d, query]
            length += (value >= least) & (value <= most)
        lengths[depth] = length
        if length and high - low > 1:
            middle = (low + high) // 2
            d, left_most, right_least = splits[middle, 0], splits[middle, 1], splits[middle, 2]
            pending.append((middle, high, depth + 1, d, 0 if above else right_least, BUCKETS))
            pending.append((low, middle, depth + 1, d, 0, left_most if above else BUCKETS))
            continue
        for i in range(length):
            q = lists[depth, i]
            if mode == ANY_BELOW and hits[q]:
                continue
            if not _shortlist(bitmaps, low * block_words, plans, q, above, mask):
                continue
            for w in range(WORDS):
                word = mask[w]
                while word:
                    slot = low * BLOCK + w * 64 + lowest_bit(word)
                    word &= word - np.uint64(1)
                    if slot >= len(order) or (mode == ANY_BELOW and hits[q]):
                        break
                    m = order[slot]
                    if not alive[m]:
                        continue
                    if above:
                        alive[m] = not _beats(queries, q, query_keys[q], points, m, keys[m])
                    else:
                        hits[q] += _beats(points, m, keys[m], queries, q, query_keys[q])
