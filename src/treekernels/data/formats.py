"""Reading a data file of any format as a table."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from treekernels.data import delimited, keyed, limits, line_formats, tree_formats
from treekernels.data.lines import Lines, scratch_file
from treekernels.data.parquet import read_parquet
from treekernels.data.recognition import format_by_ending, recognise
from treekernels.data.table import Layout, Table
from treekernels.data.workbook import is_workbook, read_workbook
from treekernels.utils.compression import reading
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

STANDARD_INPUT = "-"

_BINARY = {"xlsx": read_workbook, "parquet": read_parquet}
_READERS: dict[str, Callable[[str, Lines, Layout], Table]] = {
    "csv": delimited.read_delimited,
    "tsv": delimited.read_delimited,
    "jsonl": keyed.read_jsonl,
    "uiuc": line_formats.read_uiuc,
    "fasttext": line_formats.read_fasttext,
    "label-first": line_formats.read_label_first,
    "semeval": line_formats.read_semeval,
    "sts": line_formats.read_sts,
    "text": line_formats.read_text,
    "phrases": line_formats.read_phrases,
    "conllu": tree_formats.read_conllu_table,
    "penn": tree_formats.read_penn,
    "klp": tree_formats.read_klp,
}
FORMATS = (*_BINARY, *_READERS)


@contextmanager
def opened(path: StrPath, layout: Layout) -> Iterator[Callable[[Layout], Table]]:
    """Yield what makes the file's table, for `layout` or for the same with other columns.

    The file is taken in once, so it may be a pipe. Its records can be read until the block ends.
    """
    if layout.labels:
        yield lambda _: line_formats.with_labels(
            _read_plain(path, layout), _read_plain(layout.labels or "", layout)
        )
        return
    source = "standard input" if str(path) == STANDARD_INPUT else str(path)
    with ExitStack() as stack:
        file = _seekable(source, path, stack)
        if (name := _binary_format(file) or layout.format or format_by_ending(path)) in _BINARY:
            yield partial(_BINARY[name], source, file)
        else:
            lines = Lines(source, file, layout.encoding, stack.enter_context(scratch_file()))
            yield partial(_text_table, source, lines)


def _seekable(source: str, path: StrPath, stack: ExitStack) -> IO[bytes]:
    file: IO[bytes] = sys.stdin.buffer if str(path) == STANDARD_INPUT else _open(path, stack)
    if str(path) != STANDARD_INPUT and Path(path).is_file():
        return file
    copy = stack.enter_context(scratch_file())
    while block := file.read(1 << 16):
        copy.write(block)
        limits.check(source, copy.tell(), limits.MAX_SIZE, "bytes")
    return copy


def _open(path: StrPath, stack: ExitStack) -> IO[bytes]:
    with reading(path):
        return stack.enter_context(Path(path).open("rb"))


def _binary_format(file: IO[bytes]) -> str | None:
    file.seek(0)
    start = file.read(5)
    name = "parquet" if start == b"PAR1\x15" else "xlsx" if is_workbook(file) else None
    file.seek(0)
    return name


def _text_table(source: str, lines: Lines, layout: Layout) -> Table:
    if not lines.head:
        raise InputError(f"{source}: no rows")
    name = layout.format or recognise(source, lines, layout)
    if layout.header and name not in ("csv", "tsv"):
        raise InputError(f"{source}: --header is for tables, and {name} has none; leave it out")
    return _READERS[name](source, lines, replace(layout, format=name))


def _read_plain(path: StrPath, layout: Layout) -> Table:
    if format_by_ending(path) in ("csv", "tsv", "jsonl", *_BINARY):
        raise InputError(
            f"{path} is a table, but texts and labels in two files must be plain lines without a "
            "header; put both in one table"
        )
    with opened(path, plain := Layout("text", layout.encoding)) as tables:
        return tables(plain).held()
