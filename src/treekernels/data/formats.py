"""Opening a data file, recognising its format, and choosing the reader for it."""

import logging
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO

from treekernels.data import fixed_formats, keyed, sheets, workbooks
from treekernels.data.columns import Header
from treekernels.data.table import (
    MAX_SIZE,
    Layout,
    Lines,
    Table,
    check_limit,
    names_in,
    scratch_file,
)
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.streams import reading
from treekernels.utils.text import is_number

log = logging.getLogger(__name__)

STANDARD_INPUT = "-"

_BINARY = {"xlsx": workbooks.read_workbook, "parquet": keyed.read_parquet}
_READERS: dict[str, Callable[[str, Lines, Layout], Table]] = {
    "csv": sheets.read_delimited,
    "tsv": sheets.read_delimited,
    "jsonl": keyed.read_jsonl,
    "uiuc": fixed_formats.read_uiuc,
    "fasttext": fixed_formats.read_fasttext,
    "label-first": fixed_formats.read_label_first,
    "semeval": fixed_formats.read_semeval,
    "sts": fixed_formats.read_sts,
    "text": fixed_formats.read_text,
    "phrases": fixed_formats.read_phrases,
    "conllu": fixed_formats.read_conllu_table,
    "conllu-documents": partial(fixed_formats.read_conllu_table, documents=True),
    "penn": fixed_formats.read_penn,
    "klp": fixed_formats.read_klp,
}
FORMATS = (*_BINARY, *_READERS)
TABLES = ("csv", "tsv", "jsonl", *_BINARY)  # the formats whose columns have names

# The options that only some formats have a use for.
_FORMATS_WITH = {
    "sheet": {"xlsx", "phrases"},
    "tree": {"klp"},
    "header": {"csv", "tsv", "xlsx"},
    "no_header": set(FORMATS) - {"jsonl", "parquet"},
    "pad_short_rows": {"csv", "tsv"},
    "encoding": set(_READERS),
}

_ENDINGS = {
    **{name: name for name in ("csv", "tsv", "xlsx", "jsonl", "parquet", "conllu", "penn", "klp")},
    **dict.fromkeys(["json", "ndjson"], "jsonl"),
    **dict.fromkeys(["mrg", "ptb", "tree", "trees"], "penn"),
    **dict.fromkeys(["conllup", "conll", "conllx", "conll09"], "conllu"),
    "label": "uiuc",
}
_FIRST_LINES = {
    r"\s*__label__": "fasttext",
    r'\s*(\[\s*)?\{\s*("|$)|\s*\[\s*$': "jsonl",
    r'\s*\d+\t"(?=[^\t]*</?e[12]>)[^\t]*"\s*$': "semeval",
    r".*\|BT(:[^|]*)?\|": "klp",
    r"1(-\d+)?(\t[^\t]*){9}$": "conllu",
    r"1(\t[^\t ]+){4}\t(\d+\t[A-Za-z]\S*|_\t_)\s*$": "conllu",  # CoreNLP's
    r"1(\t[^\t ]+){7}(\t\d+|\t_){2}(\t[A-Za-z_]\S*){4,}\s*$": "conllu",  # CoNLL-2009
    r"\s*\([^\s()]*\s*(\(|$)": "penn",
}
_UIUC = re.compile(r"(ABBR|DESC|ENTY|HUM|LOC|NUM):[a-z]+ ")
_ONE_COLUMN = {"text", "texts", "sentence", "sentences", "tree"}

# Formats that are not read, and whose lines would pass for texts.
_OTHER_ENDINGS = (
    "xml html htm xhtml sgml tmx yaml yml rtf pdf tex arff sql srt vtt libsvm svmlight vw iob bio"
)


@contextmanager
def opened(path: StrPath, layout: Layout) -> Iterator[Callable[[Layout], Table]]:
    """Open a data file, and yield a function that reads its table with a given layout.

    The file is read only once, so it may be a pipe. The function's layout may differ from `layout`
    in its columns. The table's records can be read until the block ends.
    """
    if layout.labels:
        _check_options(str(path), "text", layout)
        yield lambda _: fixed_formats.with_labels(
            _read_plain(path, layout), _read_plain(layout.labels or "", layout)
        )
        return
    source = "standard input" if str(path) == STANDARD_INPUT else str(path)
    with ExitStack() as stack:
        file = _seekable(source, path, stack)
        if (name := _binary_format(file) or layout.format or format_by_ending(path)) in _BINARY:
            if layout.format not in (None, name) and not layout.beside:
                raise InputError(f"{source} is {name}, not {layout.format}; leave out --format")
            _check_options(source, name, layout)
            yield partial(_BINARY[name], source, file)
        else:
            lines = Lines(source, file, layout.encoding, stack.enter_context(scratch_file()))
            yield partial(_text_table, source, lines)


def shared_by(paths: Sequence[StrPath | None], layout: Layout) -> Layout:
    """Let a layout serve several files, so that an option need have a use in only one of them."""
    formats = tuple(layout.format or format_by_ending(path) or "" for path in paths if path)
    return replace(layout, beside=formats) if len(formats) > 1 else layout


