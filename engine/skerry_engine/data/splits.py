"""Splits the rows of a job's tables into search, validation and test rows."""

import hashlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from skerry_engine.data import sampling
from skerry_engine.data.belonging import find_group, find_units, id_codes
from skerry_engine.data.cells import Cells
from skerry_engine.data.classes import Classes
from skerry_engine.data.columns import magnitudes
from skerry_engine.data.ordering import disorder_warnings, find_order, sort_order
from skerry_engine.data.table import Table
from skerry_engine.data.target import Target
from skerry_engine.data.units import fixes_target
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import Coded, prefixed
from skerry_schema.specs import DataSpec

_OPT_OUT = "If every row is a case of its own, set data.independent_rows."


@dataclass(frozen=True)
class Subset:
    """Some labelled rows of one table."""

    table: Table
    # "test" or "validation" for a table of held-out rows; None for the job's main table.
    role: Split | None
    # Positions in the table, targets, units and weights: each (n_rows,).
    rows: np.ndarray
    y: np.ndarray
    groups: np.ndarray | None
    weights: np.ndarray | None = None
    ids: np.ndarray | None = None  # (n_rows,), as in `Rows`

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def strata(self) -> np.ndarray:
        return self.y if self.y.dtype.kind == "i" else np.zeros(len(self), np.int64)

    @property
    def scaled_weights(self) -> np.ndarray | None:
        """With a mean of 1."""
        return None if self.weights is None else self.weights / self.weights.mean()

    def take(self, chosen: np.ndarray) -> "Subset":
        optional = (None if a is None else a[chosen] for a in (self.groups, self.weights, self.ids))
        return Subset(self.table, self.role, self.rows[chosen], self.y[chosen], *optional)

    def columns(self, names: Sequence[str]) -> list[Cells]:
        with naming_table(self.role):
            return [cells.take(self.rows) for cells in self.table.matching(names)]

    def column(self, name: str, field: str) -> Cells:
        """One of them, as a `ColumnReader` gives it."""
        return self.columns([name])[0]

    def fingerprint(self) -> str:
        return hashlib.sha256(
            self.table.signature.encode() + self.rows.astype("<i8").tobytes() + self.y.tobytes()
        ).hexdigest()[:32]


def in_table(role: Split | None, message: str) -> str:
    """The message with the table that it is about, when that is not the main one."""
    return prefixed(f"In the {role} table: ", message, split=role) if role else message


@contextmanager
def naming_table(role: Split | None) -> Iterator[None]:
    """Makes a refusal say which table it is about, when that is not the main one."""
    try:
        yield
    except Refusal as error:
        if role is None:
            raise
        detail = in_table(role, error.detail)
        raise Refusal(error.code, detail, f"data.{role}_dataset", error.context) from None


def split_rows(
    data: DataSpec,
    tables: Mapping[str, Table],
    target: Target,
    kinds: Mapping[str, str],
    warnings: list[str],
) -> tuple[DataSpec, dict[Split, Subset]]:
    """`data` with its group and its order filled in, and the rows of each split.

    They do not depend on the features or on the family. `kinds` is by column.
    """
    kinds = {name: kind for name, kind in kinds.items() if name not in (data.target, data.weight)}

    def usable(dataset: str, role: Split | None) -> Subset:
        labelled = _labelled(tables[dataset], role, target, warnings)
        return labelled if data.weight is None else weighted(labelled, data.weight, warnings)

    def with_units(subset: Subset) -> Subset:
        compared = {} if data.independent_rows else kinds
        compared = {name: kind for name, kind in compared.items() if name in subset.table.names}
        units = find_units(subset.table, subset.rows, subset.y, data.group, compared)
        ids = None
        if returning and subset.table.has(returning):
            ids = id_codes(subset.column(returning, ""))
        return replace(subset, groups=units, ids=ids)

    rest = usable(data.dataset, None)
    data, returning = _with_defaults(data, rest, kinds, warnings)
    rest = with_units(rest)
    if data.group is None and rest.groups is not None:
        n_copies = len(rest) - rest.groups.max() - 1
        detail = (
            f"Some rows are copies of others: {n_copies:,}. Copies stay in one split and count "
            f"once as evidence. {_OPT_OUT}"
        )
        warnings.append(Coded("copies_kept_together", detail, rows=n_copies))
    if data.order_by is not None:
        rest = rest.take(sort_order(rest.table.cells(data.order_by).take(rest.rows)))
    sources: dict[Split, tuple[str | None, float]] = {
        "test": (data.test_dataset, data.test_fraction or 0),
        "validation": (data.validation_dataset, data.validation_fraction),
    }
    shares = {role: share for role, (own, share) in sources.items() if share and not own}
    _check_sizes(rest, target.classes, shares)
    rng = np.random.default_rng(data.split_seed) if data.split == "random" else None
    subsets: dict[Split, Subset] = {}
    left = 1.0
    for role, (own, share) in sources.items():
        if own:
            subsets[role] = with_units(usable(own, role))
        elif share:
            held = sampling.holdout_mask(rest.strata, rest.groups, share / left, rng)
            subsets[role], rest, left = rest.take(held), rest.take(~held), left - share
    subsets = {"search": rest, **subsets}
    _check_shares(subsets, target.classes, data)
    return data, subsets


