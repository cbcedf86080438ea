"""Chooses a job's input columns, and fits their encoder on the search rows."""

from collections.abc import Mapping

import numpy as np

from skerry_engine.data import dates
from skerry_engine.data.cells import Cells
from skerry_engine.data.encoder import Encoder, FeatureEncoder
from skerry_engine.data.features import checks
from skerry_engine.data.features.encoders import CategoryEncoder, NumberEncoder
from skerry_engine.data.kinds import UNUSABLE, id_warnings, unparsed_warning, unused_column_warnings
from skerry_engine.data.spellings import code_warnings, lookalike_warnings
from skerry_engine.data.splits import Subset, in_table, naming_table
from skerry_engine.data.table import Table
from skerry_engine.data.texts import canonical_text
from skerry_schema.base import Split
from skerry_schema.errors import Refusal
from skerry_schema.specs import DataSpec


def fit_features(
    data: DataSpec, kinds: Mapping[str, str], subsets: Mapping[Split, Subset], warnings: list[str]
) -> Encoder:
    """Fits an encoder for each usable column, and adds to `warnings`. `kinds` is by column."""
    search = subsets["search"]
    names = _feature_names(data, kinds, search.table, warnings)
    # Whole columns of each table, the main one under None.
    wholes: dict[Split | None, list[Cells]] = {}
    for role, table in {subset.role: subset.table for subset in subsets.values()}.items():
        with naming_table(role):
            wholes[role] = table.matching(names)
    parts: list[FeatureEncoder] = []
    for at, name in enumerate(names):
        if kinds[name] == "category":
            parts.append(_fit_category(wholes[None][at], search.rows, warnings))
        else:
            columns = {role: whole[at] for role, whole in wholes.items()}
            parts.append(_fit_number(columns, kinds[name], search.rows, warnings))
    if data.group is None:
        warnings += checks.leak_warnings(search, {name: kinds[name] for name in names})
    return Encoder(names, parts)


def _feature_names(
    data: DataSpec, kinds: Mapping[str, str], table: Table, warnings: list[str]
) -> list[str]:
    set_aside = {data.target, data.group, data.weight, *data.ignore}
    offered = [column for column in table.columns if column.name not in set_aside]
    guessed = [column for column in offered if column.name not in data.kinds]
    unused = unused_column_warnings(guessed)
    warnings += unused + id_warnings(guessed, table.n_rows)
    names = [column.name for column in offered if kinds[column.name] not in UNUSABLE]
    if not names:
        cure = " ".join(unused) or "Add a column beside the target, or ignore fewer."
        raise Refusal("no_features", f"No column is left to learn from. {cure}", "data")
    return names


def _fit_category(column: Cells, search_rows: np.ndarray, warnings: list[str]) -> CategoryEncoder:
    encoder = CategoryEncoder.fit(column.take(search_rows))
    warnings += [*checks.level_warnings(column.name, encoder), *lookalike_warnings(column)]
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
    return encoder


def _layout(column: Cells, kind: str, search_rows: np.ndarray) -> str | None:
    """The search rows decide. The rest of the file only says whether the day or month is first."""
    search = column.values.take(search_rows)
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
