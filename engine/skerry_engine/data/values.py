"""Values in the four types that a table stores: bool, int64, float64 and text."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from skerry_engine.data.texts import INTEGER, MISSING_TOKENS, NUMBER, SPACES, TRUTHS, value_keys
from skerry_schema.base import text_of

_FEW = 50  # values, which Python goes through in less time than a call to Arrow takes
_PROBE = 200
_SAMPLE = 2000


def to_arrow(values: Any) -> pa.Array:
    """Any sequence or series as an array. One of mixed types becomes text."""
    if isinstance(values, pa.ChunkedArray):
        if pa.types.is_dictionary(values.type):  # together, chunks may outgrow their index type
            values = values.cast(pa.dictionary(pa.int32(), values.type.value_type))
        return values.chunk(0) if values.num_chunks == 1 else values.combine_chunks()
    if isinstance(values, pa.Array):
        return values
    try:
        array = pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return _as_text(values)
    return array if isinstance(array, pa.Array) else to_arrow(array)


def _as_text(values: Iterable[object]) -> pa.Array:
    texts = (None if _is_null(value) else text_of(value) for value in values)
    return pa.array([text and text.encode(errors="replace") for text in texts], pa.large_string())


def _is_null(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def to_stored_type(array: pa.Array) -> pa.Array:
    """The array in a stored type, with text trimmed, and null for NaN and for empty text."""
    kind, types = array.type, pa.types
    if types.is_float64(kind):
        return _without_nan(array)
    if types.is_dictionary(kind):
        return to_stored_type(array.dictionary).take(array.indices)
    if types.is_boolean(kind) or types.is_int64(kind):
        return array
    if types.is_integer(kind) and (pc.max(array).as_py() or 0) < 2**63:
        return array.cast(pa.int64())
    if types.is_decimal(kind):
        return _from_decimals(array)
    if types.is_floating(kind):
        return _without_nan(array.cast(pa.float64()))
    if types.is_duration(kind):
        return pa.array(
            array.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"), from_pandas=True
        )
    if types.is_timestamp(kind):
        array = array.cast(pa.timestamp(kind.unit))
    return _tidied_text(array)


def _tidied_text(array: pa.Array) -> pa.Array:
    if len(array) <= _FEW and (is_text(array) or pa.types.is_string(array.type)):
        few = [text or "" for text in array.to_pylist()]
        if all(map(str.isascii, few)):
            return pa.array([text.strip(SPACES) or None for text in few], pa.large_string())
    try:
        texts = array.cast(pa.large_string())
    except pa.ArrowException:  # lists, records and bytes
        texts = _as_text(array.to_pylist())
    texts = pc.utf8_trim(_composed(texts), SPACES)
    return null_where(texts, pc.equal(texts, ""))


def _without_nan(numbers: pa.Array) -> pa.Array:
    """NumPy looks first, since a call to Arrow takes longer than a few rows do."""
    n_missing = np.count_nonzero(np.isnan(numbers.to_numpy(zero_copy_only=False)))
    return numbers if n_missing == numbers.null_count else null_where(numbers, pc.is_nan(numbers))


def _from_decimals(array: pa.Array) -> pa.Array:
    """Floats where they keep the values apart and whole ones exact. Otherwise text."""
    numbers = array.cast(pa.float64())
    texts = pc.replace_substring_regex(array.cast(pa.large_string()), r"\.0*$", "")
    is_long = (pc.max(pc.abs(numbers)).as_py() or 0) >= 2**53 and all_match(texts, INTEGER)
    return texts if is_long or len(pc.unique(numbers)) < len(pc.unique(array)) else numbers


def _composed(texts: pa.Array) -> pa.Array:
    """The text in Unicode's composed form: macOS, for one, writes é as e and an accent."""
    if pc.all(pc.string_is_ascii(texts), min_count=0).as_py():
        return texts
    return pc.replace_substring(pc.utf8_normalize(texts, "NFC"), "\u00a0", " ")


def null_where(array: pa.Array, unwanted: pa.Array) -> pa.Array:
    """The array with null wherever `unwanted` is true."""
    if not pc.any(unwanted).as_py():
        return array
    return pc.if_else(unwanted, pa.scalar(None, array.type), array)


def is_text(array: pa.Array) -> bool:
    return pa.types.is_large_string(array.type)


