"""Where a command's result goes, and the guard that checks that place before any work."""

import os
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from io import RawIOBase
from pathlib import Path
from typing import IO, Any, cast

import click

from treekernels.data.columns import is_gold_name
from treekernels.data.formats import STANDARD_INPUT, opened
from treekernels.data.table import Layout, Table
from treekernels.data.writing import TABLE_ENDINGS, TableWriter
from treekernels.models.config import read_config
from treekernels.utils.errors import InputError, without_notices
from treekernels.utils.files import atomic, check_writable
from treekernels.utils.progress import hidden
from treekernels.utils.store import HEADER
from treekernels.utils.text import printable_lines

_COMPRESSIONS = "gz", "bz2", "xz", "zst"
_PACKED = "xlsx", "parquet"
# The endings that promise a format. Any other name gets the command's usual one.
_OTHER_ENDINGS = (
    "xls xlsb xlsm ods numbers arrow feather orc avro pq pkl pickle h5 hdf5 mat npy npz db sqlite "
    "sql arff dta sav rds xml yaml yml html htm md tex doc docx rtf pdf zip tar tgz 7z png jpg "
    "jpeg svg klp conll conllu"
)
_FORMAT_ENDINGS = {*TABLE_ENDINGS, *_OTHER_ENDINGS.split()}


def guard(out: Path) -> None:
    """Refuse to write over any input of the running command, or into a stored model or space."""
    target = Path(os.path.realpath(out))
    for name, path in _inputs(out) if target.exists() else ():
        if os.path.exists(path) and any(map(path.samefile, (target, *target.parents))):  # noqa: PTH110
            where = "is" if path.samefile(target) else "is part of"
            raise InputError(f"{out} {where} an input ({name}); choose another name for the result")
    if stored := next(filter(_is_stored, target.parents), None):
        raise InputError(f"{stored} is a stored model or space; write the result elsewhere")


def _inputs(out: Path) -> Iterator[tuple[str, Path]]:
    """List each file and folder that the command line or a config names, with its option."""
    context = click.get_current_context()
    for option in context.command.params:
        given = context.params.get(option.name or "")
        name = option.opts[0] if isinstance(option, click.Option) else option.human_readable_name
        is_path = option.metavar in ("FILE", "FILE...", "DIR") or option.name == "encoder"
        for value in given if isinstance(given, tuple) else [given]:
            if value and value is not out and (is_path or isinstance(value, Path)):
                path = "/dev/stdin" if str(value) == STANDARD_INPUT else value
                yield name, Path(os.path.expanduser(path))  # noqa: PTH111, as Path's may raise
                if option.name == "configfile":
                    yield from ((f"named in {value}", x) for x in _files_in(read_config(value)))
    if "space" in context.params and (space := os.environ.get("TREEKERNELS_SPACE")):
        yield "$TREEKERNELS_SPACE", Path(space)


def _files_in(config: Any) -> Iterator[Path]:
    waiting, seen = [config], set()
    while waiting:
        if isinstance(value := waiting.pop(), str):
            path = os.path.expanduser(value)  # noqa: PTH111
            yield from map(Path, filter(os.path.isfile, {path, path.rpartition(":")[0]}))
        elif isinstance(value, dict | list) and id(value) not in seen:  # YAML may hold a cycle
            seen.add(id(value))
            waiting += value.values() if isinstance(value, dict) else value


def _is_stored(folder: Path) -> bool:
    with suppress(OSError), (folder / HEADER).open("rb") as header:
        return header.read(24) == b'{"format": "treekernels '
    return False


def ending_of(out: Path | None) -> str:
    """The ending that names a file's format, as `csv` does in `a.csv` and in `a.CSV.gz`."""
    endings = out.name.lower().split(".")[1:] if out else []
    endings = endings[:-1] if _compression(out) else endings
    return endings[-1] if endings else ""


def _compression(out: Path | None) -> str | None:
    return next((x for x in _COMPRESSIONS if out and out.suffix.lower() == f".{x}"), None)


