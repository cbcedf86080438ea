"""Grows one boosted tree from histograms of gradients, best split first."""

import numpy as np
from numba import boolean, float32, float64, from_dtype, int64, types, uint8, uint32
from numba.extending import register_jitable

from skerry_engine.families.binning import Binned
from skerry_engine.kernels.simd import DOUBLES, add, doubles, given, kernel, load, prefetch, store

L2 = 1.0  # on a leaf's value, or a rare class's tiny curvature gives wild steps
_LEAST_HESSIAN = 1e-3
_AHEAD = 8  # rows: a node's are scattered, so each is asked for before it is needed

_BINNED = types.NamedTuple(
    [uint8[:, ::1], *(each[::1] for each in (int64, float64, int64, uint32, int64))], Binned
)

NODE = np.dtype(
    [
        ("start", np.int64),  # its rows are order[start:stop]
        ("stop", np.int64),
        ("gradient", np.float64),  # summed over its rows
        ("hessian", np.float64),
        ("value", np.float64),
        ("gain", np.float64),  # of its best split
        ("feature", np.int64),
        ("bin", np.int64),  # rows in this bin or a lower one go left
        ("left_gradient", np.float64),
        ("left_hessian", np.float64),
        ("left", np.int64),  # its children, or 0 in a leaf
        ("right", np.int64),
        ("histogram", np.int64),  # which of the histograms is its own
    ]
)


@register_jitable
def _value(gradient: float, hessian: float) -> float:
    return -gradient / (hessian + L2 + 1e-15)


@register_jitable
def _fill(histogram: np.ndarray, binned: Binned, slopes: np.ndarray, rows: np.ndarray) -> None:
    """For each uncommon bin, a vector of its rows' summed gradient, summed hessian and number."""
    places, starts, last = binned.places, binned.starts, len(rows) - 1
    for cell in range(len(histogram)):
        histogram[cell] = 0
    for turn in range(len(rows)):
        row, soon = rows[turn], rows[np.uint64(min(turn + _AHEAD, last))]
        prefetch(starts, rows[np.uint64(min(turn + 2 * _AHEAD, last))])
        prefetch(slopes, 2 * soon)
        prefetch(places, starts[soon])
        prefetch(places, starts[soon] + 16)
        sums = doubles(slopes[row, 0], slopes[row, 1], 1.0)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + np.uint64(1)])):
            at = DOUBLES * places[entry]
            store(histogram, at, add(load(histogram, at), sums))


@register_jitable
def _unlisted(
    node: np.void, histogram: np.ndarray, first: int, end: int
) -> tuple[float, float, float]:
    """The sums of a feature's common bin: the node's own, less those of the other bins."""
    gradient, hessian, rows = node["gradient"], node["hessian"], float(node["stop"] - node["start"])
    for at in range(DOUBLES * first, DOUBLES * end, DOUBLES):
        gradient, hessian = gradient - histogram[at], hessian - histogram[at + 1]
        rows -= histogram[at + 2]
    return gradient, hessian, rows


@register_jitable
def _find_split(
    node: np.void, histogram: np.ndarray, binned: Binned, tried: np.ndarray, leaf_rows: int
) -> None:
    """Writes the node's best split on the `tried` features into it. A gain of 0 means none."""
    loss, most = node["gradient"] * node["value"], node["stop"] - node["start"] - leaf_rows
    offsets, common = binned.offsets, binned.common
    for feature in range(len(tried)):
        if not tried[feature]:
            continue
        gradient = hessian = rows = 0.0
        for at in range(offsets[feature], offsets[feature + 1] - 1):
            cell = np.uint64(DOUBLES * at)  # unsigned: no wrapping
            sums = histogram[cell], histogram[cell + np.uint64(1)], histogram[cell + np.uint64(2)]
            if at == common[feature]:
                sums = _unlisted(node, histogram, offsets[feature], offsets[feature + 1])
            gradient, hessian, rows = gradient + sums[0], hessian + sums[1], rows + sums[2]
            other_gradient, other_hessian = node["gradient"] - gradient, node["hessian"] - hessian
            if rows > most:
                break
            if rows < leaf_rows or min(hessian, other_hessian) < _LEAST_HESSIAN:
                continue
            gain = loss - gradient * _value(gradient, hessian)
            gain -= other_gradient * _value(other_gradient, other_hessian)
            if gain > node["gain"]:
                node["gain"], node["feature"], node["bin"] = gain, feature, at - offsets[feature]
                node["left_gradient"], node["left_hessian"] = gradient, hessian


@register_jitable
def _partition(rows: np.ndarray, bins: np.ndarray, last_left: int, spare: np.ndarray) -> np.int64:
    """Puts first the rows whose `bins` (N,) go left, each side in its order, and counts them."""
    n_left = n_right = np.uint64(0)
    for row in rows:
        rows[n_left] = spare[n_right] = row
        goes_right = np.uint64(bins[row] > last_left)
        n_left, n_right = n_left + np.uint64(1) - goes_right, n_right + goes_right
    for at in range(n_right):
        rows[n_left + at] = spare[at]
    return np.int64(n_left)


