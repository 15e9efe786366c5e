"""Reading the formats whose columns are fixed: lines of texts or ratings, parses and trees."""

import logging
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import StringIO
from itertools import chain, islice, product, zip_longest
from statistics import fmean

from treekernels.data.columns import NO_HEADER, Header, under_header
from treekernels.data.keyed import Keyed, as_cell, keyed_table
from treekernels.data.table import (
    MAX_COLUMNS,
    SEARCHED,
    Given,
    Layout,
    Lines,
    Notices,
    Record,
    Streamed,
    Table,
    check_limit,
)
from treekernels.trees import klp
from treekernels.trees.conllu_file import as_documents, commented_sentences
from treekernels.trees.sentence import ROOT, Word, as_given
from treekernels.trees.tokens import has_tags
from treekernels.utils.errors import InputError, located
from treekernels.utils.streams import MAX_LINE, numbered
from treekernels.utils.text import is_number, parse_score

log = logging.getLogger(__name__)

_UIUC_QUESTION = re.compile(r"\s*(([^\s:]+):\S+)(\s.*)?", re.DOTALL)
FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S*)")
_SEMEVAL_TEXT = re.compile(r'\s*(\d+)\t"(.*)"\s*')
_KLP_SCORE = re.compile(r"[^\s:]+:([+-]?[\d.]+(?:[eE][+-]?\d+)?)")  # KeLP's name:value
_BRACKET_OR_TEXT = re.compile(r"[()]|(?:\\.|[^()])++", re.DOTALL)
_PENN_COMMENTS = "#", "*x*"  # between trees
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
    """Read each line that is not blank. One that `read` refuses is a bad row, and its text."""

    def records() -> Iterator[Record]:
        for number, line in numbered(lines):
            try:
                yield Record(number, read(line))
            except InputError as error:
                yield Record(number, [*[""] * (len(columns) - 1), line], fault=str(error))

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
        return [label if tabbed else _checked_label(label), text]

    return _each_line(source, lines, ["label", "text"], example)


def _checked_label(label: str) -> str:
    """Refuse a first word that is more likely the start of a CSV row."""
    if re.search("[,;]", label):
        raise InputError(
            f"{label[:60]!r} is no label; if this is CSV, give --format csv; {NO_HEADER}"
        )
    return label


def read_fasttext(source: str, lines: Lines, _: Layout) -> Table:
    """Read lines of `__label__LABEL text`, with any number of labels."""

    def example(line: str) -> list[str]:
        if line.count("__label__") > MAX_COLUMNS:
            raise InputError(f"more than {MAX_COLUMNS:,} labels; put each row on a line")
        labels = list(map(_checked_label, FASTTEXT_LABEL.findall(line)))
        label = as_cell(labels) if len(labels) > 1 else "".join(labels)
        return [label, FASTTEXT_LABEL.sub("", line).strip()]

    return _each_line(source, lines, ["label", "text"], example)


def read_uiuc(source: str, lines: Lines, _: Layout) -> Table:
    """Read lines of `CLASS:subclass question`."""

    def question(line: str) -> list[str]:
        if not (match := _UIUC_QUESTION.fullmatch(line)):
            raise InputError(f"expected 'CLASS:subclass question', got {line[:60]!r}")
        return [match[2], match[1], (match[3] or "").strip()]

    return _each_line(source, lines, ["label", "fine", "text"], question)


def read_semeval(source: str, lines: Lines, _: Layout) -> Table:
    """Read SemEval-2010 task 8: a numbered text in quotes, then any relation and comment."""

    def rows() -> Keyed:
        first, row, fault = 0, dict[str, str](), ""
        for number, line in numbered(lines):
            if row and line.startswith("Comment") and "comment" not in row:
                row["comment"] = line.partition(":")[2].strip()
            elif len(row) == 2 and "\t" not in line.strip() and not has_tags(line):
                row["label"] = line.strip()
            else:
                if row:
                    yield first, row, fault
                text, first = _SEMEVAL_TEXT.fullmatch(line), number
                row = {"id": text[1], "text": text[2]} if text else {"id": "", "text": line}
                fault = "" if text else "expected a number, a tab and a text in quotes"
        yield first, row, fault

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
                fault = f"expected a score and two texts, separated by tabs, got {line[:60]!r}"
                yield Record(number, [*fields, "", ""][:3], fault=fault)
                continue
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


def read_conllu_table(source: str, lines: Lines, _: Layout, documents: bool = False) -> Table:
    """Read parses. Each key of their comments, as in `# label = yes`, is a column."""

    def rows() -> Keyed:
        sentences = commented_sentences(source, numbered(lines))
        for number, comments, words in as_documents(sentences) if documents else sentences:
            text = "" if isinstance(words, str) else " ".join(x.form for x in as_given(words))
            yield number, {"text": text} | comments, words

    return keyed_table(source, rows, "line")


