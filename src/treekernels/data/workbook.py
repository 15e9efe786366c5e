"""Excel workbooks."""

import datetime
import io
import logging
import warnings
import zipfile
from typing import Any

from treekernels.data.table import Layout, NotText, Record, Table, find_header, under_header
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

log = logging.getLogger(__name__)


def is_workbook(path: StrPath) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def read_workbook(source: str, content: bytes, layout: Layout) -> Table:
    """Read the named sheet, or else the only one whose header names a known column."""
    sheets = _sheets(source, content)
    headers = {name: find_header(records, layout.columns) for name, records in sheets.items()}
    filled = [name for name, header in headers.items() if header.width]
    if layout.sheet:
        names = [name for name in sheets if name.casefold() == layout.sheet.casefold()]
    else:
        names = [name for name in filled if headers[name].roles] or filled or [*sheets][:1]
    if len(names) != 1:
        choice = ", ".join(map(repr, names or sheets))
        raise InputError(f"{source}: choose one of the sheets {choice} with --sheet")
    if len(filled) > 1 and not layout.sheet:
        log.info("%s: only the sheet %r is read", source, names[0])
    place = f"{source}, sheet {names[0]!r}"
    return under_header(place, "row", headers[names[0]].record, sheets[names[0]])


def _sheets(source: str, content: bytes) -> dict[str, list[Record]]:
    import openpyxl

    def cells(*, values: bool) -> dict[str, list[Any]]:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=values)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
        return {sheet.title: list(sheet.iter_rows()) for sheet in book.worksheets}

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and extensions that it lacks
            written = shown = cells(values=False)
            if any(c.data_type == "f" for rows in written.values() for row in rows for c in row):
                shown = cells(values=True)
    except Exception as error:  # openpyxl lets each of its parsers' own errors through
        raise InputError(f"{source}: not a whole .xlsx workbook ({error})") from None
    return {
        name: [
            Record(number, list(map(_text, *row)))
            for number, row in enumerate(zip(rows, written[name], strict=True), 1)
        ]
        for name, rows in shown.items()
    }


def _text(cell: Any, written: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if written.data_type == "f" and cell.data_type == "n" and value is None:
        return NotText("a formula that was never computed")
    if cell.data_type == "e":
        return NotText(value)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else unescape(str(value))
