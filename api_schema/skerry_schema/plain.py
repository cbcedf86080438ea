"""A message for someone who has the page or a report before them, and not the API.

A message is written once, and marks what belongs to the API: a field is in backticks or has its
path, as data.split; JSON is in braces; and users' own text is in quotes.
"""

import re

from skerry_schema.words import CHOICES, LABELS

_VALUES = {value: label for labels in CHOICES.values() for value, label in labels.items()}
_QUOTED = r"""(?<!\w)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|“[^”]*”"""
_JSON = rf"\{{(?:{_QUOTED}|[^{{}}'\"“]|\{{[^{{}}]*\}})*\}}"
_SENTENCE = re.compile(rf"(?:{_QUOTED}|.)+?(?:[.?](?= |$)|$) ?", re.DOTALL)
_MARKS = re.compile(
    rf"(?P<aside>,? as {_JSON}| \(SKERRY_\w+\))"
    rf"|\{{(?:{_QUOTED}): '(?P<choice>\w+)'\}}"
    rf"|(?P<code>{_JSON}|/v1/|/docs)"
    rf"|(?P<own>{_QUOTED})"
    r"|(?P<field>`[^`]+`|\b(?:data|family|problem|search)\.[a-z_]+)(?: to '(?P<value>\w+)')?"
    r"|\b(?P<limit>max_(?:classes|cells|candidates))\b"
    r"|\b(?P<name>[a-z]+(?:_[a-z]+)+)\b"
)


def plain(message: str) -> str:
    """With each field as the label of its control. The first sentence, which gives the cause, is
    always kept. A later one is left out if its advice can be followed only through the API."""
    sentences = _SENTENCE.findall(message)
    kept = sentences[:1] + [each for each in sentences[1:] if not _needs_api(each)]
    return "".join(_MARKS.sub(_in_words, each) for each in kept).strip()


def _needs_api(sentence: str) -> bool:
    return any(
        mark["code"] or (mark["field"] and mark["field"].strip("`") not in LABELS | _VALUES)
        for mark in _MARKS.finditer(sentence)
    )


def _in_words(mark: re.Match[str]) -> str:
    if mark["aside"]:
        return ""
    if mark["choice"]:
        return _label(mark["choice"])
    if mark["field"]:
        value = f" to {_label(mark['value'])}" if mark["value"] else ""
        return _label(mark["field"].strip("`")) + value
    if mark["limit"]:
        return "this server's limit"
    return mark[0].replace("_", " ") if mark["name"] else mark[0]


def _label(name: str) -> str:
    in_words = name.rpartition(".")[2].replace("_", " ")
    return f"“{LABELS.get(name) or _VALUES.get(name, in_words)}”"
