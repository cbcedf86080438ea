"""Which spellings name one value. Plain Python, so that code with no table can match labels."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from typing import Literal

from skerry_schema.base import text_of

# Whether the spellings of a word or a number are one value. None, where it is allowed, takes them
# as one unless they `may_differ`.
Spellings = Literal["merge", "keep"]

# Missing among numbers, dates or booleans. Among words, "NA" may well be North America.
MISSING_TOKENS = frozenset(
    ["na", "n/a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", "missing", "\\n"]
).union(["?", ".", "-", "--", "–", "—"])
NUMBER = r"(?i)^[+-]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?|inf|infinity)$"
INTEGER = r"^[+-]?[0-9]+$"
TRUTHS = {"false": "0", "true": "1"}
SPACES = " \0\t\r\n\u00a0\u200b\u202f\u3000\ufeff"
_DECIMAL = re.compile(r"([+-]?[0-9]{1,99})\.([0-9]*)")
_PADDED = re.compile(r"0[0-9]+(\.[0-9]*)?")
# A space between digits stays, since `1 12` is not `11 2`.
_SPACING_OR_STOP = re.compile(r"(?<!\d) | (?!\d)|(?<=[^.])[.。]$")


def canonical_text(value: object) -> str:
    """One spelling for a value in whatever type it came: 1, 1.0, "1.0" and true all give "1"."""
    text = unicodedata.normalize("NFC", text_of(value).strip(SPACES))
    if not re.match(NUMBER, text):
        return TRUTHS.get(text.lower(), text)
    if re.match(INTEGER, text) and len(text) < 100:
        return str(int(text))
    number = float(text)
    return str(int(number)) if number.is_integer() else repr(number)


def code_text(value: object) -> str:
    """Like `canonical_text`, but a fraction stays as typed: `1.10` is not `1.1`. `1.0` is `1`."""
    decimal = _DECIMAL.fullmatch(text_of(value))
    if not decimal:
        return canonical_text(value)
    return decimal[0].removeprefix("+") if decimal[2].strip("0") else str(int(decimal[1]))


def folded_text(text: str) -> str:
    """The text without its letter case, character width, spacing or final full stop."""
    if text.isascii() and text.replace("-", "").isalnum():  # as most ids are
        return text.lower()
    # By way of capitals, so that the Turkish ı and İ meet I and i.
    return bare_text(text).upper().casefold().replace("i\u0307", "i")


def value_keys(texts: Sequence[str], spellings: Spellings | None = None) -> list[str]:
    """A key for each of a column's distinct texts, which is the same for those of one value.

    Words are folded. Numbers are codes: `1.10` is not `1.1`, and beside `012` or its like every
    digit counts.
    """
    if spellings == "merge":
        return list(map(loose_text, texts))
    if spellings is None:
        texts = list(map(folded_text, texts))
    if any(map(_PADDED.fullmatch, texts)):
        return list(texts)
    is_kept = spellings == "keep"
    return [text if is_kept and text.endswith("00") else code_text(text) for text in texts]


def loose_text(value: object) -> str:
    """`canonical_text` of the `folded_text`: the key under which any spelling finds a value."""
    return canonical_text(folded_text(text_of(value)))


def may_differ(spellings: Collection[str]) -> bool:
    """Whether spellings with one key may be different symbols, and not one word or number.

    A symbol has one letter, as `a`, `A1` and `Aa` have, or two with a capital after a small one,
    as `mW` has. `40.0` and `40.00` may be two codes.
    """
    cased = set(map(bare_text, spellings))
    if len(cased) < 2:
        return False
    if any(re.match(NUMBER, text) for text in cased):
        return sum(bool(_DECIMAL.fullmatch(text)) for text in {t.lstrip("+") for t in cased}) > 1
    n_letters = len({letter for letter in min(cased).casefold() if letter.isalpha()})
    is_odd = any(text not in (text.lower(), text.upper(), text.title()) for text in cased)
    return n_letters <= 1 + is_odd


def bare_text(text: str) -> str:
    """The text without its character width, spacing or final full stop."""
    return _SPACING_OR_STOP.sub("", " ".join(unicodedata.normalize("NFKC", text).split()))