def _check_options(source: str, name: str, layout: Layout) -> None:
    """Refuse an option that would have no effect on a file of this format."""
    given = vars(layout) | {"no_header": layout.header is False}
    for option, formats in _FORMATS_WITH.items():
        if given[option] and formats.isdisjoint([name, *layout.beside]):
            raise InputError(
                f"{source}: --{option.replace('_', '-')} has no effect on the format {name}; "
                "leave it out"
            )


def _seekable(source: str, path: StrPath, stack: ExitStack) -> IO[bytes]:
    """Open the file, or a temporary copy if it is a pipe."""
    file: IO[bytes] = sys.stdin.buffer if str(path) == STANDARD_INPUT else _open(path, stack)
    if str(path) != STANDARD_INPUT and Path(path).is_file():
        return file
    copy = stack.enter_context(scratch_file())
    while block := file.read(1 << 16):
        copy.write(block)
        check_limit(source, copy.tell(), MAX_SIZE, "bytes")
    return copy


def _open(path: StrPath, stack: ExitStack) -> IO[bytes]:
    with reading(path):
        return stack.enter_context(Path(path).open("rb"))


def _binary_format(file: IO[bytes]) -> str | None:
    file.seek(0)
    start = file.read(5)
    name = "parquet" if start == b"PAR1\x15" else "xlsx" if workbooks.is_workbook(file) else None
    file.seek(0)
    return name


def _text_table(source: str, lines: Lines, layout: Layout) -> Table:
    if not lines.head:
        raise InputError(f"{source}: no rows")
    name = layout.format or recognise(source, lines, layout)
    _check_options(source, name, layout)
    return _READERS[name](source, lines, replace(layout, format=name))


def _read_plain(path: StrPath, layout: Layout) -> Table:
    """Read a file with a text or a label on each line."""
    if format_by_ending(path) in TABLES:
        raise InputError(
            f"{path} is a table, but texts and labels in two files must be plain lines without a "
            "header; put both in one table"
        )
    with opened(path, plain := Layout("text", layout.encoding)) as tables:
        return tables(plain).held()


def _ending(path: StrPath) -> str:
    return re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", str(path).lower()).rpartition(".")[2]


def format_by_ending(path: StrPath) -> str | None:
    return _ENDINGS.get(_ending(path))


def recognise(source: str, lines: Lines, layout: Layout) -> str:
    """Tell the format from the file's name and first lines. STS files are often called .csv."""
    if (ending := format_by_ending(source)) not in (None, "csv", "tsv"):
        return ending
    if layout.header or layout.header is False and (ending or layout.columns):
        return ending or "tsv"
    head = list(lines.head.values())
    if head[0].replace(" ", "").startswith("#global.columns="):
        return "conllu"
    if head[0].lower().split()[:2] == ["participant", "type"]:
        raise InputError(f"{source}: for Mitchell and Lapata's ratings, give --format phrases")
    first = next((line for line in head if not line.startswith(("#", "*x*"))), "")
    for pattern, name in _FIRST_LINES.items():
        if not ending and re.match(pattern, first):
            return name
    delimiter, header = sheets.sniff(lines, layout)
    if header.roles and (ending or _is_header(header, delimiter, lines, layout)):
        if header.width == 1 and not ending:
            log.info("%s: its first line is the header; --no-header makes it a text", source)
        return ending or "tsv"
    if _ending(source) in _OTHER_ENDINGS.split():
        raise InputError(
            f"{source}: .{_ending(source)} files are not read; save its rows as CSV or JSON "
            "Lines, or if each line is a text, give --format text"
        )
    if not ending and any(map(fixed_formats.FASTTEXT_LABEL.search, head)):
        return "fasttext"
    if not ending and 2 * sum(bool(_UIUC.match(line)) for line in head) > len(head):
        return "uiuc"
    if _is_sts(head):
        return "sts"
    if ending or all("\t" in line for line in head):
        return ending or "tsv"
    log.info("%s has no header, so each line is a text, starting with %r", source, head[0][:40])
    return "text"


def _is_header(header: Header, delimiter: str, lines: Lines, layout: Layout) -> bool:
    """Whether a file that may be prose has a header. "Message?" and "Hi, question" are texts."""
    if header.width == 1:
        names = {
            x.casefold() for own in layout.columns.values() for x in names_in(own)
        } or _ONE_COLUMN
        return not header.above and header.names[0] in names
    if delimiter == "\t":
        return header.fits or header.roles > 1
    if f"{delimiter} " in lines.head[header.record.line]:
        return header.roles > 1 and header.fits and not header.above
    return header.fits and not header.above or header.roles > 1


def _is_sts(head: list[str]) -> bool:
    """Whether the lines are scored pairs. A whole number proves nothing: it may be a row's id."""
    scores = [
        fields[0].strip() for fields in map(fixed_formats.sts_fields, head) if len(fields) == 3
    ]
    unscored = "" in scores[1:] and all(map(is_number, filter(None, scores)))
    return unscored or any(re.fullmatch(r"\d+[.,]\d+", score) for score in scores)