def _with_defaults(
    data: DataSpec, rows: Subset, kinds: Mapping[str, str], warnings: list[str]
) -> tuple[DataSpec, str | None]:
    """Orders the rows by a date that runs through them, and groups them by an id that repeats.

    Ids that come back over time can't be kept apart in an ordered split, and later rows will have
    them too. So unless each has one target, they make no group, and their column is given second.
    """
    data, table, is_order_found = data.model_copy(), rows.table, False
    if data.split != "random" and data.order_by is None:
        as_read = {each.name: each.kind for each in table.columns if each.name in kinds}
        data.order_by = find_order(
            table, as_read | {n: k for n, k in kinds.items() if k != "number"}
        )
        is_order_found = data.order_by is not None
        if data.split == "ordered" and not is_order_found:
            warnings += disorder_warnings(table, kinds)
    data.split = "ordered" if data.order_by else data.split or "random"
    found = None
    if data.group is None and not data.independent_rows:
        found = find_group(table, rows.rows, rows.y, kinds, data.kinds)
    if found and (
        data.split == "random"
        or kinds[found] != "id"
        or fixes_target(id_codes(rows.column(found, "")), rows.y)
    ):
        detail = (
            f"The ids in {found!r} repeat, so rows that share one stay in one split, and "
            f"it is no feature. Name another column in data.group. {_OPT_OUT}"
        )
        warnings.append(Coded("ids_kept_together", detail, column=found))
        data.group, found = found, None
    elif found:
        detail = (
            f"The ids in {found!r} come back over time, so the held-out rows have earlier ones, as "
            "new rows will. Rows that share one count for less as evidence. If the model is for "
            "new ids only, name that column in data.group."
        )
        warnings.append(Coded("ids_return", detail, column=found))
    if is_order_found:
        held = "the latest are held out, and each is predicted from earlier ones"
        if data.group:
            held = f"the groups of {data.group!r} that begin last are held out, with all their rows"
        detail = (
            f"The rows run in order of {data.order_by!r}, so {held}. To split at random, set "
            "data.split to 'random'."
        )
        warnings.append(Coded("latest_held_out", detail, column=data.order_by))
    return data, found


def subsample(search: Subset, most: int, data: DataSpec) -> Subset:
    """At most `most` search rows: a stratified sample or, if ordered, the last ones."""
    n_classes = search.strata.max() + 1
    if most < 2 * n_classes:
        detail = (
            f"search.max_rows is {most}, and {n_classes} classes need two rows each. "
            f"Raise it to {2 * n_classes} or more."
        )
        raise Refusal("class_too_small", detail, "search.max_rows")
    rng = np.random.default_rng([data.split_seed, 1]) if data.split == "random" else None
    sample = search.take(sampling.sample(search.strata, most, rng))
    _check_groups(sample, "Raise search.max_rows.")
    return sample


