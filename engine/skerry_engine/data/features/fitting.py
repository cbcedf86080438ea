"""Chooses a job's input columns, and fits their encoder on the search rows."""

from collections.abc import Mapping

import numpy as np

from skerry_engine.data import dates
from skerry_engine.data.cells import Cells
from skerry_engine.data.encoder import Encoder, FeatureEncoder
from skerry_engine.data.features.encoders import (
    MAX_LEVELS,
    CategoryEncoder,
    NumberEncoder,
    parse_values,
)
from skerry_engine.data.kinds import UNUSABLE, unparsed_warning, unused_column_warnings
from skerry_engine.data.splits import Subset, naming_table
from skerry_engine.data.values import (
    canonical_text,
    is_missing_token,
    is_text,
    null_where,
)
from skerry_schema.base import Split
from skerry_schema.errors import Refusal
from skerry_schema.specs import DataSpec


def fit_features(
    data: DataSpec, kinds: Mapping[str, str], subsets: Mapping[Split, Subset], warnings: list[str]
) -> Encoder:
    names = _feature_names(data, kinds, warnings)
    # Whole columns of each table, the main one first: they settle how a column is read.
    wholes: dict[Split | None, list[Cells]] = {}
    for role, table in {subset.role: subset.table for subset in subsets.values()}.items():
        with naming_table(role):
            wholes[role] = table.matching(names)
    parts: list[FeatureEncoder] = []
    for at, name in enumerate(names):
        search = wholes[None][at].take(subsets["search"].rows)
        if kinds[name] == "category":
            parts.append(_category(search, warnings))
        else:
            columns = {role: whole[at] for role, whole in wholes.items()}
            layout = _layout(columns[None]) if kinds[name] == "date" else None
            parts.append(
                NumberEncoder.fit(search, layout, _missing_words(columns, layout, warnings))
            )
    return Encoder(names, parts)


def _feature_names(data: DataSpec, kinds: Mapping[str, str], warnings: list[str]) -> list[str]:
    set_aside = {data.target, data.group, *data.ignore}
    offered = [name for name in kinds if name not in set_aside]
    guesses = unused_column_warnings(
        {name: kinds[name] for name in offered if name not in data.kinds}
    )
    warnings += guesses
    names = [name for name in offered if kinds[name] not in UNUSABLE]
    if not names:
        cure = " ".join(guesses) or "Add a column beside the target, or ignore fewer."
        raise Refusal("no_features", f"No column is left to learn from. {cure}", "data")
    return names


def _category(search: Cells, warnings: list[str]) -> CategoryEncoder:
    category = CategoryEncoder.fit(search)
    if category.width == MAX_LEVELS and sum(category.shares) < 1 - 1e-9:
        warnings.append(
            f"Column {search.name!r} has many categories. The {MAX_LEVELS} commonest are used, "
            f"which cover {sum(category.shares):.0%} of the search rows; the rest count as one."
        )
    return category


def _layout(cells: Cells) -> str:
    values = (
        null_where(cells.values, is_missing_token(cells.values))
        if is_text(cells.values)
        else cells.values
    )
    layouts = dates.infer_layouts(values)
    if len(layouts) > 1:
        raise Refusal("invalid_value", dates.ambiguity_warning(cells.name, values), "data.kinds")
    return layouts[0] if layouts else dates.ISO


def _missing_words(
    columns: Mapping[Split | None, Cells], layout: str | None, warnings: list[str]
) -> list[str]:
    """The words among a column's values, which are read as missing. A column of them is refused."""
    kind = "date" if layout else "number"
    words: set[str] = set()
    for role, cells in columns.items():
        read = parse_values(cells, layout)
        unparsed = cells.unparsed(read)
        if not len(unparsed):
            continue
        is_misread = np.isnan(read).all() or (role and len(unparsed) > len(cells) / 2)
        if is_misread:
            with naming_table(role):
                detail = (
                    f"{cells.cite(unparsed[0])}, which is not a {kind}, and so do most rows. "
                    "Correct the file, or make the column a category in data.kinds."
                )
                raise Refusal("invalid_value", detail, "data.kinds")
        place = f"In the {role} table: " if role else ""
        warnings.append(place + unparsed_warning(cells, unparsed, kind))
        words.update(map(canonical_text, cells.values.take(unparsed).unique().to_pylist()))
    return sorted(words)