@register_jitable
def _rise(heap: np.ndarray, at: int, node: int, nodes: np.ndarray) -> None:
    """Puts `node` into a heap by gain, at the free place `at` or above it."""
    while at and nodes[node]["gain"] > nodes[heap[(at - 1) // 2]]["gain"]:
        heap[at], at = heap[(at - 1) // 2], (at - 1) // 2
    heap[at] = node


@register_jitable
def _pop(heap: np.ndarray, size: int, nodes: np.ndarray) -> int:
    """Takes the node with the highest gain out of a heap, and leaves `size` in it."""
    top, at = heap[0], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        if child + 1 < size and nodes[heap[child]]["gain"] <= nodes[heap[child + 1]]["gain"]:
            child += 1
        heap[at], at = heap[child], child
    _rise(heap, at, heap[size], nodes)
    return top


@register_jitable
def _begin(node: np.void, start: int, stop: int, gradient: float, hessian: float) -> None:
    node["start"], node["stop"], node["gradient"], node["hessian"] = start, stop, gradient, hessian
    node["value"] = _value(gradient, hessian)


@kernel(
    _BINNED,
    given(float32, 2),
    given(boolean, 2),
    int64,
    float64,
    from_dtype(NODE)[::1],
    float64[:, ::1],
    float64[:],
)
def grow(
    binned: Binned,
    slopes: np.ndarray,
    tried: np.ndarray,
    leaf_rows: int,
    learning_rate: float,
    nodes: np.ndarray,
    histograms: np.ndarray,
    outputs: np.ndarray,
) -> tuple[int, int]:
    """Grows a tree into `nodes` (2 × leaves − 1,), and adds its steps to `outputs` (N,).

    `slopes` (N, 2) is each row's gradient and hessian. Each search for a split takes the next row
    of `tried` (nodes, features). `histograms` (leaves, 4 × all bins) is room to work in. The nodes
    are zeros but for the root's sums. Gives how many nodes, and rows of `tried`, it used.
    """
    order, spare = np.empty(len(slopes), np.uint32), np.empty(len(slopes), np.uint32)
    for row in range(len(order)):
        order[row] = row
    heap = np.empty(len(nodes), np.int64)
    nodes[0]["stop"] = len(slopes)
    _fill(histograms[0], binned, slopes, order)
    searched = waiting = fresh = 0
    count = 1 if nodes[0]["hessian"] >= _LEAST_HESSIAN else 0
    while count < len(nodes):
        for new in range(fresh, count):
            node = nodes[new]
            if node["stop"] - node["start"] >= 2 * leaf_rows:
                _find_split(node, histograms[node["histogram"]], binned, tried[searched], leaf_rows)
                searched += 1
            if node["gain"] > 0:
                _rise(heap, waiting, new, nodes)
                waiting += 1
        if not waiting:
            break
        waiting -= 1
        node, left, right = nodes[_pop(heap, waiting, nodes)], nodes[count], nodes[count + 1]
        rows, bins = order[node["start"] : node["stop"]], binned.bins[node["feature"]]
        middle = node["start"] + _partition(rows, bins, node["bin"], spare)
        gradient, hessian = node["left_gradient"], node["left_hessian"]
        _begin(left, node["start"], middle, gradient, hessian)
        _begin(right, middle, node["stop"], node["gradient"] - gradient, node["hessian"] - hessian)
        node["left"], node["right"], fresh, count = count, count + 1, count, count + 2
        if count < len(nodes):
            # Only the smaller child's rows are summed: the larger has the rest of its parent's.
            is_left = middle - node["start"] < node["stop"] - middle
            small, large = (left, right) if is_left else (right, left)
            small["histogram"], large["histogram"] = count // 2, node["histogram"]
            part, rest = histograms[count // 2], histograms[node["histogram"]]
            _fill(part, binned, slopes, order[small["start"] : small["stop"]])
            for cell in range(len(rest)):
                rest[cell] -= part[cell]
    for node in nodes[:count]:
        node["value"] *= learning_rate
        if not node["left"]:
            for row in order[node["start"] : node["stop"]]:
                outputs[row] += node["value"]
    return max(count, 1), searched


@kernel(from_dtype(NODE)[::1])
def depth_first(nodes: np.ndarray) -> np.ndarray:
    """The tree renumbered so that each node is followed by its left branch, then by its right."""
    sizes, places = np.ones(len(nodes), np.int64), np.zeros(len(nodes), np.int64)
    for at in range(len(nodes) - 1, -1, -1):
        if nodes[at]["left"]:
            sizes[at] += sizes[nodes[at]["left"]] + sizes[nodes[at]["right"]]
    renumbered = np.empty_like(nodes)
    for at, node in enumerate(nodes):
        renumbered[places[at]] = node
        if node["left"]:
            moved = renumbered[places[at]]
            moved["left"] = places[node["left"]] = places[at] + 1
            moved["right"] = places[node["right"]] = places[at] + 1 + sizes[node["left"]]
    return renumbered