def matches(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.match_substring_regex(texts, pattern)


def all_match(texts: pa.Array, pattern: str) -> bool:
    """Whether every value present matches. The first few usually settle it."""
    parts = (texts[:_PROBE], texts[_PROBE:])
    return all(pc.all(matches(part, pattern), min_count=0).as_py() for part in parts)


def is_missing_token(texts: pa.Array) -> pa.Array:
    """A mask of the values that are NA or its like, in any letter case."""
    return pc.is_in(pc.ascii_lower(texts), pa.array(sorted(MISSING_TOKENS), texts.type))


def drop_missing_tokens(array: pa.Array) -> pa.Array:
    """The array with null in place of NA and its like."""
    return null_where(array, is_missing_token(array)) if is_text(array) else array


def has_codes(texts: pa.Array) -> bool:
    """Whether the digits are postcodes or account numbers: padded to one length, or very long."""
    if not matches(texts, r"^(0[0-9]+|[0-9]{19,})$").true_count:
        return False
    lengths = pc.min_max(pc.binary_length(texts.filter(matches(texts, NUMBER))))
    return lengths["min"] == lengths["max"] or lengths["min"].as_py() > 15


def is_plain(texts: pa.Array) -> bool:
    """Whether the texts are numbers or truths as programs write them, so their values say all."""
    # A sheet's 1.234 is handed on as 1.2340, which cannot be taken for thousands.
    plain = r"(?i)^(true|false|-?(0|[1-9]\d*)(\.(0|\d*[1-9]|\d\d[1-9]0))?)$"
    return all_match(drop_missing_tokens(pc.unique(texts)), plain)


def downcast(texts: pa.Array) -> pa.Array | None:
    """The text as booleans, integers or floats. None if that would lose or merge any value."""
    if texts.null_count == len(texts):
        return None
    if all_match(texts, r"(?i)^(true|false)$"):
        return pc.equal(pc.ascii_lower(texts), "true")
    if all_match(texts, r"^[+-]?(0|[1-9][0-9]{0,17})$"):
        return pc.ascii_ltrim(texts, "+").cast(pa.int64())
    if all_match(texts, NUMBER) and not all_match(texts, INTEGER):
        numbers = texts.cast(pa.float64())
        return None if _merges_codes(texts, numbers) else numbers
    return None


def _merges_codes(texts: pa.Array, numbers: pa.Array) -> bool:
    """Whether `numbers`, parsed from `texts`, mostly repeat and make one value of two codes."""
    sample = spread_sample(numbers).drop_null()
    if len(pc.unique(sample)) > max(len(sample) / 2, 10):
        return False
    spellings, n_numbers = pc.unique(texts).drop_null(), pc.count_distinct(numbers).as_py()
    if len(spellings) <= n_numbers:
        return False
    return len(set(value_keys(spellings.to_pylist()))) > n_numbers


def spread_sample(array: pa.Array) -> pa.Array:
    """Up to 2,000 values, evenly spaced from the first to the last."""
    return array.take(np.linspace(0, len(array) - 1, min(len(array), _SAMPLE), dtype=np.int64))


def to_numbers(array: pa.Array) -> np.ndarray:
    """The values as float64 (n_rows,), with NaN for whatever is not a number."""
    if is_text(array):
        numbers = null_where(array, pc.invert(matches(array, NUMBER))).cast(pa.float64())
        if numbers.null_count > array.null_count:
            truths = pc.index_in(pc.ascii_lower(array), pa.array(list(TRUTHS), array.type))
            numbers = pc.coalesce(numbers, truths.cast(pa.float64()))
        array = numbers
    if pa.types.is_boolean(array.type):
        array = array.cast(pa.float64())
    return array.to_numpy(zero_copy_only=False).astype(np.float64, copy=False)


def factorize(array: pa.Array) -> tuple[list[Any], np.ndarray]:
    """The distinct values, null among them, and each row's index into those, (n_rows,)."""
    if len(array) <= _FEW and is_text(array):
        places: dict[str | None, int] = {}
        codes = [places.setdefault(text, len(places)) for text in array.to_pylist()]
        return list(places), np.array(codes, np.int64)
    encoded = pc.dictionary_encode(array, null_encoding="encode")
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy().astype(np.int64)
