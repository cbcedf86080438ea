"""From a spec and its tables to a `Dataset`. Whatever is wrong with the data is refused here."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import numpy as np

from skerry_engine.data.classes import Classes
from skerry_engine.data.dataset import Dataset, Rows, rows_left_out
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features.fitting import fit_features
from skerry_engine.data.packed import Packed
from skerry_engine.data.sampling import keeping_rare
from skerry_engine.data.scores.fitting import fit_scores
from skerry_engine.data.source import SourceColumns
from skerry_engine.data.splits import Subset, naming_table, split_rows, subsample
from skerry_engine.data.table import Table
from skerry_engine.data.target import Target
from skerry_engine.data.texts import canonical_text, loose_text
from skerry_engine.data.units import OwnRows
from skerry_engine.data.values import drop_missing_tokens, factorize
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.limits import Limits
from skerry_schema.notices import Coded
from skerry_schema.specs import DataSpec, JobSpec


def prepare(
    spec: JobSpec,
    tables: Mapping[str, Table],
    limits: Limits,
    *,
    has_scores: bool,
    sample_size: int | None = None,
) -> tuple[DataSpec, Dataset]:
    """Splits and encodes the spec's tables, which are given by data set id. The `DataSpec` is
    the spec's, with the group and the order that were found.

    The spec has its task, test fraction and row limit filled in. The encoder is fitted on the
    search rows alone. With `has_scores`, the columns are a model's outputs and not features.
    With more search rows than `sample_size`, a sample is drawn and the features are packed.
    """
    tables = {id: table.with_spellings(spec.data.spellings) for id, table in tables.items()}
    table = tables[spec.data.dataset]
    _check_spec(spec.data, table)
    kinds = {column.name: column.kind for column in table.columns} | spec.data.kinds
    may_be_numbers = spec.problem.task != "regression" and kinds[spec.data.target] == "number"
    codes = ("class_too_small", "limit_exceeded") if may_be_numbers and not has_scores else ()
    with offering_regression(*codes):
        target = _target(spec, table, kinds[spec.data.target], limits, has_scores)
        warnings = target.warnings(table.cells(target.name))
        data, subsets = split_rows(spec.data, tables, target, kinds, warnings)
    spec = spec.model_copy(update={"data": data})
    whole, most = subsets["search"], spec.search.max_rows
    if most is not None and len(whole) > most:
        subsets["search"] = subsample(whole, most, data)
        cure = "Leave search.max_rows out, or raise it, to use more."
        warnings.append(
            rows_left_out(whole.y, subsets["search"].y, target.classes, "The job", cure)
        )
    sample = _sample(subsets["search"], sample_size, data.split_seed)
    if has_scores:
        encoder = fit_scores(spec, target.classes, subsets, warnings)
    else:
        encoder = fit_features(spec, kinds, subsets, warnings)
    is_packed = sample is not None
    _check_cells(
        sum(map(len, subsets.values())) if sample is None else len(sample),
        len(encoder.owner),
        limits,
    )
    encoded = {name: _encoded(subset, encoder, is_packed) for name, subset in subsets.items()}
    for name, subset in subsets.items():
        if subset.role is None or data.independent_rows:
            continue
        if (
            seen := _seen(
                subset, encoded[name], subsets["search"], encoded["search"], encoder, data
            )
        ).any():
            subsets[name] = _without_seen(subset, seen, warnings)
            encoded[name] = _encoded(subsets[name], encoder, is_packed)
    if target.classes is not None:
        warnings += _absent_class_warnings(subsets, target.classes)
    return data, Dataset(
        search=encoded["search"],
        validation=encoded.get("validation"),
        test=encoded.get("test"),
        classes=target.classes,
        encoder=encoder,
        warnings=warnings,
        fingerprints={name: subset.fingerprint() for name, subset in subsets.items()},
        sample=sample,
    )


@contextmanager
def offering_regression(*codes: str) -> Iterator[None]:
    """Refusals with these codes suggest that the target was not meant as classes, and say so."""
    try:
        yield
    except Refusal as error:
        if error.code not in codes:
            raise
        problem = {"kind": "tradeoff", "objectives": ["rmse", "mae"]}
        detail = (
            f"{error.detail} To predict the target as a number, run a regression: set `problem` "
            f"to {json.dumps(problem)}, or give `--objective rmse --objective mae`."
        )
        raise Refusal(
            error.code, detail, error.field, error.context | {"problem": problem}
        ) from None


def _sample(search: Subset, size: int | None, seed: int) -> np.ndarray | None:
    """The positions of the rows to search on, unless there are few enough to use them all."""
    if size is None or len(search) <= size:
        return None
    size, groups = max(size, 2 * search.strata.max() + 2), search.groups
    drawn = keeping_rare(search.strata, size, np.random.default_rng([seed, 1]))
    if groups is not None and not np.ptp(groups[drawn]):  # folds need two
        return np.union1d(drawn, np.argmax(groups != groups[drawn[0]]))
    return drawn


def _check_spec(data: DataSpec, table: Table) -> None:
    table.require([data.target], "data.target")
    table.require(data.ignore, "data.ignore")
    table.require(data.kinds, "data.kinds")
    table.require(data.spellings, "data.spellings")
    table.require([] if data.group is None else [data.group], "data.group")
    table.require([] if data.order_by is None else [data.order_by], "data.order_by")
    if data.order_by is not None and data.split == "random":
        detail = "data.order_by is for an ordered split. Set data.split to 'ordered', or omit it."
        raise Refusal("unsupported_combination", detail, "data.order_by")
    table.require([] if data.weight is None else [data.weight], "data.weight")
    if data.weight == data.target:
        detail = "data.weight is the target. Weight the rows by another column."
        raise Refusal("invalid_request", detail, "data.weight")
    if data.group == data.target:
        detail = "data.group is the target. Group by what rows share, such as a patient."
        raise Refusal("invalid_request", detail, "data.group")


def _target(spec: JobSpec, table: Table, kind: str, limits: Limits, has_scores: bool) -> Target:
    cells = table.cells(spec.data.target)
    if spec.problem.task == "regression":
        return Target.of_numbers(cells, kind)
    verbatim = spec.data.kinds.get(cells.name) == "category"
    if has_scores and kind in ("id", "text") and len(table.names) > limits.max_classes:
        kind = "category"  # hundreds of labels look like ids, but here each has a column
    return Target.of_classes(cells, kind, verbatim, limits, has_scores)


def _check_cells(n_rows: int, width: int, limits: Limits) -> None:
    if n_rows * width > limits.max_cells:
        raise Refusal(
            "limit_exceeded",
            f"Encoded, the data has {n_rows:,} rows × {width:,} columns, and max_cells is "
            f"{limits.max_cells:,}. Ignore columns with many categories, or use fewer rows.",
            "data",
            {"limit": "max_cells", "max": limits.max_cells},
        )


def _encoded(subset: Subset, encoder: Encoder, is_packed: bool) -> Rows:
    columns = subset.columns(encoder.features)
    with naming_table(subset.role):
        x = Packed(encoder.pack(columns)) if is_packed else encoder.encode(columns, clip=True)
    source = SourceColumns.of(subset.table, subset.rows)
    return Rows(x, subset.y, subset.groups, subset.scaled_weights, source, ids=subset.ids)


def _absent_class_warnings(subsets: Mapping[Split, Subset], classes: Classes) -> Iterator[str]:
    for name, subset in subsets.items():
        absent = np.setdiff1d(np.arange(len(classes)), subset.y)
        if len(absent):
            yield Coded(
                "absent_class",
                f"No {name} row has class {quoted(classes.labels[index] for index in absent)}, so "
                f"its {name} rates are undefined.",
                split=name,
                classes=[classes.texts[index] for index in absent],
            )


def _seen(
    held: Subset, held_rows: Rows, search: Subset, rows: Rows, encoder: Encoder, data: DataSpec
) -> np.ndarray:
    """(n_rows,): whether each row of a held-out table is a search row, or shares one's group."""
    own = OwnRows.of(encoder.hashes(_distinguishing(rows), rows.y, search.column), search.groups)
    seen = own.among(encoder.hashes(_distinguishing(held_rows), held.y, held.column))
    if (group := data.group) is None or not held.table.has(group):
        return seen
    (ids, _), (held_ids, codes) = (
        factorize(drop_missing_tokens(each.column(group, "").values)) for each in (search, held)
    )
    key = canonical_text if data.spellings.get(group) == "keep" else loose_text
    known = {key(each) for each in ids if each is not None}
    return seen | np.array([each is not None and key(each) in known for each in held_ids])[codes]


def _distinguishing(rows: Rows) -> np.ndarray:
    """(n_rows, k): as few columns as are equal wherever the encoded features are."""
    x = rows.features
    return np.vstack(x.parts[:2]).T if isinstance(x, Packed) else x


def _without_seen(held: Subset, seen: np.ndarray, warnings: list[str]) -> Subset:
    found = (
        f"{seen.sum():,} of the {len(held):,} {held.role} rows repeat training rows or share their "
        "ids, so they would flatter the model"
    )
    if seen.mean() > 0.5:
        detail = (
            f"{found}. Give one table for Skerry to split or, if new rows will be like that too, "
            "set data.independent_rows."
        )
        raise Refusal("invalid_value", detail, f"data.{held.role}_dataset")
    warnings.append(
        Coded("own_rows", f"{found}, and are left out.", split=held.role, rows=seen.sum())
    )
    return held.take(~seen)
