"""What each column holds: numbers, categories, dates, ids or free text."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data import dates
from skerry_engine.data.cells import Cells, shortened
from skerry_engine.data.spellings import code_warnings, respelt, spelling_warnings
from skerry_engine.data.units import FEW_LEVELS, ID_NAME, is_id, words
from skerry_engine.data.values import (
    all_match,
    drop_missing_tokens,
    has_codes,
    is_missing_token,
    is_text,
    matches,
    to_numbers,
)
from skerry_schema.datasets import Column
from skerry_schema.errors import quoted
from skerry_schema.notices import Coded

UNUSABLE = {"id": "ids", "text": "free text", "empty": "empty"}

_EXAMPLES = 3
# Fewer distinct values than this say nothing about being ids, or about being measurements.
_FEW = 10
_MANY = 50
_INDEX_NAME = re.compile(r"^(unnamed [01]|index level \d+)$")
_COUNTER_NAME = re.compile(r"^(index|idx|row|key|no|nr)$| (no|nr|number)$")
_TIME_NAME = re.compile(r"\b(date|day|time|datetime|timestamp|ts|epoch|at|when|created|updated)\b")
_DATE_NAME = re.compile(r"\bdate\b|\b(?<!per )(day|when|at|datetime|timestamp)$")
_AXIS_NAME = re.compile(
    r"^[a-z]( ?\d+)?$|\b(time|year|month|week|day|hour|minute|second"
    r"|step|period|age|feature|target)s?\b"
)


@dataclass(frozen=True)
class _Summary:
    """What was found about one column."""

    kind: str
    missing: int
    distinct: int
    examples: list[Any]
    warnings: list[str] = field(default_factory=list)
    # The words that stand for a missing number in this column.
    missing_tokens: list[str] = field(default_factory=list)


def describe(
    columns: list[Cells], categorical: Collection[str], missing_tokens: Collection[str]
) -> tuple[list[Column], list[str]]:
    """Each column's kind, counts and examples, and warnings about how it is read.

    `categorical` names the columns that the source declared so. `missing_tokens` are the words
    that it wrote for a missing number.
    """
    # The only column beside the target is the x of a curve, even when it counts the rows.
    may_count = len(columns) > 2
    summaries = [_summarise(cells, cells.name in categorical, may_count) for cells in columns]
    tokens = sorted(
        {*missing_tokens, *(token for one in summaries for token in one.missing_tokens)}
    )
    described, warnings = [], []
    for cells, summary in zip(columns, summaries, strict=True):
        described.append(_column(cells, summary, tokens))
        warnings += summary.warnings
        warnings += spelling_warnings(cells) if summary.kind == "category" else []
    return described, warnings


def unused_column_warnings(columns: Sequence[Column]) -> list[str]:
    """Warnings that name the columns which are of no use as features."""
    warnings: list[str] = []
    for kind, reason in UNUSABLE.items():
        if names := [column.name for column in columns if column.kind == kind]:
            cure = "" if kind == "empty" else " To use one, give its kind in data.kinds."
            detail = f"Left out as {reason}: {quoted(names, 50)}.{cure}"
            warnings.append(Coded("columns_left_out", detail, columns=names, kind=kind))
    return warnings


def unparsed_warning(cells: Cells, unparsed: np.ndarray, kind: str) -> str:
    others = f", and {len(unparsed) - 1:,} more like it" if len(unparsed) > 1 else ""
    return Coded(
        "read_as_missing",
        f"{cells.cite(unparsed[0])}{others}: not a {kind}, so read as missing. Correct the file, "
        "or make the column a category in data.kinds.",
        column=cells.name,
        rows=len(unparsed),
    )


def _column(cells: Cells, summary: _Summary, missing_tokens: list[str]) -> Column:
    missing = summary.missing
    if summary.kind == "category" and is_text(cells.values):
        # A file that writes NA for a missing number means the same by it among words.
        missing += pc.is_in(cells.values, pa.array(missing_tokens, cells.values.type)).true_count
    return Column(
        name=cells.name,
        kind=summary.kind,
        missing=missing,
        distinct=summary.distinct,
        examples=summary.examples,
    )


def _summarise(cells: Cells, categorical: bool, may_count: bool) -> _Summary:
    """`may_count` allows a column that runs 1, 2, 3, … to be taken for an id."""
    values = cells.values
    if values.null_count == len(values):
        return _summary("empty", values)
    if categorical or pa.types.is_boolean(values.type):
        values = respelt(cells).values
        return _summary(_category_kind(cells, pc.count_distinct(values).as_py()), values)
    if _are_long_codes(values):
        texts = values.cast(pa.large_string())
        return _summary(_word_kind(Cells(cells.name, texts)), values)
    if not is_text(values):
        if _is_numbered_date(cells):
            return _as_dates(cells) or _summary("number", values)
        return _summary(_number_kind(cells.name, to_numbers(values), may_count), values)
    return _as_numbers(cells, may_count) or _as_dates(cells) or _as_words(respelt(cells))


def _is_numbered_date(cells: Cells) -> bool:
    """Whether numbers are dates, by name and size. A sheet's days are as large as many a `time`."""
    name = words(cells.name)
    layout = dates.numbered_layout(cells.values) if _TIME_NAME.search(name) else None
    return layout is not None and (layout != dates.SHEET_DAYS or bool(_DATE_NAME.search(name)))


