"""What accounts and spreadsheets write around a number."""

import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
from iso4217 import raw_table as currencies

from skerry_engine.data.values import all_match, matches

GAP = r"[ \x{a0}\x{202f}\x{2009}]"
# A word before or after a number. One letter that touches it makes a code, as `A1` or `12B`.
_WORD = r"(\pL{2,}|[^\PL[:ascii:]])"
_WORDED = rf"^[^\pL\d]*({_WORD}|\pL )\PL*\d\PL*$|^\PL*\d\PL*({_WORD}| \pL)[^\pL\d]*$"
_DECORATIONS = (
    (rf"{GAP}*([A-Z]{{0,2}}\$|\p{{Sc}}){GAP}*", ""),
    (r"[.,][-−–]+$|([.,]\d\d)\+$", r"\1"),  # `12,-` is 12 with no cents
    (rf"^[−–](.*)|^\((.*)\)$|^(.*[\d%]){GAP}?[-−–]$", r"-\1\2\3"),
    (f"{GAP}*%$", "e-2"),
)


def are_levels(sample: pa.Array) -> bool:
    """Whether a few values repeat, as `3 stars` or the grade `2-` do, and are no prices."""
    is_few = len(pc.unique(sample)) <= min(20, len(sample) / 2)
    return is_few and not all_match(sample, r"[.,]\d\d\D*$")


def unit_of(sample: pa.Array) -> str:
    """The currency's code beside a column's numbers, or any word that is beside them all, or ""."""
    sample = undecorated(sample, "")
    worded = sample.filter(matches(sample, _WORDED))
    letters = pc.replace_substring_regex(worded, r"\PL", "").to_pylist()
    words = Counter(re.sub("(?<=...)s$", "", word) for word in letters)  # `1 euro`, `2 euros`
    word, count = (words.most_common(1) or [("", 0)])[0]
    if not word or word in currencies:
        return word
    is_name = all_match(worded, r"^\pL+\D*\d+$")  # as `Room 12`
    is_on_all = count > 0.9 * len(sample) and not matches(sample, r"^\PL*[1-9]\PL*$").true_count
    return word if is_on_all and not is_name and not are_levels(sample) else ""


def undecorated(texts: pa.Array, unit: str) -> pa.Array:
    """The numbers with no currency or unit, in narrow digits, and with any minus in front."""
    if not unit and not matches(texts, r"[^0-9A-Za-z.,+-]|\d[+-]$|[.,]-").true_count:
        return texts
    texts = pc.if_else(matches(texts, "[！-～￠-￦]"), pc.utf8_normalize(texts, "NFKC"), texts)
    for pattern, replacement in [(rf"{GAP}*{unit}s?\.?{GAP}*", "")] * bool(unit) + [*_DECORATIONS]:
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