def read_penn(source: str, lines: Lines, _: Layout) -> Table:
    """Read bracketed trees. One may take several lines, and a line may hold several trees."""
    try:
        deque(_bracketed(enumerate(lines, 1)), 0)
        trees = Streamed(lambda: _bracketed(enumerate(lines, 1)))
    except InputError:
        trees = Streamed(partial(_by_margin, source, lines))
    twice = (n for n, _ in numbered(lines) for _ in "ab")
    if all(a == b for a, b in zip_longest((tree.line for tree in trees), twice)):
        log.warning("%s: each tree is a row; for pairs, add the header tree_a TAB tree_b", source)
    return Table(source, ["tree"], trees)


def _bracketed(lines: Iterable[tuple[int, str]]) -> Iterator[Record]:
    """Cut lines into trees by counting brackets, and pass over the comments between them."""
    tree, first, depth = StringIO(), 0, 0
    for number, line in lines:
        if not depth and line.startswith(_PENN_COMMENTS):
            continue
        if tree.tell() > MAX_LINE:
            break
        for piece in _BRACKET_OR_TEXT.findall(line + "\n"):
            if depth or piece == "(":
                first = first if depth else number
                depth += (piece == "(") - (piece == ")")
                tree.write(piece)
                if not depth:
                    yield Record(first, [tree.getvalue()])
                    tree = StringIO()
            elif text := piece.strip():
                raise InputError(f"a tree starts with '(', not {text[:20]!r}")
    if depth:
        raise InputError(f"{depth} bracket(s) never closed")


def _by_margin(source: str, lines: Lines) -> Iterator[Record]:
    """Read a file whose brackets do not add up. There, a line that is not indented starts anew."""
    own, size = list[tuple[int, str]](), 0
    for number, line in chain(numbered(lines), [(0, "(")]):
        if own and line[0] not in " \t)":
            try:
                yield from list(_bracketed(own))
            except InputError as error:
                yield Record(own[0][0], ["\n".join(text for _, text in own)], fault=str(error))
            own, size = [], 0
        own.append((number, line))
        size += len(line)
        check_limit(f"{source}, line {own[0][0]}", size, MAX_LINE, "characters in a tree")


def read_klp(source: str, lines: Lines, layout: Layout) -> Table:
    """Read KeLP's examples or pairs, or SVM-Light-TK's, with their labels or scores."""

    def rows() -> Iterator[tuple[int, str, list[klp.KlpExample]]]:
        """Yield each line's number, label and examples, or its number, its fault and none."""
        for number, line in numbered(lines):
            if not klp.is_comment(line):
                try:
                    label, examples = klp.parse_line(line)
                    yield number, label, _with_trees(examples, layout.tree)
                except InputError as error:
                    yield number, str(error), []

    first = next((examples for *_, examples in rows() if examples), None)
    for number, fault, _ in () if first else rows():
        raise InputError(f"{source}, line {number}: {fault}")
    pairs = len(first or ()) == 2
    labels = {label for _, label, examples in rows() if len(examples) == 1 + pairs}
    # A single text's class may look like a score, as `stars:5` does.
    scored = all(_KLP_SCORE.fullmatch(x) and (pairs or x.startswith("score:")) for x in labels)
    head = [line for _, line in islice(numbered(lines), SEARCHED)]
    if any(map(klp.svm_light, head)):
        scored = all(map(is_number, labels)) and any(parse_score(label) % 1 for label in labels)
    if any(re.search(r"\|EV\||\|ET\|\s*\d+:", line) for line in head):
        log.info("%s: its trees are read, and its vectors are skipped", source)
    bare = all(not example.text and len(example.trees) == 1 for example in first or ())
    columns = [("tree" if bare else "text") + end for end in (["_a", "_b"] if pairs else [""])]
    columns += ["score" if scored else "label"] * any(labels)

    def records() -> Iterator[Record]:
        for number, label, examples in rows():
            if len(examples) != 1 + pairs:
                fault = "single examples and pairs are mixed" if examples else label
                yield Record(number, [""] * len(columns), fault=fault)
                continue
            cells = [next(iter(x.trees.values())) if bare else x.text for x in examples]
            cells.append(klp.unescape(label.rpartition(":")[2] if scored else label))
            yield Record(number, cells[: len(columns)], [example.trees for example in examples])

    return Table(source, columns, Streamed(records))


def _with_trees(examples: list[klp.KlpExample], name: str | None) -> list[klp.KlpExample]:
    """Keep each example's tree of that name. Two names, as in `1,2`, make a pair of one example."""
    if name is None:
        return examples
    names = name.split(",", 1) if len(examples) == 1 and name not in examples[0].trees else [name]
    both = list(product(examples, names))
    for example, each in both:
        if each not in example.trees:
            raise InputError(f"no tree is called {each!r}; there are {', '.join(example.trees)}")
    return [klp.KlpExample(x.text * (len(names) == 1), {"": x.trees[each]}) for x, each in both]
