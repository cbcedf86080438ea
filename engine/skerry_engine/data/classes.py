"""A job's one table of classes. Everything else works with indices into it."""

import re
from collections.abc import Iterable

from skerry_engine.data.values import NUMBER, canonical_text
from skerry_schema.base import Label, text_of
from skerry_schema.errors import Refusal, suggestion


class Classes:
    def __init__(self, labels: Iterable[Label]) -> None:
        """`labels` in their stored order; `of` puts them in it."""
        self.labels = list(labels)
        self.texts = [text_of(label) for label in self.labels]
        # A label's own spelling wins, so that the codes "1.1" and "1.10" can both be classes.
        self._by_text = {text: index for index, text in enumerate(self.texts)}
        self._by_key = {
            canonical_text(text): index for index, text in reversed(list(enumerate(self.texts)))
        }

    @classmethod
    def of(cls, labels: Iterable[Label]) -> "Classes":
        """In numeric order when all look like numbers, and otherwise in the order of their text."""
        distinct = sorted(set(labels))
        if all(isinstance(label, str) and re.match(NUMBER, label) for label in distinct):
            distinct.sort(key=float)
        return cls(distinct)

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
        return self._by_text.get(text_of(label), self._by_key.get(canonical_text(label)))

    def index(self, label: Label, field: str | None = None) -> int:
        """1, 1.0, "1" and "1.0" name the same class."""
        index = self.find(label)
        if index is None:
            detail = f"There is no class {label!r}. {suggestion(text_of(label), self.texts)}"
            raise Refusal("unknown_class", detail, field)
        return index
