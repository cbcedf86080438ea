"""The container behind every stored format: a zip of arrays and one JSON document, no pickle."""

import io
import json
import zipfile
from typing import Any, Generic, TypeVar

import numpy as np

# JSON values, with NumPy arrays allowed as leaves.
Document = dict[str, Any]
T = TypeVar("T")

_ARRAY_MARK = "\0array"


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
    buffer = io.BytesIO()
    save = np.savez_compressed if compress else np.savez
    save(buffer, allow_pickle=False, document=np.frombuffer(document.encode(), np.uint8), **arrays)
    return buffer.getvalue()


def unpack(kind: str, newest_version: int, data: bytes) -> Document:
    try:
        with np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False) as arrays:
            document = json.loads(
                arrays["document"].tobytes(),
                object_hook=lambda node: arrays[node[_ARRAY_MARK]] if _ARRAY_MARK in node else node,
            )
        found_kind, version, content = document["format"], document["version"], document["content"]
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
