"""Where a command's result goes."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from treekernels.data.rows import Data
from treekernels.data.table import Record
from treekernels.utils.errors import InputError
from treekernels.utils.files import atomic
from treekernels.utils.progress import hidden
from treekernels.utils.store import HEADER
from treekernels.utils.text import is_formula, parse_score, printable_lines, rows_as_tsv

_OTHER_FORMATS = ".xlsx", ".xls", ".ods", ".json", ".jsonl", ".parquet"


@contextmanager
def result_file(out: Path | None, *inputs: Path | None) -> Iterator[IO[bytes]]:
    """Open standard output, or a file that appears whole or not at all. Do so before the work."""
    if out is None:
        yield sys.stdout.buffer
        sys.stdout.buffer.flush()
        return
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is not a file, so it cannot be replaced by one")
    if any(out.resolve() == path.resolve() for path in inputs if path):
        raise InputError(f"{out} is an input; choose another name for the result")
    if _is_stored(out.resolve().parent):
        raise InputError(f"{out.parent} is a stored model or space; write the result elsewhere")
    with atomic(out.resolve()) as partial, partial.open("wb") as file:
        yield file


def delimiter_for(out: Path | None) -> str:
    """Choose commas or tabs by a file's name, and refuse a name that promises another format."""
    suffix = out.suffix.lower() if out else ""
    if suffix in _OTHER_FORMATS:
        raise InputError(f"{out} cannot be written as {suffix}; end its name in .csv or .tsv")
    return "," if suffix == ".csv" else "\t"


def cells_of(source: Data, record: Record) -> list[object]:
    """Put each cell of an input row on one line, for `cut` and `wc`, and keep offsets right."""
    if not source.roles.offsets:
        return [" ".join(cell.split()) for cell in record.cells]
    cells: list[object] = [re.sub(r"\s", " ", cell) for cell in record.cells]
    if is_formula(record.cells[source.roles.texts[0]]):  # it gets an apostrophe
        for at in source.roles.offsets:
            cells[at] = int(parse_score(record.cells[at])) + 1
    return cells


def earlier(name: str, columns: Sequence[str]) -> str:
    """Rename an input's column, whose name a new column takes, to one that is free."""
    return earlier(f"earlier_{name}", columns) if name in columns else name


def write_rows(file: IO[bytes], rows: Iterable[Iterable[object]], delimiter: str = "\t") -> None:
    """Write rows in which a spreadsheet finds no formula, and a terminal no command."""
    text = rows_as_tsv(rows, delimiter)
    if file.isatty():
        text = printable_lines(text)
    with hidden():
        file.write(text.encode())
        file.flush()


def _is_stored(folder: Path) -> bool:
    header = folder / HEADER
    return header.is_file() and header.read_bytes().startswith(b'{"format": "treekernels ')
