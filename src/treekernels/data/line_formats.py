"""Reading the formats that have fixed columns, and a row or a rating on each line."""

import logging
import re
from collections.abc import Callable, Iterator
from statistics import fmean

from treekernels.data import limits
from treekernels.data.columns import NO_HEADER, Header, under_header
from treekernels.data.keyed import as_cell, keyed_table
from treekernels.data.table import Given, Layout, Lines, Notices, Record, Streamed, Table
from treekernels.trees.sentence import ROOT, Word
from treekernels.utils.errors import InputError, located
from treekernels.utils.streams import numbered
from treekernels.utils.text import parse_score

log = logging.getLogger(__name__)

_QUESTION = re.compile(r"\s*(([^\s:]+):\S+)(\s.*)?", re.DOTALL)
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)")
_SEMEVAL_TEXT = re.compile(r'\s*(\d+)\t"(.*)"\s*')
_BENCHMARK_FIELDS = 4  # genre, file, year and id come before the score in the STS Benchmark

# A line of rated phrases has the modifier and then the head: their tags, and the relation.
_PHRASE_TYPES = {
    "adjectivenouns": ("JJ", "NN", "amod"),
    "compoundnouns": ("NN", "NN", "compound"),
    "verbobjects": ("NN", "VB", "dobj"),
}


def _each_line(
    source: str, lines: Lines, columns: list[str], read: Callable[[str], list[str]]
) -> Table:
    """Read each line that is not blank, and name its place in any error."""

    def records() -> Iterator[Record]:
        for number, line in numbered(lines):
            with located(source, number):
                cells = read(line)
            yield Record(number, cells)

    return Table(source, columns, Streamed(records))


def read_text(source: str, lines: Lines, layout: Layout) -> Table:
    def records() -> Iterator[Record]:
        return (Record(number, [line]) for number, line in enumerate(lines, 1))

    return under_header(source, "line", Header(0, 1, Record(0, ["text"])), records, layout)


def with_labels(texts: Table, labels: Table) -> Table:
    """Join a file of texts to an equally long file of labels, line by line."""
    own, beside = list(texts.records), list(labels.records)
    if len(own) != len(beside):
        raise InputError(
            f"{texts.source} has {len(own):,} lines, but its labels in {labels.source} "
            f"have {len(beside):,}"
        )
    both = zip(own, beside, strict=True)
    records = [Record(text.line, [*text.cells, *label.cells]) for text, label in both]
    return Table(texts.source, ["text", "label"], records)


def read_label_first(source: str, lines: Lines, _: Layout) -> Table:
    """Read lines of `LABEL text`. A label may have spaces if a tab ends it on every line."""
    tabbed = all("\t" in line for _, line in numbered(lines))

    def example(line: str) -> list[str]:
        label, text, *_ = *line.split("\t" if tabbed else None, maxsplit=1), ""
        return [label if tabbed else _one_word(label), text]

    return _each_line(source, lines, ["label", "text"], example)


def _one_word(label: str) -> str:
    if re.search("[,;]", label):
        raise InputError(
            f"{label[:60]!r} is no label; if this is CSV, give --format csv; {NO_HEADER}"
        )
    return label


def read_fasttext(source: str, lines: Lines, _: Layout) -> Table:
    """Read lines of `__label__LABEL text`, with any number of labels."""

    def example(line: str) -> list[str]:
        if line.count("__label__") > limits.MAX_COLUMNS:
            raise InputError(f"more than {limits.MAX_COLUMNS:,} labels; put each row on a line")
        labels = list(map(_one_word, FASTTEXT_LABEL.findall(line)))
        label = as_cell(labels) if len(labels) > 1 else "".join(labels)
        return [label, FASTTEXT_LABEL.sub("", line).strip()]

    return _each_line(source, lines, ["label", "text"], example)


def read_uiuc(source: str, lines: Lines, _: Layout) -> Table:
    """Read lines of `CLASS:subclass question`."""

    def question(line: str) -> list[str]:
        if not (match := _QUESTION.fullmatch(line)):
            raise InputError(f"expected 'CLASS:subclass question', got {line[:60]!r}")
        return [match[2], match[1], (match[3] or "").strip()]

    return _each_line(source, lines, ["label", "fine", "text"], question)


