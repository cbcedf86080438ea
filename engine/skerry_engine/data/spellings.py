"""What a table says about a column's spellings, and about codes that are one number."""

import re
from collections.abc import Iterable
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.cells import Cells, shortened
from skerry_engine.data.distinct import Distinct, doubt, grouped
from skerry_engine.data.texts import NUMBER, canonical_text, may_differ, value_keys
from skerry_engine.data.values import is_text
from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import Coded

_MOST_LEVELS = 20_000


def respelt(cells: Cells) -> Cells:
    """The column with each value in its commonest spelling, unless it has too many to be levels."""
    if not is_text(cells.values) or pc.count_distinct(cells.values).as_py() > _MOST_LEVELS:
        return cells
    distinct = Distinct.unchecked(cells)
    return replace(cells, values=pa.array(distinct.values, cells.values.type).take(distinct.codes))


def spelling_warnings(cells: Cells) -> list[str]:
    """Says which spellings are read as one value, or that a job has to settle it."""
    merged = Distinct.unchecked(cells).merged if is_text(cells.values) else []
    if cells.spellings or not merged:
        return []
    if doubtful := next(filter(may_differ, merged), None):
        return [Coded("spellings_in_doubt", doubt(cells.name, doubtful), column=cells.name)]
    others = f", and {len(merged) - 1:,} more such set(s) likewise" if len(merged) > 1 else ""
    detail = (
        f"Column {cells.name!r} has {quoted(map(shortened, merged[0]))}, which are read as one "
        f"value{others}. To keep them apart, set data.spellings to {{{cells.name!r}: 'keep'}}."
    )
    return [Coded("spellings_merged", detail, column=cells.name, values=len(merged))]


def equal_codes(texts: Iterable[str]) -> list[list[str]]:
    """The groups of texts that are one number but different codes, as `1.1` and `1.10`."""
    numbers = [text for text in texts if re.match(NUMBER, text)]
    keys = dict(zip(numbers, value_keys(numbers), strict=True))
    groups = grouped(numbers, map(canonical_text, numbers))
    return [sorted(group) for group in groups if len({keys[text] for text in group}) > 1]


def code_warnings(cells: Cells) -> list[str]:
    """For a column that is read as numbers: a warning if it has `equal_codes`."""
    return [
        Coded(
            "equal_codes",
            f"Column {cells.name!r} has {quoted(group)}, which are one number. They stay apart as "
            "classes. To keep them apart in a feature, make the column a category in data.kinds.",
            column=cells.name,
        )
        for group in equal_codes(_distinct_texts(cells))[:1]
    ]


def refuse_ambiguous_floats(cells: Cells, known: Iterable[str]) -> None:
    """Refuses the float 1.1 where both `1.1` and `1.10` are known, since it could be either."""
    if not pa.types.is_floating(cells.values.type) or cells.written is not None:
        return
    for group in equal_codes(known):
        position = pc.index(cells.values, float(group[0])).as_py()
        if position >= 0:
            raise Refusal(
                "invalid_value",
                f"{cells.cite(position)}, a number that could be any of {quoted(group)}. Give "
                "the column as text, in a data frame, Parquet or JSON Lines.",
            )


def _distinct_texts(cells: Cells) -> list[str]:
    return pc.unique(cells.values).drop_null().to_pylist() if is_text(cells.values) else []
