"""Which spellings of a label or a level are one value, and warnings where that is in doubt."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable

import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.cells import Cells, shortened
from skerry_engine.data.texts import NUMBER, canonical_text, code_text
from skerry_engine.data.values import is_text
from skerry_schema.errors import Refusal, quoted


def _folded(text: str) -> str:
    """The text without its letter case, character width, repeated spaces or final full stop."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).removesuffix(".")


def lookalike_warnings(cells: Cells, apart: Callable[[str], str] = canonical_text) -> list[str]:
    """A warning about values such as `MALE` and `male`, unless `apart` makes them one anyway."""
    groups = _groups(_distinct_texts(cells), _folded, apart)
    if not groups:
        return []
    others = f" (and {len(groups) - 1:,} more such sets)" if len(groups) > 1 else ""
    return [
        f"Column {cells.name!r} has {quoted(map(shortened, groups[0]))}{others}, which differ only "
        "in letter case, width, spacing or a full stop, and can count as different values. If "
        "they mean the same, spell them alike."
    ]


def equal_codes(texts: Iterable[str]) -> list[list[str]]:
    """The groups of texts that are one number but different codes, as `1.1` and `1.10`."""
    numbers = (text for text in texts if re.match(NUMBER, text))
    return _groups(numbers, canonical_text, apart=code_text)


def code_warnings(cells: Cells) -> list[str]:
    """For a column that is read as numbers: a warning if it has `equal_codes`."""
    return [
        f"Column {cells.name!r} has {quoted(group)}, which are one number. They stay apart as "
        "classes. To keep them apart in a feature, make the column a category in data.kinds."
        for group in equal_codes(_distinct_texts(cells))[:1]
    ]


def refuse_ambiguous_floats(cells: Cells, known: Iterable[str]) -> None:
    """Refuses the float 1.1 where both `1.1` and `1.10` are known, since it could be either."""
    if not pa.types.is_floating(cells.values.type):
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


def _groups(
    texts: Iterable[str], key: Callable[[str], str], apart: Callable[[str], str]
) -> list[list[str]]:
    """The groups of texts that share a `key`, but not all the same value of `apart`."""
    groups = defaultdict(list)
    for text in texts:
        groups[key(text)].append(text)
    shared = (group for group in groups.values() if len(group) > 1)
    return [sorted(group) for group in shared if len(set(map(apart, group))) > 1]