@contextmanager
def result_file(out: Path | None, endings: Collection[str]) -> Iterator[IO[bytes]]:
    """Open standard output, or a file that appears whole or not at all. Do so before the work.

    `endings` name the formats that the command will write.
    """
    if out is None or str(out) == STANDARD_INPUT:
        yield cast(IO[bytes], _StandardOutput())
        return
    if out.exists() and not out.is_file():
        raise InputError(f"{out} is not a file, so it cannot be replaced by one")
    guard(out)
    ending, compression = ending_of(out), _compression(out)
    if ending in _FORMAT_ENDINGS - {*endings} or compression and ending in _PACKED:
        wanted = ", ".join(f".{each}" for each in endings)
        raise InputError(f"{out} cannot be written in that format; end its name in {wanted}")
    check_writable(target := Path(os.path.realpath(out)))
    with atomic(target) as partial, partial.open("wb") as file:
        from xopen import xopen

        packing: Any = compression and xopen(file, "wb", format=compression, threads=0)
        with packing or nullcontext(file) as packed:
            yield packed


class _StandardOutput(RawIOBase):
    """Keeps the progress line out of the result, and control characters out of a terminal."""

    def write(self, data: Any) -> int:
        safe = data
        if (stream := sys.stdout.buffer).isatty():
            safe = printable_lines(bytes(data).decode(errors="replace")).encode()
        with hidden():
            stream.write(safe)
            stream.flush()
        return len(data)


@contextmanager
def result_table(
    out: Path | None, holds_labels: Callable[[Table], bool] | None = None, strict: bool = False
) -> Iterator[TableWriter]:
    """Open a table to write. The other arguments are for `guard_labels`."""
    with result_file(out, TABLE_ENDINGS) as file:
        writer = TableWriter(file, str(out), ending_of(out))
        if holds_labels:
            guard_labels(out, holds_labels, strict)
        yield writer


def guard_labels(
    out: Path | None, holds_labels: Callable[[Table], bool], strict: bool = False
) -> None:
    """Refuse to replace a table that `holds_labels` or, if `strict`, a file that cannot be read."""
    if not (out and out.exists() and out.stat().st_size):
        return
    try:
        with without_notices(), opened(out, Layout()) as tables:
            is_precious = holds_labels(tables(Layout()))
    except InputError:
        is_precious = strict
    if is_precious:
        raise InputError(
            f"{out} may hold labels of yours, which would be lost; choose another name for the "
            "result, or delete that file first"
        )


def has_labels(table: Table, result: str = "", gold: str = "", given: Table | None = None) -> bool:
    """Whether a table has a filled column with a usual name for labels, or the name `gold`.

    An earlier run copied the columns before one called `result` from its input. They count only
    in a row that is the `given` input's, with more filled in.
    """
    start = table.columns.index(result) + 1 if result and result in table.columns else 0
    names = enumerate(table.columns)
    places = [at for at, name in names if is_gold_name(name) or gold and name == gold]
    inputs = (row.cells[: len(given.own_columns)] for row in given.records) if given else iter([])
    for row in table.records if places else ():
        own, copied = {*next(inputs, ())} - {""}, {*row.cells[: max(start - 1, 0)]}
        filled = (at for at in places if row.cells[at].strip())
        if any(at >= start or own and own <= copied - {row.cells[at]} for at in filled):
            return True
    return False


def earlier(name: str, columns: Sequence[str]) -> str:
    """Rename an input's column, whose name a new column takes, to one that is free."""
    return earlier(f"earlier_{name}", columns) if name in columns else name


def check_is_no_file(text: str, way_out: str) -> None:
    """Refuse a text on the command line that is a file's name, since the file was surely meant."""
    if os.path.isfile(text):  # noqa: PTH113, as Path fails on long texts
        raise InputError(
            f"{text!r} is a file, but a text is expected; {way_out}. To mean that name as a text, "
            "add a space after it"
        )
