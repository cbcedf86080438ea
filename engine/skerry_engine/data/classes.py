"""A job's class labels, in order. Everything else works with indices into them."""

import re
from collections.abc import Iterable

from skerry_engine.data.texts import NUMBER, Spellings, canonical_text, loose_text, may_differ
from skerry_schema.base import Label, text_of
from skerry_schema.errors import Refusal, suggestion


class Classes:
    """The labels in their order, and the index of any spelling of one."""

    def __init__(self, labels: Iterable[Label], spellings: Spellings | None = None) -> None:
        """Keeps `labels` in the order given. `of` sorts them."""
        self.labels = list(labels)
        self.spellings = spellings
        self.texts = [text_of(label) for label in self.labels]
        # A label's own spelling wins, so that the codes "1.1" and "1.10" can both be classes.
        self._by_text = {text: index for index, text in enumerate(self.texts)}
        self._by_key = {
            canonical_text(text): index for index, text in reversed(list(enumerate(self.texts)))
        }
        loose = {loose_text(text): index for index, text in enumerate(self.texts)}
        # Classes that differ only in spelling show that it matters.
        is_folded = spellings != "keep" and len(loose) == len(self._by_key)
        self._by_loose_key = loose if is_folded else {}

    @classmethod
    def of(cls, labels: Iterable[Label], spellings: Spellings | None = None) -> "Classes":
        """Sorts the labels: by value when all look like numbers, and otherwise as text."""
        distinct = sorted(set(labels))
        if all(isinstance(label, str) and re.match(NUMBER, label) for label in distinct):
            distinct.sort(key=float)
        return cls(distinct, spellings)

    def __len__(self) -> int:
        return len(self.labels)

    def __eq__(self, other: object) -> bool:
        """The same classes in the same order, in whatever type."""
        if not isinstance(other, Classes):
            return NotImplemented
        return list(map(canonical_text, self.labels)) == list(map(canonical_text, other.labels))

    def __repr__(self) -> str:
        return f"Classes({self.labels!r})"

    def find(self, label: Label) -> int | None:
        """The index of a label, or None. 1, 1.0 and "1" name one class, as do "No" and "NO."."""
        text = text_of(label)
        index = self._by_text.get(text, self._by_key.get(canonical_text(label)))
        if index is not None or (index := self._by_loose_key.get(loose_text(text))) is None:
            return index
        return index if self.spellings or not may_differ([text, self.texts[index]]) else None

    def index(self, label: Label, field: str | None = None) -> int:
        """Like `find`, but refuses an unknown label, under the request's `field`."""
        index = self.find(label)
        if index is None:
            detail = f"There is no class {label!r}. {suggestion(text_of(label), self.texts)}"
            raise Refusal("unknown_class", detail, field)
        return index
