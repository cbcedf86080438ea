"""Rows that belong together, and rows that a model has seen, found from plain arrays.

A *unit* is a set of rows that share an id or are copies of one another. It stays in one split and
one fold, and counts for less evidence than its rows would apart.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.special import bdtrc

# A column with no more levels than this, such as a shop's number, is a category.
FEW_LEVELS = 30
_PERSON = "(user|customer|client|patient|passenger|subject|participant|person|member|student)"
ID_NAME = re.compile(
    rf"(^| )(id|uuid|guid)$|^id |^(row|{_PERSON})id$|^{_PERSON}( no| nr| number)?$"
)

_CHANCE = 0.05  # a row is too fine to repeat by chance if fewer twins than this are expected
_MOST_CONFLICTS = 0.1  # of the repeated rows: copies never differ in their target
_LEAST_EXPECTED = 20  # repeats that should have another target by chance, for none to be suspect
_BEYOND_CHANCE = 1e-6
_PROBE = 2_000  # rows, which rule out most columns


def words(name: str) -> str:
    """`PassengerId` and `passenger_id` both as `passenger id`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def is_id(name: str, n_levels: int, n_rows: int) -> bool:
    """Whether a column of codes is named like an id, and has too many levels for a category."""
    most = FEW_LEVELS if n_rows >= 5 * n_levels and not re.search(_PERSON, words(name)) else 10
    return bool(ID_NAME.search(words(name))) and n_levels > most


def acts_as_id(values: np.ndarray, y: np.ndarray, *, is_quantity: bool) -> bool:
    """Whether many repeated `values` (N,) each have one target, whatever the column is called.

    The targets of a quantity must also be in no order, as a threshold on it would give.
    """
    first, targets = values[:_PROBE], y[:_PROBE]
    if len(np.unique(row_hashes([first, targets]))) > len(np.unique(first)):
        return False
    if (values[np.isfinite(values)] % 1).any():
        return False
    codes, y = (np.unique(each, return_inverse=True)[1] for each in (values, y))
    n_levels, impurity = codes.max() + 1, 1 - np.sum((np.bincount(y) / len(y)) ** 2)
    repeats = len(y) - n_levels
    if n_levels <= 10 or repeats < len(y) / 3 or repeats * impurity < _LEAST_EXPECTED:
        return False
    targets = np.zeros(n_levels, y.dtype)
    targets[codes] = y
    steps = np.diff(targets)
    is_jumbled = min((steps > 0).sum(), (steps < 0).sum()) > impurity * len(steps) / 5
    return bool((targets[codes] == y).all() and (is_jumbled or not is_quantity))


def fixes_target(codes: np.ndarray, y: np.ndarray) -> bool:
    """Whether rows of one code (N,) nearly always have one target (N,), far beyond chance."""
    first, shares = first_equal(codes), np.unique(y, return_counts=True)[1] / len(y)
    by_chance = np.sum(first != np.arange(len(y))) * (1 - shares @ shares)
    return bool(np.sum(y != y[first]) < _MOST_CONFLICTS * by_chance)


def grouping_id(ids: Mapping[str, np.ndarray], y: np.ndarray) -> str | None:
    """Of some id columns, as codes (N,) from 0, the one to group the rows by. None if none repeats.

    It is the id whose rows are most alike in their target, or the coarsest that contains that one.
    """
    sizes = {name: np.bincount(codes) for name, codes in ids.items()}
    if not (names := [name for name in ids if sizes[name].max() > 1]):
        return None

    def variance_within(name: str) -> float:
        means = np.bincount(ids[name], y) / sizes[name].clip(min=1)
        return ((y - means[ids[name]]) ** 2).sum() / (len(y) - np.count_nonzero(sizes[name]))

    def n_levels(*names: str) -> int:
        return len(np.unique(row_hashes(ids[name] for name in names)))

    best = min(names, key=variance_within)
    return min((name for name in names if n_levels(name, best) == n_levels(best)), key=n_levels)


def row_hashes(columns: Iterable[np.ndarray]) -> np.ndarray:
    """(N,): a 64-bit hash of each row of some columns (N,) of numbers. Model files store these."""
    hashes = np.zeros(1, np.uint64)
    for column in columns:
        numbers = np.add(column, 0.0, dtype=np.float64)  # makes −0 equal to 0
        np.copyto(numbers, np.nan, where=np.isnan(numbers))
        bits = numbers.view(np.uint64)
        hashes = hashes ^ bits
        for _ in range(2):  # in place, since fresh arrays would take most of the time
            hashes ^= np.right_shift(hashes, np.uint64(32), out=bits)
            hashes *= np.uint64(0x9E3779B97F4A7C15)
    return hashes


def first_equal(codes: np.ndarray) -> np.ndarray:
    """(N,): the position of the first row that has each row's code (N,), an integer."""
    order = np.argsort(codes)  # a stable sort takes several times as long
    ordered = codes[order]
    is_new = np.append(True, ordered[1:] != ordered[:-1])[: len(codes)]
    first = np.empty(len(codes), np.int64)
    first[order] = np.minimum.reduceat(order, np.flatnonzero(is_new))[is_new.cumsum() - 1]
    return first


