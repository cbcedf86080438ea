"""A column's distinct values, where one value may have several spellings."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from skerry_engine.data.columns import Column
from skerry_engine.data.texts import canonical_text, may_differ, value_keys
from skerry_schema.errors import Refusal, quoted


@dataclass(frozen=True)
class Distinct:
    """A column's values, each under its commonest spelling, with None for an empty cell."""

    values: list[Any]
    codes: np.ndarray  # (n_rows,): indices into `values`
    # The spellings of each value that has several, the commonest first.
    merged: list[list[str]]

    @classmethod
    def of(cls, cells: Column) -> "Distinct":
        """Refuses spellings that may really differ, unless `cells.spellings` settles it."""
        distinct = cls.unchecked(cells)
        for group in distinct.merged:
            if cells.spellings is None and may_differ(group):
                raise Refusal("invalid_value", doubt(cells.name, group), "data.spellings")
        return distinct

    @classmethod
    def unchecked(cls, cells: Column) -> "Distinct":
        """Like `of`, but takes spellings that may differ as one."""
        values, codes = cells.levels()
        if not cells.is_text:
            return cls(values, codes, [])
        keys = value_keys([value or "" for value in values], cells.spellings)
        if None in values:
            keys[values.index(None)] = " "  # which is no text's key
        if len(set(keys)) == len(keys):
            return cls(values, codes, [])
        counts = np.bincount(codes).tolist()
        groups = grouped(range(len(values)), keys)
        places = np.empty(len(values), np.int64)
        for place, group in enumerate(groups):
            group.sort(key=lambda at: (-counts[at], len(values[at] or ""), values[at]))
            places[group] = place
        merged = [[values[at] for at in group] for group in groups if len(group) > 1]
        return cls([values[group[0]] for group in groups], places[codes], merged)

    @property
    def keys(self) -> list[str]:
        """Each value's canonical text, or its own where that is another's too. "" for no value."""
        keys = ["" if value is None else canonical_text(value) for value in self.values]
        counts = Counter(keys)
        return [key if counts[key] == 1 else v for key, v in zip(keys, self.values, strict=True)]

    @property
    def aliases(self) -> list[str]:
        """The spellings that are not their value's commonest."""
        return [text for group in self.merged for text in group[1:]]


def doubt(name: str, spellings: list[str]) -> str:
    """The message about spellings that `may_differ`."""
    return (
        f"Column {name!r} has {quoted(text[:60] for text in spellings)}, which may be one value or "
        f"several. Respell them, or set a job's data.spellings to {{{name!r}: 'merge'}} if they "
        f"mean the same, and to {{{name!r}: 'keep'}} if they differ."
    )


def grouped(items: Iterable[Any], keys: Iterable[str]) -> list[list[Any]]:
    """The items that share each key, in order of first appearance."""
    groups = defaultdict(list)
    for item, key in zip(items, keys, strict=True):
        groups[key].append(item)
    return list(groups.values())
