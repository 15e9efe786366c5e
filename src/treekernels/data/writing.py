"""Writing rows in the format that a file's name says: TSV, CSV, JSON, a workbook or Parquet."""

import datetime
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from importlib.util import find_spec
from itertools import chain
from typing import IO, Any

import numpy as np

from treekernels.data.keyed import as_cell
from treekernels.data.table import MAX_COLUMNS, MAX_SHEET_ROWS, check_limit
from treekernels.utils.errors import InputError
from treekernels.utils.text import delimited
from treekernels.utils.threads import cut

Rows = Iterable[Sequence[Any]]

_MAX_CELL = 32_767  # characters in a workbook's cell
_MAX_DIGITS = 15  # that a spreadsheet keeps of a whole number
_NOT_FOR_XML = re.compile("[\0-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9a-fA-F]{4})")
_OTHER_FORMAT = "name a .csv, .jsonl or .parquet file"


class TableWriter:
    """Writes one table to an open file.

    A cell is a string, a number, or None if it is empty. A `Typed` one is written as its value
    where the format has that type, and else as its text.
    """

    def __init__(self, file: IO[bytes], name: str, ending: str) -> None:
        if ending == "parquet" and not find_spec("pyarrow"):
            raise InputError(
                f"{name}: writing Parquet needs pyarrow, the extra 'parquet': pip install pyarrow"
            )
        self._file, self._name, self._ending = file, name, ending
        self._rows, self._has_line_breaks = 0, False

    @property
    def escapes(self) -> bool:
        """Whether a text like a formula gets an apostrophe."""
        return self._ending not in _TYPED_FORMATS

    def expect(self, cells: Sequence[Any], place: str = "") -> None:
        """Take note of a row to come, so that a table that will not fit is refused early."""
        texts = [cell for cell in cells if isinstance(cell, str)]
        self._rows += 1
        self._has_line_breaks = self._has_line_breaks or any("\n" in t or "\r" in t for t in texts)
        if self._ending == "xlsx":
            check_limit(self._name, self._rows, MAX_SHEET_ROWS - 1, "rows", _OTHER_FORMAT)
            longest, what = max(map(len, texts), default=0), "characters for a workbook's cell"
            check_limit(place or self._name, longest, _MAX_CELL, what, _OTHER_FORMAT)

    def write(self, columns: Sequence[str], rows: Rows) -> None:
        """Write the table. Unless the rows are a list, `expect` must have seen each of them."""
        for row in rows if isinstance(rows, list) else ():
            self.expect(row)
        if self._ending == "xlsx":
            check_limit(self._name, len(columns), MAX_COLUMNS, "columns", _OTHER_FORMAT)
        if not self.escapes:
            _TYPED_FORMATS[self._ending](self._file, columns, rows)
            return
        delimiter = "," if self._ending == "csv" else "\t"
        # Much TSV has no quoting. A quoted header tells our reader that a quote may join lines.
        header = delimited(columns, delimiter, delimiter == "\t" and self._has_line_breaks)
        _write_lines(self._file, chain([header], (delimited(row, delimiter) for row in rows)))


def _write_lines(file: IO[bytes], lines: Iterable[str]) -> None:
    for _, some in cut(lines, len, 1 << 16):
        file.write("".join(some).encode(errors="backslashreplace"))  # as JSON spells a surrogate


def _value(cell: Any) -> Any:
    """A cell as one of Python's own types."""
    value = getattr(cell, "value", cell)
    if isinstance(value, str):
        return str(value)
    value = value.item() if isinstance(value, np.generic) else value
    return None if isinstance(value, float) and math.isnan(value) else value


def _distinct(columns: Sequence[str]) -> list[str]:
    """Number the later columns of one name, for the formats in which names are keys."""
    names: dict[str, None] = {}
    for name in columns:
        key, number = name, 1
        while key in names or number > 1 and key in columns:
            key = f"{name}_{(number := number + 1)}"
        names[key] = None
    return list(names)


def _objects(columns: Sequence[str], rows: Rows) -> Iterator[str]:
    keys, encoder = _distinct(columns), json.JSONEncoder(ensure_ascii=False, default=as_cell)
    return (encoder.encode(dict(zip(keys, map(_value, row), strict=True))) for row in rows)


def _write_jsonl(file: IO[bytes], columns: Sequence[str], rows: Rows) -> None:
    _write_lines(file, (f"{each}\n" for each in _objects(columns, rows)))


def _write_json(file: IO[bytes], columns: Sequence[str], rows: Rows) -> None:
    items = ("," * bool(at) + f"\n{each}" for at, each in enumerate(_objects(columns, rows)))
    _write_lines(file, chain("[", items, "\n]\n"))


def _write_parquet(file: IO[bytes], columns: Sequence[str], rows: Rows) -> None:
    """Hold all rows first, since the last one may decide a column's type."""
    import pyarrow as pa
    from pyarrow.parquet import write_table

    def array(cells: Sequence[Any]) -> Any:
        values = list(map(_value, cells))
        if len(types := set(map(type, values)) - {type(None)}) == 1 or types == {int, float}:
            try:
                found = pa.array(values)
                if "struct<>" not in str(found.type):  # Parquet cannot store one
                    return found
            except (pa.ArrowException, OverflowError, UnicodeError):
                pass
        texts = (cell if isinstance(cell, str) else as_cell(_value(cell)) for cell in cells)
        both = zip(texts, values, strict=True)
        return pa.array([None if value is None else text for text, value in both], pa.string())

    by_column = list(zip(*rows, strict=True)) or [()] * len(columns)
    write_table(pa.table(list(map(array, by_column)), _distinct(columns)), file)


def _write_workbook(file: IO[bytes], columns: Sequence[str], rows: Rows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    sheet = (book := Workbook(write_only=True)).create_sheet("rows")

    def typed(text: str, data_type: str) -> Any:
        cell = WriteOnlyCell(sheet, text)
        cell.data_type = data_type  # or `=1+1` would be a formula, and `#N/A` an error
        return cell

    def stored(cell: Any) -> Any:
        value = _value(cell)
        is_time = isinstance(value, datetime.date) and not getattr(value, "tzinfo", None)
        if value is None or isinstance(value, bool) or is_time:
            return value
        is_short = isinstance(value, int) and abs(value) < 10**_MAX_DIGITS
        if is_short or isinstance(value, float) and math.isfinite(value):
            return typed(repr(value), "n")  # openpyxl would round a float's last digit
        text = _NOT_FOR_XML.sub(lambda found: f"_x{ord(found[0]):04X}_", str(cell))
        check_limit("a workbook's cell", len(text), _MAX_CELL, "characters", _OTHER_FORMAT)
        return typed(text, "s") if text else None

    for row in chain([columns], rows):
        sheet.append(list(map(stored, row)))
    book.save(file)


_TYPED_FORMATS: dict[str, Callable[[IO[bytes], Sequence[str], Rows], None]] = {
    "jsonl": _write_jsonl,
    "ndjson": _write_jsonl,
    "json": _write_json,
    "xlsx": _write_workbook,
    "parquet": _write_parquet,
}
TABLE_ENDINGS = "csv", "tsv", *_TYPED_FORMATS