def read_semeval(source: str, lines: Lines, _: Layout) -> Table:
    """Read SemEval-2010 task 8: a numbered text in quotes, then any relation and comment."""

    def rows() -> Iterator[tuple[int, dict[str, str]]]:
        first, row = 0, dict[str, str]()
        for number, line in numbered(lines):
            if text := _SEMEVAL_TEXT.fullmatch(line):
                if row:
                    yield first, row
                first, row = number, {"id": text[1], "text": text[2]}
            elif row and line.startswith("Comment") and "comment" not in row:
                row["comment"] = line.partition(":")[2].strip()
            elif len(row) == 2 and "\t" not in line.strip():
                row["label"] = line.strip()
            else:
                raise InputError(
                    f"{source}, line {number}: expected a number, a tab and a text in quotes, got "
                    f"{line[:60]!r}"
                )
        yield first, row

    return keyed_table(source, rows, "line")


def sts_fields(line: str, most: int = 3) -> list[str]:
    """Split an STS line into its score, two texts and any notes. There is no quoting."""
    fields = line.split("\t", _BENCHMARK_FIELDS + 4)
    genre = fields[0].strip() and not re.search(r"\d", fields[0])
    benchmark = len(fields) >= _BENCHMARK_FIELDS + 3 and genre
    return fields[_BENCHMARK_FIELDS if benchmark else 0 :][:most]


def read_sts(source: str, lines: Lines, _: Layout) -> Table:
    """Read scored pairs in the format of SemEval's STS tasks or of the STS Benchmark."""

    def records() -> Iterator[Record]:
        notices = Notices(source)
        for number, line in numbered(lines):
            if len(fields := sts_fields(line, 4)) < 3:
                raise InputError(
                    f"{source}, line {number}: expected a score and two texts, separated by tabs, "
                    f"got {line[:60]!r}"
                )
            if any(fields[3:]):
                notices.add(number, "what follows the second text is taken as notes")
            if any(cell[:1] == cell[-1:] == '"' and '""' in cell[1:-1] for cell in fields[:3]):
                notices.add(number, "quotes are kept; this format has no quoting")
            yield Record(number, fields[:3])
        notices.give()

    return Table(source, ["score", "text_a", "text_b"], Streamed(records))


def read_phrases(source: str, lines: Lines, layout: Layout) -> Table:
    """Read Mitchell and Lapata's (2010) ratings of pairs of two-word phrases.

    Each pair is a row, at its first line, with its mean rating. `sheet` names one type.
    """
    types = ", ".join(_PHRASE_TYPES)
    if layout.sheet not in (None, *_PHRASE_TYPES):
        raise InputError(f"{source}: its types are {types}, not {layout.sheet!r}")
    ratings: dict[tuple[str, ...], tuple[int, list[float]]] = {}
    for number, line in numbered(lines):
        fields = line.lower().split()
        with located(source, number):
            if len(fields) == 8 and fields[1] in _PHRASE_TYPES:
                pair = fields[1], *fields[3:7]
                ratings.setdefault(pair, (number, []))[1].append(parse_score(fields[7]))
            elif ratings or fields[:2] != ["participant", "type"]:
                raise InputError(
                    f"expected a participant, a type ({types}), a group, four words "
                    f"and a rating, got {line[:60]!r}"
                )
    records = []
    for (kind, *words), (number, scores) in ratings.items():
        if layout.sheet in (None, kind):
            parses = [_parsed_phrase(kind, *words[:2]), _parsed_phrase(kind, *words[2:])]
            texts = [" ".join(word.form for word in parse) for parse in parses]
            records.append(Record(number, [*texts, repr(fmean(scores))], list[Given](parses)))
    log.info("%s: each of %d pairs is a row, with its mean rating", source, len(records))
    return Table(source, ["text_a", "text_b", "score"], records)


def _parsed_phrase(kind: str, modifier: str, head: str) -> list[Word]:
    modifier_tag, head_tag, relation = _PHRASE_TYPES[kind]
    head_first = kind == "verbobjects"
    words = [
        Word(modifier, modifier, modifier_tag, 0 if head_first else 1, relation),
        Word(head, head, head_tag, ROOT, "root"),
    ]
    return words[::-1] if head_first else words
