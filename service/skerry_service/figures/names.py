"""Short forms of long names that still differ. The page's `names.js` has the same rule."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import takewhile

from skerry_schema.base import Label, text_of
from skerry_service.figures import style


class ShortNames:
    """`names[k]` is ready for plotly, and `in_full` spells out the names that were shortened."""

    def __init__(self, labels: Iterable[Label], most: int) -> None:
        names = [" ".join(text_of(label).split()) for label in labels]
        self._forms = short_forms(names, most)
        pairs = zip(self._forms, names, strict=True)
        self.in_full = {form: name for form, name in pairs if form != name}

    def __getitem__(self, index: int) -> str:
        return style.escaped(self._forms[index])

    def __iter__(self) -> Iterator[str]:
        return map(style.escaped, self._forms)


def short_forms(names: list[str], most: int) -> list[str]:
    """Those that would be cut alike show where they differ, or failing that get a number."""
    alike: dict[str, list[str]] = {}
    for name in names:
        alike.setdefault(style.shortened(name, most), []).append(name)
    forms = [_among(name, alike[style.shortened(name, most)], most) for name in names]
    uses = Counter(forms)
    return [form if uses[form] == 1 else f"{k}. {form}" for k, form in enumerate(forms, start=1)]


def _among(name: str, alike: list[str], most: int) -> str:
    if len(alike) == 1 or len(name) <= most:
        return style.shortened(name, most)
    agreed = takewhile(lambda signs: len(set(signs)) == 1, zip(*alike, strict=False))
    head, shared = most // 4, name[: len(list(agreed))]
    # From the start of the word that differs, if that is near.
    start = max(shared.rfind(" ") + 1, len(shared) - head)
    rest, room = name[start:], most - head - 1
    return f"{name[:head]}…{rest if len(rest) <= room else rest[: room - 1].rstrip() + '…'}"
