"""The formats that have a row or a rating on each line, and whose columns are fixed or keyed."""

import json
import logging
import re
from collections.abc import Callable, Sequence
from statistics import fmean
from typing import Any

from treekernels.data.table import Given, Layout, Listed, NotText, Record, Table, under_header
from treekernels.trees.sentence import ROOT, Word
from treekernels.utils.decoding import numbered
from treekernels.utils.errors import InputError, located
from treekernels.utils.text import parse_score

log = logging.getLogger(__name__)

_QUESTION = re.compile(r"\s*(([^\s:]+):\S+)(\s.*)?", re.DOTALL)
_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)")
_QUOTED = re.compile(r'".*"".*"')
_SEMEVAL_TEXT = re.compile(r'\s*(\d+)\t"(.*)"\s*')
_BENCHMARK_FIELDS = 4  # genre, file, year and id come before the score in the STS Benchmark

# A line of rated phrases has the modifier and then the head: their tags, and the relation.
_PHRASE_TYPES = {
    "adjectivenouns": ("JJ", "NN", "amod"),
    "compoundnouns": ("NN", "NN", "compound"),
    "verbobjects": ("NN", "VB", "dobj"),
}


def _read_each(
    source: str, lines: Sequence[str], read: Callable[[str], Any]
) -> list[tuple[int, Any]]:
    """Read each line that is not blank, and name its place in any error."""
    rows = []
    for number, line in numbered(lines):
        with located(source, number):
            rows.append((number, read(line)))
    return rows


def read_text(source: str, lines: Sequence[str], _: Layout) -> Table:
    records = [Record(number, [line]) for number, line in enumerate(lines, 1)]
    return under_header(source, "line", Record(0, ["text"]), records)


def with_labels(texts: Table, labels: Table) -> Table:
    """From two files of lines, which must be equally long."""
    if len(texts.records) != len(labels.records):
        raise InputError(
            f"{texts.source} has {len(texts.records):,} lines, but its labels in {labels.source} "
            f"have {len(labels.records):,}"
        )
    both = zip(texts.records, labels.records, strict=True)
    records = [Record(text.line, [*text.cells, *label.cells]) for text, label in both]
    return Table(texts.source, ["text", "label"], records)


def read_label_first(source: str, lines: Sequence[str], _: Layout) -> Table:
    """A label may have spaces if a tab ends it on every line."""
    tabbed = all("\t" in line for _, line in numbered(lines))

    def example(line: str) -> list[str]:
        label, text, *_ = *line.split("\t" if tabbed else None, maxsplit=1), ""
        return [label if tabbed else _one_word(label), text]

    records = [Record(*row) for row in _read_each(source, lines, example)]
    return Table(source, ["label", "text"], records)


def _one_word(label: str) -> str:
    if re.search("[,;]", label):
        raise InputError(f"{label!r} is no label; if this is CSV, add the header label,text")
    return label


def read_fasttext(source: str, lines: Sequence[str], _: Layout) -> Table:
    def example(line: str) -> list[str]:
        labels = list(map(_one_word, _FASTTEXT_LABEL.findall(line)))
        label = _cell(labels) if len(labels) > 1 else "".join(labels)
        return [label, _FASTTEXT_LABEL.sub("", line).strip()]

    records = [Record(*row) for row in _read_each(source, lines, example)]
    return Table(source, ["label", "text"], records)


def read_uiuc(source: str, lines: Sequence[str], _: Layout) -> Table:
    def question(line: str) -> list[str]:
        if not (match := _QUESTION.fullmatch(line)):
            raise InputError(f"expected 'CLASS:subclass question', got {line[:60]!r}")
        return [match[2], match[1], (match[3] or "").strip()]

    records = [Record(*row) for row in _read_each(source, lines, question)]
    return Table(source, ["label", "fine", "text"], records)


