"""Reading .xlsx workbooks: choosing the sheet, and taking its cells as it shows them."""

import datetime
import logging
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from typing import IO, Any

from treekernels.data.columns import (
    filled_width,
    find_header,
    under_header,
)
from treekernels.data.keyed import as_cell, typed_cell
from treekernels.data.number_formats import formatted
from treekernels.data.table import (
    MAX_EMPTY_CELLS,
    MAX_SHEET_ROWS,
    MAX_WORKBOOK,
    SEARCHED,
    SPARSE,
    Layout,
    NotText,
    Record,
    Table,
    check_limit,
    shown_for,
)
from treekernels.utils.errors import InputError
from treekernels.utils.streams import reading
from treekernels.utils.text import some

log = logging.getLogger(__name__)

_TOP_ROWS = 1_000  # in which the header is sought


def is_workbook(file: IO[bytes]) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return "xl/workbook.xml" in archive.namelist()
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False


def read_workbook(source: str, file: IO[bytes], layout: Layout) -> Table:
    """Read the named sheet, or else the only visible one whose header names a known column."""
    with _reading_workbook(source):
        with zipfile.ZipFile(file) as archive:
            size = sum(member.file_size for member in archive.infolist())
        check_limit(source, size, MAX_WORKBOOK, "bytes when unpacked", "save it as CSV")
        sheets = _open_sheets(file, values=True)
        headers = {name: find_header(_sheet_head(sheet), layout) for name, sheet in sheets.items()}
    filled = [name for name, header in headers.items() if header.width]
    hidden = [name for name in filled if sheets[name].sheet_state != "visible"]
    filled = [name for name in filled if name not in hidden]
    if hidden and not (filled or layout.sheet):
        raise InputError(
            f"{source}: only hidden sheets have rows; name one with --sheet: {some(hidden)}"
        )
    if layout.sheet:
        names = [name for name in sheets if name.casefold() == layout.sheet.casefold()]
    else:
        names = [name for name in filled if headers[name].roles] or filled or [*sheets][:1]
    if len(names) != 1:
        choice = ", ".join(map(repr, names or sheets))
        raise InputError(f"{source}: choose one of the sheets {choice} with --sheet")
    if len(filled + hidden) > 1 and not layout.sheet:
        log.info("%s: only the sheet %r is read", source, names[0])
    place, header = f"{source}, sheet {names[0]!r}", headers[names[0]]
    if not header.width:
        raise InputError(f"{place}: no rows among the first {_TOP_ROWS:,}")
    with _reading_workbook(source):
        written = _open_sheets(file, values=False)[names[0]]

    def records() -> Iterator[Record]:
        rows = _sheet_records(
            place, written, sheets[names[0]], header.record.line + 1, header.width
        )
        while True:
            with _reading_workbook(source):
                batch = list(islice(rows, 256))
            if not batch:
                return
            yield from batch

    return under_header(place, "row", header, records, layout)


@contextmanager
def _reading_workbook(source: str) -> Iterator[None]:
    """Turn any error of openpyxl's parsers into ours, and mute its warnings about styles."""
    fault = f"{source}: not a whole .xlsx workbook"
    with reading(fault, Exception), warnings.catch_warnings(action="ignore"):
        yield


def _open_sheets(file: IO[bytes], *, values: bool) -> dict[str, Any]:
    """Open the sheets by name. Cells hold their computed `values`, or else their formulas."""
    import openpyxl

    book = openpyxl.load_workbook(file, read_only=True, data_only=values)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # some programs state too few rows, and the rest would be lost
    return {sheet.title: sheet for sheet in book.worksheets}


def _sheet_head(sheet: Any) -> list[Record]:
    """Read the first filled rows, cut to the last column that any of them fills."""
    rows = enumerate(sheet.iter_rows(max_row=_TOP_ROWS, values_only=True), 1)
    filled = ((n, row) for n, row in rows if row.count(None) < len(row))
    head = [(n, list(map(_as_in_excel, row))) for n, row in islice(filled, SEARCHED)]
    width = max((filled_width(cells) for _, cells in head), default=0)
    return [Record(n, (cells + [""] * width)[:width]) for n, cells in head]


def _sheet_records(
    place: str, written: Any, shown: Any, first: int, width: int
) -> Iterator[Record]:
    """Yield a record for each row that the sheet stores, and one for each gap between them."""
    from openpyxl.cell.read_only import EMPTY_CELL

    values = enumerate(shown.iter_rows(first, max_col=width), first)  # read only for formulas
    previous, surplus = None, 0
    for number, row in enumerate(written.iter_rows(first, max_col=width), first):
        if row is previous and number <= MAX_SHEET_ROWS:  # a gap's rows are one object
            continue
        check_limit(place, number, MAX_SHEET_ROWS, "rows", "remove the last ones")
        previous = computed = row
        present = [at for at, cell in enumerate(row) if cell is not EMPTY_CELL]
        if any(row[at].data_type == "f" for at in present):
            computed = next(cells for at, cells in values if at == number)
        cells = [typed_cell(None)] * width
        for at in present:
            cells[at] = _with_value(_cell_text(computed[at], row[at]), computed[at].value)
        surplus += width - SPARSE * len(present)
        check_limit(place, surplus, MAX_EMPTY_CELLS, "empty cells", "remove far columns")
        yield Record(number, cells)


def _cell_text(cell: Any, written: Any) -> str:
    """Read a computed cell. `written` is the same cell with its formula, if it has one."""
    if written.data_type == "f" and cell.data_type == "n" and cell.value is None:
        return NotText("a formula that was never computed")
    if cell.data_type == "e":
        return NotText(cell.value)
    text = _as_in_excel(cell.value)
    if cell.data_type == "n" and text and (shown := formatted(cell.value, cell.number_format)):
        return shown_for(text, shown)
    return text


def _with_value(text: str, value: Any) -> str:
    """Let a cell remember its number, truth value or date, unless the sheet shows it otherwise."""
    if isinstance(value, str) or text != _as_in_excel(value):
        return text
    return typed_cell(value, text)


def _as_in_excel(value: Any) -> str:
    """Write a cell's value as Excel shows it without a format."""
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
