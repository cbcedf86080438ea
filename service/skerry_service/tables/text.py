"""Bytes into text."""

import re
import shutil
from itertools import dropwhile
from pathlib import Path

from charset_normalizer import from_bytes

from skerry_schema.errors import Refusal
from skerry_service.tables.upload import Upload, unreadable

# In order of preference. A table has too little prose to tell one code page from another.
_ENCODINGS = ["utf_32", "utf_16", "utf_8", "cp1252"]
_BLOCK = 2**20
_NOT_TEXT = (
    "The file has NUL bytes or other binary data, so it is not CSV, TSV, Parquet, xlsx or JSON "
    "Lines. Save the table in one of these formats. If it is text after all, set `encoding`."
)


def transcode(path: Path, upload: Upload) -> Path:
    """A copy in UTF-8, with no byte-order mark and with LF line ends."""
    encoding = upload.options.encoding or _encoding_of(path, upload)
    copy = upload.scratch / "text"
    try:
        with path.open(encoding=encoding) as source, copy.open("w", encoding="utf-8") as sink:
            opening = source.read(2**16).lstrip("\ufeff")
            if "\0" in opening:
                raise unreadable(_NOT_TEXT, "encoding")
            sink.write(opening)
            shutil.copyfileobj(source, sink)
    except UnicodeError as error:
        detail = f"The file is not in {encoding!r}. Set `encoding` to the one it was saved in."
        raise unreadable(detail, "encoding") from error
    except LookupError as error:
        detail = f"There is no encoding {encoding!r}. Use a name like utf-8, utf-16 or cp1252."
        raise Refusal("invalid_request", detail, "encoding") from error
    return copy


def _encoding_of(path: Path, upload: Upload) -> str:
    sample = _sample(path)
    found = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1e9, preemptive_behaviour=False)
    if not found:
        raise unreadable(_NOT_TEXT, "encoding")
    match = min(found, key=lambda match: _ENCODINGS.index(match.encoding))
    if match.encoding == "cp1252":
        word = re.search(r"\w{0,20}[^\x00-\x7f]\w{0,20}", str(match))
        upload.warnings.append(
            f"The file is not UTF-8, and is read as cp1252{f', giving {word[0]!r}' if word else ''}"
            ". If letters come out wrong, set `encoding`, as cp1250 or cp1251."
        )
    return match.encoding


def _sample(path: Path) -> bytes:
    """The first block that is not ASCII. Decoding a whole file at once would stall the server."""
    with path.open("rb") as file:
        block = next(dropwhile(bytes.isascii, iter(lambda: file.read(_BLOCK), b"")), b"")
        # Whole characters: UTF-16, known by its zeros, is cut evenly, and UTF-8 at a line.
        return block if b"\0" in block else block + file.readline(_BLOCK)
