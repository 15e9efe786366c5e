"""Telling a data file's format from its name or its first lines."""

import logging
import re

from treekernels.data.delimited import sniff
from treekernels.data.headers import Header
from treekernels.data.line_formats import FASTTEXT_LABEL, sts_fields
from treekernels.data.lines import Lines
from treekernels.data.table import Layout
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath
from treekernels.utils.text import is_number

log = logging.getLogger(__name__)

_ENDINGS = {
    **{name: name for name in ("csv", "tsv", "xlsx", "jsonl", "parquet", "conllu", "penn", "klp")},
    **dict.fromkeys(["json", "ndjson"], "jsonl"),
    **dict.fromkeys(["mrg", "ptb", "tree", "trees"], "penn"),
    "conllup": "conllu",
    "label": "uiuc",
}
_FIRST_LINES = {
    r"\s*__label__": "fasttext",
    r'\s*(\[\s*)?\{\s*("|$)|\s*\[\s*$': "jsonl",
    r'\s*\d+\t"(?=[^\t]*</?e[12]>)[^\t]*"\s*$': "semeval",
    r".*\|BT(:[^|]*)?\|": "klp",
    r"1(-\d+)?(\t[^\t]*){9}$": "conllu",
    r"\s*\([^\s()]*\s*(\(|$)": "penn",
}
_UIUC = re.compile(r"(ABBR|DESC|ENTY|HUM|LOC|NUM):[a-z]+ ")
_ONE_COLUMN = {"text", "texts", "sentence", "sentences", "tree"}

# What would pass for plain text or a table: its name, its endings, and how such a file starts.
_FOREIGN = [
    ("XML or HTML", "xml html htm xhtml sgml tmx", r"<[?!]\w|<!--|<(?!e[12]>)[A-Za-z].*>[ \t]*$"),
    ("YAML", "yaml yml", r"%YAML|(---\n)?-? ?\w+:.*\n +(- |\w+:)"),
    ("RTF, PDF or LaTeX", "rtf pdf tex", r"\{\\rtf|%PDF-|\\documentclass"),
    ("ARFF", "arff", r"(%.*\n)*(?i:@relation)\s"),
    ("SQL", "sql", r"(--.*\n)*(CREATE TABLE|INSERT INTO|BEGIN TRANSACTION)\b"),
    ("subtitles", "srt vtt", r"WEBVTT|\d+\n[\d:,.]+ --> "),
    ("a list or Python's dictionaries", "", r"""\[[ \t]*["'\[].*\],?$|\[?\{'.*':"""),
    ("a Markdown table", "", r"(.*\n)*?.*\|.*\n\|? *:?-{3,}:? *\|"),
    ("LIBSVM's vectors", "libsvm svmlight", r"[-+\d.,]+( qid:\d+)?( \d+:[-+\d.eE]+)+ *(#.*)?$"),
    ("Vowpal Wabbit's examples", "vw", r"([-+\d.]+( \S+)? \|.*\n){2}"),
    ("a word on each line", "iob bio", r"-DOCSTART-|(\S+[ \t](\S+[ \t])*(O|[BI]-\w+)\n){3}"),
]


def _ending(path: StrPath) -> str:
    return re.sub(r"\.(gz|bz2|xz|zst|zip)$", "", str(path).lower()).rpartition(".")[2]


def format_by_ending(path: StrPath) -> str | None:
    return _ENDINGS.get(_ending(path))


def recognise(source: str, lines: Lines, layout: Layout) -> str:
    """Name the format. An STS file may be called .csv, and a table anything."""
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
    delimiter, header = sniff(lines, layout)
    is_table = header.roles and (ending or _is_header(header, delimiter, lines, layout))
    _refuse_foreign(source, head, only_markdown=bool(is_table))
    if is_table:
        if header.width == 1 and not ending:
            log.info("%s: its first line is the header; --no-header makes it a text", source)
        return ending or "tsv"
    if not ending and any(map(FASTTEXT_LABEL.search, head)):
        return "fasttext"
    if not ending and 2 * sum(bool(_UIUC.match(line)) for line in head) > len(head):
        return "uiuc"
    if _is_sts(head):
        return "sts"
    if ending or all("\t" in line for line in head):
        return ending or "tsv"
    log.info("%s has no header, so each line is a text", source)
    return "text"


def _is_header(header: Header, delimiter: str, lines: Lines, layout: Layout) -> bool:
    """In a file that may be prose, where "Message?" and "Hi, question" are texts."""
    if header.width == 1:
        names = {name.casefold() for name in layout.columns.values()} or _ONE_COLUMN
        return not header.above and header.names[0] in names
    if delimiter == "\t":
        return header.fits or header.roles > 1
    if f"{delimiter} " in lines.head[header.record.line]:
        return header.roles > 1 and header.fits and not header.above
    return header.fits and not header.above or header.roles > 1


def _is_sts(head: list[str]) -> bool:
    """Whole numbers would not do: they may be the ids of a table that lacks its header."""
    scores = [fields[0].strip() for fields in map(sts_fields, head) if len(fields) == 3]
    unscored = "" in scores[1:] and all(map(is_number, filter(None, scores)))
    return unscored or any(re.fullmatch(r"\d+[.,]\d+", score) for score in scores)


def _refuse_foreign(source: str, head: list[str], only_markdown: bool) -> None:
    start = "".join(f"{line if len(line) < 400 else line[:200] + line[-200:]}\n" for line in head)
    for name, endings, pattern in _FOREIGN:
        if only_markdown and "Markdown" not in name:
            continue
        if _ending(source) in endings.split() or re.match(pattern, start.lstrip(), re.MULTILINE):
            raise InputError(
                f"{source} looks like {name}, which is not read; save its rows as CSV or JSON "
                "Lines, or if each line is a text, give --format text"
            )