def numbered(codes: np.ndarray) -> np.ndarray:
    """(N,): the integer codes (N,) numbered from 0, in order of first appearance."""
    first = first_equal(codes)
    return (first == np.arange(len(first))).cumsum()[first] - 1


def find_copies(columns: Sequence[np.ndarray], y: np.ndarray) -> np.ndarray | None:
    """(N,): a code that is equal for rows that are copies of one another. None if none is.

    Equal rows are copies if their values, in `columns` (N,) of numbers, are too rare to meet by
    chance, and such rows nearly always share their target `y` (N,).
    """
    if not len(columns):
        return None
    first = first_equal(row_hashes(columns))
    is_first = first == np.arange(len(y))
    if is_first.all():
        return None
    repeated, n = np.unique(first[~is_first]), is_first.sum()
    log_twins = np.full(len(repeated), np.log(n))
    for column in columns:
        values, counts = np.unique(column[is_first], return_counts=True)
        gaps = np.diff(values[np.isfinite(values)].astype(np.float64))
        # Values on a fine grid could have taken many more levels than they did.
        fill = np.quantile(gaps, 0.01) / np.median(gaps) if len(gaps) > FEW_LEVELS else 1
        levels = np.searchsorted(values, column[repeated])
        shares = np.where(counts > 1, counts, fill) / n
        if len(values) > 2 and (values[np.isfinite(values)] % 1).any():
            shares[[0, -1]] = 1  # rounded to their ends, a sure row's scores all coincide at once
        log_twins += np.log(shares)[levels]
    is_suspect = np.zeros(len(y), bool)
    is_suspect[repeated] = log_twins < np.log(_CHANCE)
    conflicts = is_suspect & (np.bincount(first, y != y[first], len(y)) > 0)
    if conflicts.sum() >= _MOST_CONFLICTS * is_suspect.sum():
        return None
    return np.where((is_suspect & ~conflicts)[first], first, np.arange(len(y)))


def joined(*codes: np.ndarray | None) -> np.ndarray | None:
    """(N,): units in which rows that share any of these codes (N,) stay together, numbered in
    order of first appearance. None if no codes are given."""
    if not (given := [each for each in codes if each is not None]):
        return None
    if len(given) == 1:
        return numbered(given[0])
    ends, n = np.concatenate([first_equal(each) for each in given]), len(given[0])
    links = coo_array((np.ones(len(ends), bool), (np.tile(np.arange(n), len(given)), ends)), (n, n))
    return connected_components(links, directed=False)[1].astype(np.int64)


def runs_in_order(times: np.ndarray) -> float:
    """How closely times (N,) rise or fall down the rows, from 0.98 to 1; or 0 if they don't."""
    rows = np.flatnonzero(np.isfinite(times))
    _, levels, counts = np.unique(times[rows], return_inverse=True, return_counts=True)
    if len(rows) < 0.9 * len(times) or len(counts) < 10:
        return 0
    ranks = (counts.cumsum() - counts / 2)[levels]
    closeness = abs(np.corrcoef(ranks, rows)[0, 1] / np.corrcoef(np.sort(ranks), rows)[0, 1])
    return float(closeness) if closeness >= 0.98 else 0


@dataclass(frozen=True)
class OwnRows:
    """The hashes of a model's rows, by which it knows them when they come back as fresh ones."""

    seen: np.ndarray  # sorted: of the rows that it was fitted or tuned on
    tested: np.ndarray  # sorted: of its test rows
    chance: float  # that a new row equals a seen one, as rows of a few coarse columns do

    @classmethod
    def of(
        cls, seen: np.ndarray, units: np.ndarray | None, tested: np.ndarray | None = None
    ) -> "OwnRows":
        """From the hashes of the seen rows (N,), their units (N,), and those of the test rows."""
        apart = seen
        if units is not None:
            apart = seen[first_equal(row_hashes([seen >> 12, units])) == np.arange(len(seen))]
        chance = 1 - np.sum(np.unique(apart, return_counts=True)[1] == 1) / len(
            apart
        )  # Good–Turing
        return cls(np.sort(seen), seen[:0] if tested is None else np.sort(tested), float(chance))

    def with_seen(self, hashes: np.ndarray) -> "OwnRows":
        return replace(self, seen=np.sort(np.concatenate([self.seen, hashes])))

    def among(self, hashes: np.ndarray) -> np.ndarray:
        """(N,): whether each row is one of the model's own. Test rows count only beside seen ones.

        Where rows are too coarse to be told one by one, it is all of them or none.
        """
        whole = np.sort(np.concatenate([self.seen, self.tested]))
        if any(np.array_equal(np.sort(hashes), own) for own in (self.seen, whole)):
            return np.ones(len(hashes), bool)
        n, ordered = len(self.seen), np.sort(hashes)
        share = np.mean(self.seen.take(self.seen.searchsorted(ordered), mode="clip") == ordered)
        chance = min(self.chance + 4 * np.sqrt(2 * self.chance * (1 - self.chance) / n) + 3 / n, 1)
        is_rare = bdtrc(round(share * len(hashes)) - 1, len(hashes), chance) < _BEYOND_CHANCE
        if not (is_rare and share > min(2 * self.chance, (1 + self.chance) / 2)):
            return np.zeros(len(hashes), bool)
        return np.isin(hashes, whole) if self.chance < _CHANCE else np.ones(len(hashes), bool)
