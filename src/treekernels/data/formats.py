"""Recognising a data file's format, and reading it as a table."""

import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from treekernels.data import delimited, line_formats, tree_formats
from treekernels.data.table import SEARCHED, Layout, Table
from treekernels.data.workbook import is_workbook, read_workbook
from treekernels.utils.compression import reading
from treekernels.utils.decoding import read_lines
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

log = logging.getLogger(__name__)

_READERS: dict[str, Callable[[str, Sequence[str], Layout], Table]] = {
    "csv": delimited.read_delimited,
    "tsv": delimited.read_delimited,
    "jsonl": line_formats.read_jsonl,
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
FORMATS = ("xlsx", *_READERS)

_ENDINGS = {name: name for name in ("csv", "tsv", "xlsx", "jsonl", "conllu", "penn", "klp")} | {
    **dict.fromkeys(["json", "ndjson"], "jsonl"),
    **dict.fromkeys(["mrg", "ptb", "tree", "trees"], "penn"),
    "label": "uiuc",
    "conllup": "conllu",
}
_FIRST_LINES = {
    r"\s*__label__": "fasttext",
    r'\s*(\[\s*)?\{\s*"|\s*\[\s*(\{\s*)?$': "jsonl",
    r'\s*\d+\t"[^\t]*</?e[12]>[^\t]*"\s*$': "semeval",
    r".*\|BT(:[^|]*)?\|": "klp",
    r"1(-\d+)?(\t[^\t]*){9}$": "conllu",
    r"\s*\([^\s()]*\s*(\(|$)": "penn",
}


def read_table(path: StrPath, layout: Layout) -> Table:
    if layout.labels:
        return line_formats.with_labels(*(_read_plain(f, layout) for f in (path, layout.labels)))
    source, ending = str(path), _format_by_ending(path)
    if (layout.format or ending) == "xlsx" or (Path(path).is_file() and is_workbook(path)):
        with reading(path):
            table = read_workbook(source, Path(path).read_bytes(), layout)
    else:
        lines = read_lines(path, layout.encoding)
        if not any(map(str.strip, lines)):
            raise InputError(f"{path}: no rows")
        name = layout.format or _recognise(source, lines, ending, layout)
        table = _READERS[name](source, lines, replace(layout, format=name))
    if not table.records:
        raise InputError(f"{table.source}: no rows")
    return table


def _format_by_ending(path: StrPath) -> str | None:
    uncompressed = re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", str(path).lower())
    return _ENDINGS.get(uncompressed.rpartition(".")[2])


def _read_plain(path: StrPath, layout: Layout) -> Table:
    if _format_by_ending(path) in ("csv", "tsv", "xlsx", "jsonl"):
        raise InputError(
            f"{path} is a table, but texts and labels in two files must be plain lines without a "
            "header; put both in one table"
        )
    return read_table(path, Layout("text", layout.encoding))


def _recognise(source: str, lines: Sequence[str], ending: str | None, layout: Layout) -> str:
    """Name the format from the extension or the first lines. An STS file may be called .csv."""
    if ending not in (None, "csv", "tsv"):
        return ending
    head = list(islice(filter(str.strip, lines), SEARCHED))
    if not ending and head[0].replace(" ", "").startswith("#global.columns="):
        return "conllu"
    first = next((line for line in head if not line.startswith(("#", "*x*"))), "")
    for pattern, name in _FIRST_LINES.items():
        if not ending and re.match(pattern, first):
            return name
    header = delimited.sniff(lines, layout.columns)[1]
    tabular = header.fits and (header.width > 1 or header.record.cells[0] in head[0])
    if header.roles > 1 or (header.roles and (ending or tabular)):
        return ending or "tsv"
    if not ending and sum(bool(re.match(r"[A-Z]+:[a-z]+ ", line)) for line in head) > len(head) / 2:
        return "uiuc"
    # Whole numbers would not do: they may be the ids of a table that lacks its header.
    scores = [fields[0] for fields in map(line_formats.sts_fields, head) if len(fields) == 3]
    if any(re.fullmatch(r"\s*\d+[.,]\d+\s*", score) for score in scores):
        return "sts"
    if ending or all("\t" in line for line in head):
        return ending or "tsv"
    log.info("%s has no header, so each line is a text", source)
    return "text"
