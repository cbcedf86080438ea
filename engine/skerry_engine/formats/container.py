"""The container behind every stored format: a zip of arrays and one JSON document, no pickle."""

import io
import json
import math
import zipfile
from collections.abc import Callable
from functools import cache, partial
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.lib import format as npy

# JSON values, with NumPy arrays allowed as leaves.
Document = dict[str, Any]
T = TypeVar("T")

_ARRAY_MARK = "\0array"
_DOCUMENT = "document.npy"
# A file may unpack to this many bytes, or to this many times its own size if that is more.
_ALWAYS_ALLOWED_BYTES, _MOST_GROWTH = 256 * 2**20, 300
_DOCUMENT_WEIGHT = 4  # its bytes count for more, since they become Python's objects
_HEADER_READERS = {(1, 0): npy.read_array_header_1_0, (2, 0): npy.read_array_header_2_0}


class UnreadableError(ValueError):
    """The bytes are not of the format, or are of a later version of it."""


class Record(Generic[T]):
    """How a class with plain fields is stored: each keyword is a stored key, and names its field.

    A key that an earlier version did not write leaves its field at the default.
    """

    def __init__(self, cls: type[T], /, **fields: str) -> None:
        self.cls, self._fields = cls, fields

    def write(self, value: T) -> Document:
        return {key: getattr(value, field) for key, field in self._fields.items()}

    def read(self, document: Document) -> T:
        present = {field: document[key] for key, field in self._fields.items() if key in document}
        return self.cls(**present)


def pack(kind: str, version: int, content: Document, *, compress: bool = False) -> bytes:
    arrays: dict[str, Any] = {}
    names: dict[int, str] = {}

    def set_aside(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(f"cannot store a {type(value).__name__}")
        name = names.setdefault(id(value), f"array{len(names)}")  # a shared array is stored once
        arrays[name] = value
        return {_ARRAY_MARK: name}

    document = json.dumps(
        {"format": kind, "version": version, "content": content}, default=set_aside
    )
    arrays["document"] = np.frombuffer(document.encode(), np.uint8)
    if compress and _is_in_bounds(compressed := _zipped(np.savez_compressed, arrays)):
        return compressed
    return _zipped(np.savez, arrays)


def unpack(kind: str, newest_version: int, data: bytes) -> Document:
    try:
        if not _is_in_bounds(data):
            raise UnreadableError(f"This file unpacks to far more than a {kind} file of its size.")
        document = _read_document(data)
        found_kind, version, content = document["format"], document["version"], document["content"]
    except UnreadableError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, EOFError) as error:
        raise UnreadableError(f"This is not a {kind} file, or it is damaged.") from error
    if found_kind != kind:
        raise UnreadableError(f"This is a {found_kind} file, not a {kind} file.")
    if version > newest_version:
        raise UnreadableError(
            f"This {kind} file has format version {version}, and this Skerry reads up to "
            f"{newest_version}. Upgrade Skerry."
        )
    return content


def _zipped(save: Callable[..., None], arrays: dict[str, Any]) -> bytes:
    buffer = io.BytesIO()
    save(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def _is_in_bounds(data: bytes) -> bool:
    """By the sizes that the zip declares, past which `zipfile` reads nothing."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
    if any(
        each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members
    ):
        return False  # other methods unpack a whole block at once, however large
    size = sum(
        each.file_size * (_DOCUMENT_WEIGHT if each.filename == _DOCUMENT else 1) for each in members
    )
    return size <= max(_ALWAYS_ALLOWED_BYTES, _MOST_GROWTH * len(data))


def _read_document(data: bytes) -> Any:
    """An array is read once, however often it is named."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        read = cache(partial(_read_array, archive))

        def resolved(node: Document) -> Any:
            return read(f"{node[_ARRAY_MARK]}.npy") if _ARRAY_MARK in node else node

        return json.loads(_read_array(archive, _DOCUMENT).tobytes(), object_hook=resolved)


def _read_array(archive: zipfile.ZipFile, name: str) -> np.ndarray:
    """NumPy would first allocate whatever the array's header claims."""
    with archive.open(name) as member:
        shape, _, dtype = _HEADER_READERS[npy.read_magic(member)](member)
        size = math.prod(shape) * max(1, dtype.itemsize)
        if size != archive.getinfo(name).file_size - member.tell():
            raise ValueError(f"{name} is not of the size that its header gives")
        member.seek(0)
        return npy.read_array(member, allow_pickle=False)