def weighted(subset: Subset, column: str, warnings: list[str]) -> Subset:
    """The rows that have a weight above 0, with their weights."""
    (cells,) = subset.columns([column])
    with naming_table(subset.role):
        weights = magnitudes(cells, "A weight", "data.weight")
        if not weights.any():
            detail = f"Every weight in column {column!r} is 0. Give some rows a weight."
            raise Refusal("invalid_value", detail, "data.weight")
    if zeros := np.count_nonzero(weights == 0):
        message = Coded(
            "zero_weights",
            f"Rows with a weight of 0 in {column!r} are left out: {zeros:,}.",
            column=column,
            rows=zeros,
        )
        warnings.append(in_table(subset.role, message))
    return replace(subset, weights=weights).take(weights > 0)


def _labelled(table: Table, role: Split | None, target: Target, warnings: list[str]) -> Subset:
    """The rows of a table that have a target."""
    with naming_table(role):
        cells = table.cells(target.name) if role is None else table.matching([target.name])[0]
        rows, y = _read_target(target, cells)
    if len(rows) < table.n_rows:
        detail = (
            f"{table.n_rows - len(rows):,} of the {table.n_rows:,} rows of the "
            f"{role or 'training'} table have no {target.name!r}, and are dropped."
        )
        warnings.append(Coded("unlabelled_rows", detail, rows=table.n_rows - len(rows), split=role))
    return Subset(table, role, rows, y, None)


def _read_target(target: Target, cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    rows, y = target.read(cells)
    if not len(rows):
        raise Refusal("empty_table", f"No row has a {target.name!r}. Fill that column in.")
    return rows, y


def _check_sizes(whole: Subset, classes: Classes | None, shares: Mapping[Split, float]) -> None:
    """Refuses a table or a class with too few rows for these held-out shares."""
    if sum(shares.values()) >= 1:
        detail = "test_fraction and validation_fraction leave no rows to search on. Lower them."
        raise Refusal("invalid_request", detail, "data.validation_fraction")
    least = 2 + len(shares)
    needs = f"{least}: two to search on" + "".join(f", one for {role}" for role in shares)
    if classes is None:
        if len(whole) < least:
            raise Refusal("empty_table", f"The table has {len(whole)} rows, and needs {needs}.")
    elif small := _small_classes(least, whole, classes):
        raise Refusal(
            "class_too_small",
            f"Too few rows of class {small}. Each class needs {needs}. Add rows, merge the class "
            "with another, or remove it.",
            "data.target",
        )


def _check_shares(subsets: Mapping[Split, Subset], classes: Classes | None, data: DataSpec) -> None:
    """Refuses a split that groups or row order have left too small."""
    cause = "data.group" if data.split == "random" else "data.split"
    for role, subset in subsets.items():
        if not len(subset):
            detail = (
                f"The rows make too few groups to hold any out for {role}. Name a finer column in "
                f"data.group, or set data.{role}_fraction to 0."
            )
            raise Refusal("class_too_small", detail, "data.group" if data.group else cause)
    if classes is not None and (small := _small_classes(2, subsets["search"], classes)):
        raise Refusal(
            "class_too_small",
            f"With {cause} as it is, the search rows have too few of class {small}, and each "
            f"class needs two. Hold out fewer rows, or change {cause}.",
            cause,
        )
    _check_groups(subsets["search"], "Group by a finer column, or hold out fewer rows.")


def _check_groups(search: Subset, cure: str) -> None:
    if search.groups is not None and not np.ptp(search.groups):
        detail = f"The search rows are all of one group, and cross-validation needs two. {cure}"
        raise Refusal("class_too_small", detail, "data.group")


def _small_classes(least: int, subset: Subset, classes: Classes) -> str:
    """The classes with fewer rows than this, and their counts, for a message."""
    counts = np.bincount(subset.y, minlength=len(classes))
    small = np.flatnonzero(counts < least)
    labels = quoted(classes.labels[index] for index in small)
    return labels and f"{labels} (found: {quoted(counts[small].tolist())})"