def read_semeval(source: str, lines: Sequence[str], _: Layout) -> Table:
    """SemEval-2010 task 8: a numbered text in quotes, then any relation, and then any comment."""
    rows: list[tuple[int, dict[str, str]]] = []
    for number, line in numbered(lines):
        row = rows[-1][1] if rows else {}
        if text := _SEMEVAL_TEXT.fullmatch(line):
            rows.append((number, {"id": text[1], "text": text[2]}))
        elif row and line.startswith("Comment") and "comment" not in row:
            row["comment"] = line.partition(":")[2].strip()
        elif len(row) == 2 and "\t" not in line.strip():
            row["label"] = line.strip()
        else:
            raise InputError(
                f"{source}, line {number}: expected a number, a tab and a text in quotes, got "
                f"{line[:60]!r}"
            )
    return _keyed(source, rows, "line")


def sts_fields(line: str, most: int = 3) -> list[str]:
    """A score and two texts, if the line has as many. There is no quoting; the rest are notes."""
    fields = line.split("\t")
    benchmark = len(fields) >= _BENCHMARK_FIELDS + 3 and not re.search(r"\d", fields[0])
    return fields[_BENCHMARK_FIELDS if benchmark else 0 :][:most]


def read_sts(source: str, lines: Sequence[str], _: Layout) -> Table:
    def pair(line: str) -> list[str]:
        if len(fields := sts_fields(line)) != 3:
            raise InputError(
                f"expected a score and two texts, separated by tabs, got {line[:60]!r}"
            )
        return fields

    records = [Record(*row) for row in _read_each(source, lines, pair)]
    if noted := [number for number, line in numbered(lines) if any(sts_fields(line, 4)[3:])]:
        message = "%s, line %d: what follows the second text is taken as notes, in %d row(s)"
        log.warning(message, source, noted[0], len(noted))
    if quoted := [r.line for r in records if any(_QUOTED.fullmatch(cell) for cell in r.cells)]:
        log.warning("%s, line %d: quotes are kept; this format has no quoting", source, quoted[0])
    return Table(source, ["score", "text_a", "text_b"], records)


def read_jsonl(source: str, lines: Sequence[str], _: Layout) -> Table:
    """An object on each line, or one array of objects."""
    if not next(numbered(lines))[1].lstrip().startswith("["):
        return _keyed(source, _read_each(source, lines, _object), "line")
    with located(source):
        items = list(enumerate(_loaded("\n".join(lines), "one JSON array"), 1))
    for number, item in items:
        if not isinstance(item, dict):
            raise InputError(f"{source}, item {number}: expected an object, not {item!r:.60}")
    return _keyed(source, items, "item")


def _keyed(source: str, rows: Sequence[tuple[int, dict[str, Any]]], unit: str) -> Table:
    columns = list(dict.fromkeys(key for _, row in rows for key in row))
    records = [Record(n, [_cell(row.get(key)) for key in columns]) for n, row in rows]
    return Table(source, list(map(_without_surrogates, columns)), records, unit)


def _object(line: str) -> dict[str, Any]:
    if not isinstance(row := _loaded(line, wanted := "one JSON object on each line"), dict):
        raise InputError(f"expected {wanted}, not a {type(row).__name__}")
    return row


def _loaded(text: str, wanted: str) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique_keys)
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too large")
        line = f", on line {error.lineno}" if "\n" in text and hasattr(error, "lineno") else ""
        raise InputError(f"expected {wanted} ({cause}{line})") from None


def _unique_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(row := dict(items)) < len(items):
        raise InputError("a key occurs twice")
    return row


def _cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return _without_surrogates(value or "")
    text = _without_surrogates(json.dumps(value, ensure_ascii=False))
    if isinstance(value, list) and all(isinstance(each, str | int) for each in value):
        return Listed(text)
    return NotText(text) if isinstance(value, list | dict) or text == "NaN" else text


def _without_surrogates(text: str) -> str:
    """Replace lone surrogates, which JSON allows and no encoding can write."""
    return re.sub("[\ud800-\udfff]", "\ufffd", text)


def read_phrases(source: str, lines: Sequence[str], layout: Layout) -> Table:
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
