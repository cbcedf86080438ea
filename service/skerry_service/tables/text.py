"""Bytes into text."""

import re
import shutil
from itertools import dropwhile, islice
from pathlib import Path

from chardet import EncodingEra, detect

from skerry_schema.errors import Refusal, quoted
from skerry_schema.notices import Coded
from skerry_service.tables.upload import Upload, unreadable

_BLOCK = 2**20
_NOT_TEXT = (
    "The file has NUL bytes or other binary data, so it is not CSV, TSV, Parquet, xlsx or JSON "
    "Lines. Save the table in one of these formats. If it is text after all, set `encoding`."
)


def transcode(path: Path, upload: Upload) -> Path:
    """A copy in UTF-8, with no byte-order mark, LF line ends, and empty lines above `header`."""
    encoding = upload.encoding = upload.options.encoding or _encoding_of(path, upload)
    copy = upload.scratch / "text"
    try:
        with path.open(encoding=encoding) as source, copy.open("w", encoding="utf-8") as sink:
            sink.writelines("\n" for _ in islice(source, max((upload.options.header or 0) - 1, 0)))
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
    era = EncodingEra.MODERN_WEB
    found = detect(sample, encoding_era=era, prefer_superset=True, compat_names=False)["encoding"]
    if found is None:
        raise unreadable(_NOT_TEXT, "encoding")
    if not found.startswith("utf"):
        words = sample[:60].decode(found, errors="ignore").split("\n")[:3]
        detail = (
            f"The file is read as {found}, giving {quoted(words)}. If those letters are wrong, "
            "set `encoding`."
        )
        upload.warnings.append(Coded("encoding_assumed", detail, encoding=found))
    return found


def _sample(path: Path) -> bytes:
    """The first words that are not ASCII, once each: digits and repeats mislead a detector."""
    with path.open("rb") as file:
        block = next(dropwhile(bytes.isascii, iter(lambda: file.read(_BLOCK), b"")), b"")
        words = dict.fromkeys(re.findall(rb"[ @-\xff]+", block + file.readline(_BLOCK)))
    # Wide characters have zero bytes, and cannot be cut into words undecoded.
    return block if b"\0" in block else b"\n".join(word for word in words if not word.isascii())