def _are_long_codes(values: pa.Array) -> bool:
    """Whether these are numbers with so many digits that floats would merge many of them."""
    if is_text(values):
        is_long = all_match(drop_missing_tokens(values), r"^[+-]?[0-9]{16,}(\.[0-9]*)?$")
    else:
        is_long = pa.types.is_integer(values.type) and pc.max(values).as_py() >= 2**53
    if not is_long:
        return False
    distinct = pc.unique(values).drop_null()
    return len(np.unique(to_numbers(distinct))) < 0.9 * len(distinct)


def _summary(kind: str, values: pa.Array, **notes: list[str]) -> _Summary:
    distinct = pc.unique(values).drop_null()
    first = distinct[: _EXAMPLES + 2].to_pylist()
    examples = [shortened(value) for value in first if value not in (np.inf, -np.inf)]
    return _Summary(kind, values.null_count, len(distinct), examples[:_EXAMPLES], **notes)


def _as_numbers(cells: Cells, may_count: bool) -> _Summary | None:
    """Summarises text as numbers. None if it holds too few, or only codes."""
    values = cells.values
    if not matches(values, "[0-9]").true_count or has_codes(values):
        return None
    numbers = to_numbers(values)
    unparsed = cells.unparsed(numbers)
    if not _are_typos(values.take(unparsed), numbers):
        return _as_mixed(cells, numbers, unparsed)
    warnings = [unparsed_warning(cells, unparsed, "number")] if len(unparsed) else []
    codes = code_warnings(cells)
    return _summary(
        _number_kind(cells.name, numbers, may_count),
        drop_missing_tokens(values) if codes else pa.array(numbers, from_pandas=True),
        warnings=warnings + codes,
        missing_tokens=pc.unique(values.filter(is_missing_token(values))).to_pylist(),
    )


def _as_mixed(cells: Cells, numbers: np.ndarray, unparsed: np.ndarray) -> _Summary | None:
    """Summarises many numbers among many words as categories, with a warning."""
    if len(np.unique(numbers)) <= _FEW + 1 or _word_kind(cells) != "category":
        return None
    warning = Coded(
        "words_among_numbers",
        f"{cells.cite(unparsed[0])}, and {len(unparsed) - 1:,} more words among its numbers, "
        "so it is read as categories. To read the words as missing, make it a number in "
        "data.kinds.",
        column=cells.name,
        rows=len(unparsed),
    )
    return _summary("category", cells.values, warnings=[warning])


