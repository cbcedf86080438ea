"""Matches text in a graph as the server does, whatever its padding, letter case or spacing.

A graph can't rewrite text, but it can test it against patterns. What each pattern stands for is
found by asking the server's own code about a text that fits it.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import pairwise, product

import numpy as np
import pyarrow as pa

from skerry_engine.data.cells import Cells
from skerry_engine.data.texts import MISSING_TOKENS, NUMBER, SPACES, TRUTHS, bare_text
from skerry_engine.data.values import to_stored_type
from skerry_engine.export.graph import Tensor

# Gives an integer for each cell.
Matcher = Callable[[Cells], np.ndarray]

_LONGEST = 1000  # characters of a spelling that gets patterns; a longer one must match exactly
_DECIMAL = re.compile(r"([+-]?)0*([0-9]*)(?:\.([0-9]*?)0*)?")
_SHARP_S = re.compile("[sS]{2}")
_WIDE = 0xFEE0  # from an ASCII character to its full-width form
_GAP = r"[ \t\r\n\x{a0}\x{202f}\x{3000}]"


def _escaped(text: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else f"\\x{{{ord(c):x}}}" for c in text)


_PADDING = f"[{_escaped(SPACES)}]*"
ANY_NUMBER = f"(?i){_PADDING}{NUMBER.removeprefix('(?i)^').removesuffix('$')}{_PADDING}"


def look_up(texts: Tensor, spellings: Iterable[str], matcher: Matcher) -> Tensor:
    """(n_rows,): what `matcher` gives each of `texts`, if it knows only these `spellings`."""

    def ask(values: Sequence[str]) -> list[int]:
        return matcher(Cells("", to_stored_type(pa.array(values, pa.large_string())))).tolist()

    graph, known = texts.graph, sorted({"", *MISSING_TOKENS, *TRUTHS, *spellings})
    (other,) = ask(["?" * (3 + max(map(len, known)))])
    patterns = _patterns(known, ask, other)

    def by_pattern() -> Tensor:
        column = texts.expand_dims(1)
        fits = [column.matches(pattern) for pattern in [*patterns, "(?s).*"]]
        first = graph.concatenate(fits).astype(np.float32).argmax(1)
        return graph.constant([*patterns.values(), other], np.int64).take(first)

    places = graph.index_in(texts, known)
    exact, is_unknown = graph.constant(ask(known), np.int64).take(places), places < 0
    return graph.if_any(is_unknown, lambda: exact.replace(is_unknown, by_pattern()), exact)


def _patterns(
    known: Sequence[str], ask: Callable[[Sequence[str]], list[int]], other: int
) -> dict[str, int]:
    """The answer for each pattern, the strictest first. Those that add nothing are left out."""
    taken, found = set(known), defaultdict[tuple[int, int], dict[str, None]](dict)
    for text in (text for text in known if len(text) <= _LONGEST):
        patterns, probes = zip(*_widening(text, taken), strict=True)
        answers = pairwise([*ask(probes), other])
        for rank, (pattern, (answer, looser)) in enumerate(zip(patterns, answers, strict=True)):
            if answer != looser:
                found[rank, answer][pattern] = None
    return {f"{_PADDING}(?:{'|'.join(found[key])}){_PADDING}": key[1] for key in sorted(found)}


def _widening(text: str, taken: Collection[str]) -> Iterator[tuple[str, str]]:
    """Patterns that each take in the one before, with a text that only the wider one fits."""
    yield "".join(map(_any_of, text)), text
    if re.match(NUMBER, text) and (number := _DECIMAL.fullmatch(text)):
        yield _with_any_zeros(number, max(map(len, taken)))
        return
    cases = (dict.fromkeys([c, c.swapcase()]) for c in text)
    recased = (each for each in map("".join, product(*cases)) if each not in taken)
    if (probe := next(recased, "")) and probe.casefold() == text.casefold():
        yield f"(?i:{''.join(_in_any_case(c, gap='') for c in _SHARP_S.sub('ß', text))})", probe
    bare = bare_text(text)
    stem = bare.rstrip(".")
    stops = bare[len(stem) :]  # only a single one is dropped
    if stem and stops != ".":
        end = _escaped(stops) or f"[{_escaped('.。．')}]?"
        yield f"(?i:{_loosely_spelt(stem)}{_GAP}*{end})", f"{stem} {stops or '.'}"


def _with_any_zeros(number: re.Match[str], longer_than: int) -> tuple[str, str]:
    sign, whole, fraction = number.groups("")
    start = "-" if sign == "-" else r"\+?"
    digits = rf"{whole}\.{fraction}0*" if fraction else rf"{whole or 0}(?:\.0*)?"
    return f"{start}0*{digits}", f"{sign}{whole}.{fraction}{'0' * longer_than}"


def _loosely_spelt(bare: str) -> str:
    """With any spacing, except that digits stay together or apart, and in either width."""
    parts = []
    for before, c in pairwise(" " + _SHARP_S.sub("ß", bare)):
        if before != " " and c != " " and not (before.isdecimal() and c.isdecimal()):
            parts.append(f"{_GAP}*")
        parts.append(f"{_GAP}+" if c == " " else _in_any_case(c, f"{_GAP}*", *_wide(c)))
    return "".join(parts)


def _in_any_case(character: str, gap: str, *others: str) -> str:
    """For a pattern that ignores case, which by itself would not take ß for ss."""
    if character == "ß":
        s = _any_of("s", *(_wide("s") if gap else ()))
        return f"(?:ß|{s}{gap}{s})"
    return _any_of(character, *others)


def _wide(character: str) -> list[str]:
    return [chr(ord(character) + _WIDE)] if "!" <= character <= "~" else []


def _any_of(character: str, *others: str) -> str:
    """With its accent composed or apart, and a space that may not break."""
    others += ("\u00a0",) * (character == " ")
    forms = dict.fromkeys([character, unicodedata.normalize("NFD", character), *others])
    return _escaped(character) if len(forms) == 1 else f"(?:{'|'.join(map(_escaped, forms))})"
