"""Excel workbooks."""

import re
import zipfile
import zlib
from functools import reduce
from itertools import islice
from pathlib import Path
from typing import IO

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from skerry_schema.base import text_of
from skerry_schema.errors import quoted, suggestion
from skerry_schema.notices import Coded
from skerry_service.tables.grid import HEAD_ROWS, columns_of
from skerry_service.tables.numbers import infer_types
from skerry_service.tables.upload import Columns, Upload, unreadable

_BATCH = 2000
# The address of a cell that has content.
_CELL = re.compile(rb'\br="([A-Z]{1,3})(\d{1,10})"[^<>/]*>')


def read_workbook(path: Path, upload: Upload) -> Columns:
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path, upload)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            grid = _grid(_sheet(book, upload), upload)
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise unreadable("The workbook is damaged, or has a password. Save it again.") from error
    except BaseException as error:  # a panic in the reader's Rust has no class to import
        if type(error).__name__ not in ("OverflowError", "PanicException"):
            raise
        detail = "A cell formatted as a date or a duration is out of range. Format it as a number."
        raise unreadable(detail) from error
    return infer_types(columns_of(grid, upload), upload)


def _check_archive(path: Path, upload: Upload) -> None:
    """A sheet is loaded as a full rectangle, which one far-off cell can make enormous."""
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise unreadable("This zip archive is not an xlsx workbook. Upload the table itself.")
        upload.check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            if name.startswith("xl/worksheets/"):
                with archive.open(name) as sheet:
                    _check_extent(sheet, upload)


def _check_extent(sheet: IO[bytes], upload: Upload) -> None:
    height = width = 0
    tail = b""
    while chunk := sheet.read(2**18):
        cells, tail = _CELL.findall(tail + chunk), chunk[-200:]
        height = max([height, *{int(row) for _, row in cells}])
        for letters in {letters for letters, _ in cells}:  # A is column 1, and AA column 27
            width = max(width, reduce(lambda n, letter: 26 * n + letter - 64, letters, 0))
        upload.check_shape(height - HEAD_ROWS, width)


def _sheet(book: CalamineWorkbook, upload: Upload) -> CalamineSheet:
    """The one asked for, or else the first that is visible and holds a table."""
    if (asked := upload.options.sheet) is not None:
        if asked not in book.sheet_names:
            detail = f"The workbook has no sheet {asked!r}. {suggestion(asked, book.sheet_names)}"
            raise unreadable(detail, "sheet")
        return book.get_sheet_by_name(asked)
    names = [one.name for one in book.sheets_metadata if one.visible == SheetVisibleEnum.Visible]
    sheets = (book.get_sheet_by_name(name) for name in names)
    sheet = next((one for one in sheets if min(one.height, one.width) > 1), None)
    sheet = sheet or book.get_sheet_by_index(0)
    if others := [name for name in names if name != sheet.name]:
        detail = (
            f"Sheet {sheet.name!r} is read, and not {quoted(others)}. To read another, set `sheet`."
        )
        upload.warnings.append(Coded("other_sheets", detail, sheet=sheet.name, others=others))
    return sheet


def _grid(sheet: CalamineSheet, upload: Upload) -> list[pa.ChunkedArray]:
    if sheet.start is None:
        return []
    rows = islice(sheet.iter_rows(), max((upload.options.header or 0) - 1, 0), None)
    batches = []
    while batch := list(islice(rows, _BATCH)):
        columns = zip(*batch, strict=True)
        batches.append([pa.array(map(_text, column), pa.string()) for column in columns])
    return [pa.chunked_array(chunks) for chunks in zip(*batches, strict=True)]


def _text(value: object) -> str:
    if not isinstance(value, float):
        return text_of(value)
    # A sheet has no integers, only whole floats. And 1.2340, unlike 1.234, cannot be thousands.
    text = repr(value).removesuffix(".0")
    return text + "0" if text[-4:-3] == "." else text
