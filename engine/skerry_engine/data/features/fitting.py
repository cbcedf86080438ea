"""Chooses a job's input columns, and fits their encoder on the search rows."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from skerry_engine.data import dates
from skerry_engine.data.cells import Cells
from skerry_engine.data.distinct import Distinct
from skerry_engine.data.encoder import Encoder
from skerry_engine.data.features import checks
from skerry_engine.data.features.calendar import fit_dates
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_engine.data.kinds import UNUSABLE, unparsed_warning, unused_column_warnings
from skerry_engine.data.spellings import code_warnings, spelling_warnings
from skerry_engine.data.splits import Subset, in_table, naming_table
from skerry_engine.data.target_copies import target_copies
from skerry_engine.data.texts import canonical_text
from skerry_engine.data.values import is_text
from skerry_schema.base import Split
from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import Coded
from skerry_schema.specs import DataSpec, JobSpec


def fit_features(
    spec: JobSpec, kinds: Mapping[str, str], subsets: Mapping[Split, Subset], warnings: list[str]
) -> Encoder:
    """Fits an encoder for each usable column, and adds to `warnings`. `kinds` is by column."""
    data = spec.data
    search = subsets["search"]
    names = _feature_names(data, kinds, search, warnings)
    as_read = {column.name: column.kind for column in search.table.columns}
    # Whole columns of each table, the main one under None.
    wholes: dict[Split | None, list[Cells]] = {}
    for role, table in {subset.role: subset.table for subset in subsets.values()}.items():
        with naming_table(role):
            wholes[role] = table.matching(names)
    parts: dict[str, NumberEncoder | CategoryEncoder] = {}
    raw_dates, seconds = {}, {}
    for at, name in enumerate(names):
        if kinds[name] == "category":
            parts[name] = _fit_category(wholes[None][at], search.rows, warnings)
            continue
        columns = {role: whole[at] for role, whole in wholes.items()}
        # A date that the user calls a number is its seconds since 1970.
        is_date = "date" in (kinds[name], as_read[name] if is_text(columns[None].values) else None)
        encoder = _fit_number(columns, "date" if is_date else "number", search.rows, warnings)
        if kinds[name] == "date":
            raw_dates[name] = replace(encoder, marks_missing=False)
            seconds[name] = dates.parse_values(
                columns[None].values.take(search.rows), encoder.layout
            )
        else:
            parts[name] = encoder
    # A search for few columns must be able to drop each alone, so it gets no spans between them.
    with_spans = not spec.problem.select_features
    parts |= fit_dates(raw_dates, seconds, data.order_by, with_spans=with_spans)
    cure = "To use a date as it is, make it a number in data.kinds."
    if not (names := [name for name in names if name in parts]):
        raise Refusal("no_features", f"No column is left to learn from but dates. {cure}", "data")
    if raw_dates:
        detail = (
            f"No later row has the dates in {quoted(raw_dates)}, so a model reads only their hour, "
            f"weekday and month, where those repeat, and the time between them. {cure}"
        )
        warnings.append(Coded("dates_as_cycles", detail, columns=list(raw_dates)))
    return Encoder(names, [parts[name] for name in names])


def _feature_names(
    data: DataSpec, kinds: Mapping[str, str], search: Subset, warnings: list[str]
) -> list[str]:
    set_aside = {data.target, data.group, data.weight, *data.ignore}
    if data.order_by and data.order_by not in data.kinds and kinds[data.order_by] == "number":
        set_aside.add(data.order_by)  # it is the rows' time, as a raw date is
    offered = [column for column in search.table.columns if column.name not in set_aside]
    guessed = [column for column in offered if column.name not in data.kinds]
    unused = unused_column_warnings(guessed)
    names = [column.name for column in offered if kinds[column.name] not in UNUSABLE]
    guesses = (search.table.cells(name) for name in names if name not in data.kinds)
    if copies := target_copies((cells.take(search.rows) for cells in guesses), search.y):
        names = [name for name in names if name not in copies]
        detail = (
            f"Left out as the target under another name: {quoted(copies, 50)}. To use one, give "
            "its kind in data.kinds."
        )
        unused.append(Coded("target_copies", detail, columns=copies))
    warnings += unused
    if not names:
        cure = " ".join(unused) or "Add a column beside the target, or ignore fewer."
        raise Refusal("no_features", f"No column is left to learn from. {cure}", "data")
    return names


def _fit_category(column: Cells, search_rows: np.ndarray, warnings: list[str]) -> CategoryEncoder:
    Distinct.of(column)  # a refusal must not depend on the split
    encoder = CategoryEncoder.fit(column.take(search_rows))
    warnings += [*checks.level_warnings(column.name, encoder), *spelling_warnings(column)]
    return encoder


def _fit_number(
    columns: Mapping[Split | None, Cells], kind: str, search_rows: np.ndarray, warnings: list[str]
) -> NumberEncoder:
    """`columns` has the whole column of each table, and `search_rows` index the main one's."""
    main = columns[None]
    layout = _layout(main, kind, search_rows)
    parsed = {role: dates.parse_values(cells.values, layout) for role, cells in columns.items()}
    words: set[str] = set()
    for role, cells in columns.items():
        words |= _missing_words(cells, parsed[role], kind, role, warnings)
    search = parsed[None][search_rows]
    encoder = NumberEncoder.fit(search, layout, sorted(words))
    warnings += checks.scale_warnings(main.name, search, encoder)
    warnings += code_warnings(main) if layout is None else []
    for role, cells in columns.items():
        outliers = checks.outlier_warnings(cells, parsed[role], search, encoder)
        warnings += [in_table(role, warning) for warning in outliers]
    # As with a category's level, one row teaches nothing.
    return replace(encoder, marks_missing=bool(1 < np.isnan(search).sum() < len(search)))


def _layout(column: Cells, kind: str, search_rows: np.ndarray) -> str | None:
    """The search rows decide. The rest of the file only says whether the day or month is first."""
    search = column.take(search_rows).values
    if kind != "date":
        return dates.number_layout(search)
    layouts = dates.infer_layouts(search)
    return layouts[0] if len(layouts) == 1 else dates.only_layout(column, "data.kinds")


def _missing_words(
    cells: Cells, parsed: np.ndarray, kind: str, role: Split | None, warnings: list[str]
) -> set[str]:
    """The words among a column's values, which are read as missing. A column of them is refused."""
    unparsed = cells.unparsed(parsed)
    if not len(unparsed):
        return set()
    if np.isnan(parsed).all() or (role and len(unparsed) > len(cells) / 2):
        with naming_table(role):
            detail = (
                f"{cells.cite(unparsed[0])}, which is not a {kind}, and so do most rows. "
                "Correct the file, or make the column a category in data.kinds."
            )
            raise Refusal("invalid_value", detail, "data.kinds")
    warnings.append(in_table(role, unparsed_warning(cells, unparsed, kind)))
    return set(map(canonical_text, cells.values.take(unparsed).unique().to_pylist()))
