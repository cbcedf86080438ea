"""An upload, streamed to a temporary file."""

import hashlib
import shutil
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile

from skerry_schema.errors import Refusal
from skerry_service.api.bodies import limited


@dataclass(frozen=True)
class SpooledFile:
    """An upload on disk, with the file name that its form gave it."""

    path: Path
    filename: str | None

    def digest(self) -> str:
        with self.path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()


@asynccontextmanager
async def spool(request: Request) -> AsyncIterator[SpooledFile]:
    """Write the body, or its form's one file, to a temporary file that is removed on exit."""
    request = Request(request.scope, limited(request, "max_upload_bytes"))
    is_form = request.headers.get("content-type", "").lower().startswith("multipart/form-data")
    with tempfile.TemporaryDirectory(prefix="skerry-") as folder:
        path = Path(folder, "upload")
        with path.open("wb") as file:
            filename = await (_copy_part if is_form else _copy_body)(request, file)
        yield SpooledFile(path, filename)


async def _copy_body(request: Request, file: BinaryIO) -> None:
    async for chunk in request.stream():
        await run_in_threadpool(file.write, chunk)


async def _copy_part(request: Request, file: BinaryIO) -> str | None:
    async with request.form(max_files=1) as form:
        parts = [part for _, part in form.multi_items()]
        if len(parts) != 1 or not isinstance(parts[0], UploadFile):
            raise Refusal(
                "invalid_request",
                "The form must hold one file and nothing else. Options go in the URL's query.",
            )
        await run_in_threadpool(shutil.copyfileobj, parts[0].file, file)
        return (parts[0].filename or "").replace("\0", "")[:200]
