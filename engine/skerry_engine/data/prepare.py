"""From a spec and its tables to a `Dataset`. Whatever is wrong with the data is refused here."""

from collections.abc import Iterator, Mapping

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.dataset import Dataset, Rows
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features.fitting import fit_features
from skerry_engine.data.ordering import disorder_warnings
from skerry_engine.data.scores.fitting import fit_scores
from skerry_engine.data.source import SourceColumns
from skerry_engine.data.splits import Subset, naming_table, split_rows, subsample
from skerry_engine.data.table import Table
from skerry_engine.data.target import Target
from skerry_engine.data.texts import canonical_text
from skerry_engine.data.values import factorize
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.limits import Limits
from skerry_schema.specs import DataSpec, JobSpec


def prepare(
    spec: JobSpec, tables: Mapping[str, Table], limits: Limits, *, has_scores: bool
) -> Dataset:
    """Splits and encodes the spec's tables, which are given by data set id.

    The spec has its task, test fraction and row limit filled in. The encoder is fitted on the
    search rows alone. With `has_scores`, the columns are a model's outputs and not features.
    """
    table = tables[spec.data.dataset]
    _check_spec(spec.data, table)
    kinds = {column.name: column.kind for column in table.columns} | spec.data.kinds
    target = _target(spec, table, kinds[spec.data.target], limits)
    warnings = target.warnings(table.cells(target.name))
    subsets = _subsets(spec, tables, target, warnings)
    if spec.data.split == "ordered" and spec.data.order_by is None:
        warnings += disorder_warnings(table, kinds)
    if has_scores:
        encoder = fit_scores(spec, target.classes, subsets, warnings)
    else:
        encoder = fit_features(spec.data, kinds, subsets, warnings)
    _check_cells(sum(map(len, subsets.values())), len(encoder.owner), limits)
    encoded = {name: _encoded(subset, encoder) for name, subset in subsets.items()}
    if encoder.scores is None:
        warnings += _repeated_row_warnings(encoded)
    return Dataset(
        search=encoded["search"],
        validation=encoded.get("validation"),
        test=encoded.get("test"),
        classes=target.classes,
        encoder=encoder,
        warnings=warnings,
        fingerprints={name: subset.fingerprint() for name, subset in subsets.items()},
    )


def _check_spec(data: DataSpec, table: Table) -> None:
    table.require([data.target], "data.target")
    table.require(data.ignore, "data.ignore")
    table.require(data.kinds, "data.kinds")
    table.require([] if data.group is None else [data.group], "data.group")
    table.require([] if data.order_by is None else [data.order_by], "data.order_by")
    if data.order_by is not None and data.split != "ordered":
        detail = "data.order_by is for an ordered split. Set data.split to 'ordered', or omit it."
        raise Refusal("unsupported_combination", detail, "data.order_by")
    table.require([] if data.weight is None else [data.weight], "data.weight")
    if data.weight == data.target:
        detail = "data.weight is the target. Weight the rows by another column."
        raise Refusal("invalid_request", detail, "data.weight")
    if data.group == data.target:
        detail = "data.group is the target. Group by what rows share, such as a patient."
        raise Refusal("invalid_request", detail, "data.group")


def _target(spec: JobSpec, table: Table, kind: str, limits: Limits) -> Target:
    cells = table.cells(spec.data.target)
    if spec.problem.task == "regression":
        return Target.of_numbers(cells, kind)
    verbatim = spec.data.kinds.get(cells.name) == "category"
    return Target.of_classes(cells, kind, verbatim, limits.max_classes)


def _subsets(
    spec: JobSpec, tables: Mapping[str, Table], target: Target, warnings: list[str]
) -> dict[Split, Subset]:
    subsets = split_rows(spec.data, tables, target, warnings)
    if target.classes is not None:
        warnings += _absent_class_warnings(subsets, target.classes)
    if spec.data.group is not None:
        warnings += _shared_group_warnings(subsets, spec.data.group)
    available, most = len(subsets["search"]), spec.search.max_rows
    if most is not None and available > most:
        subsets["search"] = subsample(subsets["search"], most, spec.data)
        which = "the last" if spec.data.split == "ordered" else "a sample of"
        warnings.append(
            f"The search uses {which} {most:,} of its {available:,} rows. Raise search.max_rows "
            "to use more."
        )
    return subsets


def _check_cells(n_rows: int, width: int, limits: Limits) -> None:
    if n_rows * width > limits.max_cells:
        raise Refusal(
            "limit_exceeded",
            f"Encoded, the data has {n_rows:,} rows × {width:,} columns, and max_cells is "
            f"{limits.max_cells:,}. Ignore columns with many categories, or use fewer rows.",
            "data",
            {"limit": "max_cells", "max": limits.max_cells},
        )


def _encoded(subset: Subset, encoder: Encoder) -> Rows:
    columns = subset.columns(encoder.features)
    with naming_table(subset.role):
        x = encoder.encode(columns, clip=True)
    source = SourceColumns.of(subset.table, subset.rows)
    return Rows(x, subset.y, subset.groups, subset.scaled_weights, source)


def _absent_class_warnings(subsets: Mapping[Split, Subset], classes: Classes) -> Iterator[str]:
    for name, subset in subsets.items():
        absent = np.setdiff1d(np.arange(len(classes)), subset.y)
        if len(absent):
            yield (
                f"No {name} row has class {quoted(classes.labels[index] for index in absent)}, so "
                f"its {name} rates are undefined."
            )


def _shared_group_warnings(subsets: Mapping[Split, Subset], group: str) -> Iterator[str]:
    def keys(subset: Subset) -> set[str]:
        return set(map(canonical_text, factorize(subset.columns([group])[0].values.drop_null())[0]))

    for name, subset in subsets.items():
        is_apart = subset.role is not None and subset.groups is not None
        if is_apart and (shared := keys(subset) & keys(subsets["search"])):
            yield (
                f"{len(shared):,} groups of {group!r} are in both the training and the {name} "
                f"table, so the {name} figures may be too good."
            )


def _repeated_row_warnings(splits: Mapping[Split, Rows]) -> Iterator[str]:
    seen = _row_hashes(splits["search"])
    for name, rows in splits.items():
        if name != "search" and (repeats := np.isin(_row_hashes(rows), seen).sum()):
            yield (
                f"{repeats:,} of the {len(rows):,} {name} rows repeat training rows. If they are "
                f"copies, and not alike by chance, the {name} figures are too good."
            )


def _row_hashes(rows: Rows) -> np.ndarray:
    """A 64-bit hash of each row's features and target, (n_rows,)."""
    weights = np.random.default_rng(0).integers(2**64, size=rows.x.shape[1], dtype=np.uint64)
    return np.einsum("ij,j->i", rows.x.view(np.uint32), weights) + rows.y.view(np.uint64)
