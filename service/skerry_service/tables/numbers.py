"""Gives columns of text their types, however the numbers in them are spelt."""

import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.cells import Cells
from skerry_engine.data.values import downcast, drop_missing_tokens, matches, spread_sample
from skerry_schema.notices import Coded
from skerry_service.tables.amounts import GAP, are_levels, undecorated, unit_of
from skerry_service.tables.upload import Columns, Upload, unreadable

_THOUSANDS = {".": f"(,|'|’|{GAP})", ",": rf"(\.|'|’|{GAP})"}
_SPELLING = {
    mark: rf"^[+-]?(([0-9]+|[1-9][0-9]{{0,2}}({thousands}[0-9]{{2,3}})*{thousands}[0-9]{{3}})"
    rf"([{mark}][0-9]*)?|[{mark}][0-9]+)([eE][+-]?[0-9]+)?$"
    for mark, thousands in _THOUSANDS.items()
}
# A column's decimal mark, where it has none, or has only numbers like 1,234 or like 1.234.
_NONE, _EITHER_COMMA, _EITHER_POINT = "", "1,234", "1.234"


def infer_types(columns: Columns, upload: Upload, delimiter: str = "") -> Columns:
    """Converts in place, so that each column of text is freed in turn."""
    votes = [_vote(texts) for _, texts in columns]
    certain = {vote for vote, _ in votes if vote in (".", ",")}
    for at, ((name, texts), (vote, unit)) in enumerate(zip(columns, votes, strict=True)):
        mark: str | None = None if vote is None else upload.options.decimal or vote or "."
        if mark in (_EITHER_COMMA, _EITHER_POINT):
            mark = _settled(Cells(name, undecorated(texts, unit)), mark, certain, delimiter, upload)
        # With few values it may be a target, whose labels are as written, NA or None among them.
        is_few = len(distinct := pc.unique(texts[:20_000])) <= upload.limits.max_classes
        columns[at] = name, _converted(texts, mark, unit, is_few, upload)
        if mark and (is_few or not undecorated(distinct, unit).equals(distinct)):
            point = r"\1.\2" if mark == "," != delimiter else r"\0"  # a decimal comma is notation
            upload.written[at] = pc.replace_substring_regex(texts, r"^(-?\d+),(\d+)$", point)
    return columns


def _vote(texts: pa.Array) -> tuple[str | None, str]:
    """What a sample says of the column's decimal mark, or None for no numbers; and their unit."""
    given = drop_missing_tokens(spread_sample(texts)).drop_null()
    sample = undecorated(given, unit := unit_of(given))
    point, comma = (matches(sample, _SPELLING[mark]) for mark in ".,")
    is_grades = matches(given, r"\d-$").true_count and are_levels(given)
    if is_grades or pc.or_(point, comma).true_count < len(sample) / 2:
        return None, ""
    if point.true_count != comma.true_count:
        return "." if point.true_count > comma.true_count else ",", unit
    numbers = sample.filter(point)
    if matches(numbers, ",").true_count:
        return _EITHER_COMMA, unit
    return _EITHER_POINT if matches(numbers, r"\.").true_count else _NONE, unit


def _settled(cells: Cells, vote: str, certain: set[str], delimiter: str, upload: Upload) -> str:
    """The decimal mark of a column that does not show it, from what the other columns show."""
    seen = "," if vote == _EITHER_COMMA else "."
    if certain == {"."} or (certain == {","} and (seen == "," or delimiter == ";")):
        return min(certain)
    # If every number has the mark, a wrong guess only changes their unit. If not, it reorders them.
    n_bare = len(pc.unique(cells.values.filter(matches(cells.values, r"^[^.,]*[1-9][^.,]*$"))))
    is_usual = delimiter == ";" or (seen == "." and not certain)
    position = pc.index(pc.match_substring(cells.values, seen), True).as_py()
    doubt = f"{cells.cite(position)}, where {seen!r} could mark decimals or thousands."
    if not is_usual or n_bare > (delimiter == ","):
        raise unreadable(f"{doubt} Set `decimal` to ',' or '.'.", "decimal")
    if n_bare or delimiter != ",":
        detail = f"{doubt} It is read as decimals. If that is wrong, set `decimal`."
        upload.warnings.append(Coded("decimal_assumed", detail, column=cells.name, decimal=seen))
    return seen


def _converted(texts: pa.Array, mark: str | None, unit: str, few: bool, upload: Upload) -> pa.Array:
    if mark != "," and (values := downcast(texts)) is not None:
        return values
    if mark is None:
        return texts
    texts = _normalised(texts, mark, unit)
    if (values := downcast(texts if few else drop_missing_tokens(texts))) is None:
        return texts
    upload.missing_tokens.update(pc.unique(texts.filter(values.is_null())).drop_null().to_pylist())
    return values


def _normalised(texts: pa.Array, mark: str, unit: str) -> pa.Array:
    """The numbers as programs write them. Anything else stays as it is."""
    odd = matches(texts, r"[^0-9eE+-]|\D$" if mark == "," else r"[^0-9.eE+-]|\D$").fill_null(False)
    given = texts.filter(odd)
    bare = undecorated(given, unit)
    plain = pc.replace_substring(pc.replace_substring_regex(bare, _THOUSANDS[mark], ""), mark, ".")
    return pc.replace_with_mask(
        texts, odd, pc.if_else(matches(bare, _SPELLING[mark]), plain, given)
    )
