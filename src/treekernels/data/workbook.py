"""Reading a sheet of an Excel workbook as a table."""

import datetime
import logging
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from treekernels.data import limits
from treekernels.data.columns import filled_width, find_header, under_header
from treekernels.data.keyed import as_cell
from treekernels.data.table import SEARCHED, Layout, NotText, Record, Table
from treekernels.utils.errors import InputError
from treekernels.utils.streams import reading

log = logging.getLogger(__name__)

_TOP = 1_000  # rows, in which the header is sought


def is_workbook(file: IO[bytes]) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def read_workbook(source: str, file: IO[bytes], layout: Layout) -> Table:
    """Read the named sheet, or else the only one whose header names a known column."""
    with _guarded(source):
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        limits.check(source, size, limits.MAX_WORKBOOK, "bytes when unpacked", "save it as CSV")
        sheets = _sheets(file, values=True)
        headers = {name: find_header(_head(sheet), layout) for name, sheet in sheets.items()}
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
    place, header = f"{source}, sheet {names[0]!r}", headers[names[0]]
    if not header.width:
        raise InputError(f"{place}: no rows among the first {_TOP:,}")
    with _guarded(source):
        written = _sheets(file, values=False)[names[0]]

    def records() -> Iterator[Record]:
        rows = _records(place, written, sheets[names[0]], header.record.line + 1, header.width)
        while True:
            with _guarded(source):
                some = list(islice(rows, 256))
            if not some:
                return
            yield from some

    return under_header(place, "row", header, records, layout)


@contextmanager
def _guarded(source: str) -> Iterator[None]:
    """Turn any error of openpyxl's parsers into ours, and mute its warnings about styles."""
    fault = f"{source}: not a whole .xlsx workbook"
    with reading(fault, Exception), warnings.catch_warnings(action="ignore"):
        yield


def _sheets(file: IO[bytes], *, values: bool) -> dict[str, Any]:
    """Open the sheets by name. Cells hold their computed `values`, or else their formulas."""
    import openpyxl

    book = openpyxl.load_workbook(file, read_only=True, data_only=values)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
    return {sheet.title: sheet for sheet in book.worksheets}


def _head(sheet: Any) -> list[Record]:
    """Read the first filled rows, cut to the last column that any of them fills."""
    rows = enumerate(sheet.iter_rows(max_row=_TOP, values_only=True), 1)
    filled = ((n, row) for n, row in rows if row.count(None) < len(row))
    head = [(n, list(map(_shown, row))) for n, row in islice(filled, SEARCHED)]
    width = max((filled_width(cells) for _, cells in head), default=0)
    return [Record(n, (cells + [""] * width)[:width]) for n, cells in head]


def _records(place: str, written: Any, shown: Any, first: int, width: int) -> Iterator[Record]:
    """Yield a record for each row that the sheet stores, and one for each gap between them."""
    from openpyxl.cell.read_only import EMPTY_CELL

    values = enumerate(shown.iter_rows(first, max_col=width), first)  # read only for formulas
    previous, surplus = None, 0
    for number, row in enumerate(written.iter_rows(first, max_col=width), first):
        if row is previous and number <= limits.MAX_SHEET_ROWS:  # a gap's rows are one object
            continue
        limits.check(place, number, limits.MAX_SHEET_ROWS, "rows", "remove the last ones")
        previous = computed = row
        present = [at for at, cell in enumerate(row) if cell is not EMPTY_CELL]
        if any(row[at].data_type == "f" for at in present):
            computed = next(cells for at, cells in values if at == number)
        cells = [""] * width
        for at in present:
            cells[at] = _text(computed[at], row[at])
        surplus += width - limits.SPARSE * len(present)
        limits.check(place, surplus, limits.MAX_EMPTY_CELLS, "empty cells", "remove far columns")
        yield Record(number, cells)


def _text(cell: Any, written: Any) -> str:
    if written.data_type == "f" and cell.data_type == "n" and cell.value is None:
        return NotText("a formula that was never computed")
    return NotText(cell.value) if cell.data_type == "e" else _shown(cell.value)


def _shown(value: Any) -> str:
    """Write a cell's value as Excel shows it."""
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    from openpyxl.utils.escape import unescape

    return as_cell(unescape(str(value)))