def _as_dates(cells: Cells) -> _Summary | None:
    """Summarises text as dates. None if it holds too few."""
    layouts = dates.infer_layouts(cells.values)
    if not layouts:
        return None
    seconds = dates.parse_values(cells.values, layouts[0])
    unparsed = cells.unparsed(seconds)
    if not _are_typos(cells.values.take(unparsed), seconds):
        return None
    if len(layouts) > 1:
        return _summary("text", cells.values, warnings=[dates.ambiguity_warning(cells)])
    warnings = [unparsed_warning(cells, unparsed, "date")] if len(unparsed) else []
    read = _summary("date", pa.array(seconds, from_pandas=True))
    return _Summary("date", read.missing, read.distinct, list(map(_iso, read.examples)), warnings)


def _as_words(cells: Cells) -> _Summary:
    """Categories, ids or text. Durations and times of day are numbers, unless they are few."""
    summary = _summary(_word_kind(cells), cells.values)
    is_few = summary.kind == "category" and summary.distinct <= _MANY
    if is_few or dates.number_layout(cells.values) is None:
        return summary
    seconds = dates.parse_values(cells.values, dates.CLOCK)
    unparsed = cells.unparsed(seconds)
    warnings = [unparsed_warning(cells, unparsed, "number")] if len(unparsed) else []
    return _summary("number", pa.array(seconds, from_pandas=True), warnings=warnings)


def _iso(seconds: float) -> str:
    moment = datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=seconds)
    return moment.isoformat().removesuffix("+00:00").removesuffix("T00:00:00")


def _are_typos(unparsed: pa.Array, read: np.ndarray) -> bool:
    """Whether the words are slips among the values read, and not levels like `4+` after 1, 2, 3."""
    found = read[np.isfinite(read)]
    if len(unparsed) <= 1:
        return len(found) > 2 * len(unparsed)
    is_rare = len(unparsed) <= 0.1 * len(found) or len(pc.unique(unparsed)) <= 3
    return is_rare and len(np.unique(found)) > _FEW


def _number_kind(name: str, numbers: np.ndarray, may_count: bool) -> str:
    """ "id", "category" or "number", for parsed `numbers` (n_rows,)."""
    numbers = numbers[np.isfinite(numbers)]
    if len(numbers) < 3 or (numbers != np.round(numbers)).any():
        return "number"
    distinct, name_words = len(np.unique(numbers)), words(name)
    is_code = ID_NAME.search(name_words) or _COUNTER_NAME.search(name_words)
    if (is_code or _INDEX_NAME.search(name_words)) and distinct == len(numbers):
        return "id"
    if is_id(name, distinct, len(numbers)) or (_INDEX_NAME.search(name_words) and distinct > _MANY):
        return "id"
    if is_code:
        return (
            "category" if 2 < distinct <= FEW_LEVELS and len(numbers) >= 5 * distinct else "number"
        )
    counts_rows = len(numbers) > 2 * _FEW and (numbers[1:] == numbers[:-1] + 1).all()
    return "id" if may_count and counts_rows and not _AXIS_NAME.search(name_words) else "number"


def _word_kind(cells: Cells) -> str:
    """ "category", "id", "text" or "empty", by how often the words repeat."""
    if is_missing_token(cells.values).true_count == len(cells) - cells.values.null_count:
        return "category" if len(pc.unique(cells.values).drop_null()) > 1 else "empty"
    present = drop_missing_tokens(cells.values).drop_null()
    distinct = pc.unique(present)
    spaces = pc.mean(pc.count_substring(distinct, " ")).as_py()
    all_differ = len(distinct) == len(present) and len(distinct) >= _FEW
    if all_differ or len(distinct) > max(2 * _FEW, len(present) / 2):
        return "text" if spaces >= 1 else "id"
    if len(distinct) > _MANY and spaces >= 5:
        return "text"
    return _category_kind(cells, len(distinct))


def _category_kind(cells: Cells, n_distinct: int) -> str:
    return "id" if is_id(cells.name, n_distinct, len(cells)) else "category"
