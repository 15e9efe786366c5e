"""Reading the formats that give parses or trees: CoNLL-U, Penn brackets and KeLP's."""

import logging
import re
from collections.abc import Iterator
from functools import partial
from io import StringIO
from itertools import zip_longest

from treekernels.data.keyed import Keyed, keyed_table
from treekernels.data.table import Given, Layout, Lines, Record, Streamed, Table
from treekernels.trees import klp
from treekernels.trees.conllu_file import commented_sentences
from treekernels.trees.sentence import as_given
from treekernels.utils.errors import InputError, located
from treekernels.utils.streams import MAX_LINE, numbered

log = logging.getLogger(__name__)

_SCORE = re.compile(r"[^\s:]+:([+-]?[\d.]+(?:[eE][+-]?\d+)?)")  # KeLP's name:value
_BRACKET_OR_TEXT = re.compile(r"[()]|(?:\\.|[^()])++", re.DOTALL)
_COMMENTS = "#", "*x*"


def read_conllu_table(source: str, lines: Lines, _: Layout) -> Table:
    """Read parses. Each key of their comments, as in `# label = yes`, is a column."""

    def rows() -> Keyed:
        for number, comments, words in commented_sentences(source, numbered(lines)):
            text = " ".join(word.form for word in as_given(words))
            yield number, {"text": text} | comments, words

    return keyed_table(source, rows, "line")


def read_penn(source: str, lines: Lines, _: Layout) -> Table:
    """Read bracketed trees. One may take several lines, and a line may hold several trees."""
    trees = Streamed(partial(_bracketed, source, lines))
    twice = (n for n, _ in numbered(lines) for _ in "ab")
    if all(a == b for a, b in zip_longest((tree.line for tree in trees), twice)):
        log.warning("%s: each tree is a row; for pairs, add the header tree_a TAB tree_b", source)
    return Table(source, ["tree"], trees)


def _bracketed(source: str, lines: Lines) -> Iterator[Record]:
    """Cut lines into trees by counting brackets, and pass over the comments between them."""
    tree, first, depth = StringIO(), 0, 0
    for number, line in enumerate(lines, 1):
        if not depth and line.startswith(_COMMENTS):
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
                raise InputError(
                    f"{source}, line {number}: a tree starts with '(', not {text[:20]!r}"
                )
    if depth:
        raise InputError(f"{source}, line {first}: {depth} bracket(s) never closed")


def read_klp(source: str, lines: Lines, layout: Layout) -> Table:
    """Read KeLP's examples or pairs, with their labels or scores."""

    def rows() -> Iterator[tuple[int, str, list[klp.KlpExample]]]:
        for number, line in numbered(lines):
            with located(source, number):
                label, examples = klp.parse_line(line)
            yield number, label, examples

    pairs, labelled, scored = len(next(rows())[2]) == 2, False, True
    for number, label, examples in rows():
        if len(examples) != 1 + pairs:
            raise InputError(f"{source}, line {number}: single examples and pairs are mixed")
        labelled = labelled or bool(label)
        # A single text's class may look like a score, as `stars:5` does.
        scored = scored and bool(_SCORE.fullmatch(label)) and (pairs or label.startswith("score:"))
    columns = ["text_a", "text_b"] if pairs else ["text"]
    columns += ["score" if scored else "label"] * labelled

    def records() -> Iterator[Record]:
        for number, label, examples in rows():
            with located(source, number):
                given = [_named_tree(example.trees, layout.tree) for example in examples]
            gold = label.partition(":")[2] if scored else label
            cells = [*(example.text for example in examples), klp.unescape(gold)]
            yield Record(number, cells[: len(columns)], given)

    return Table(source, columns, Streamed(records))


def _named_tree(trees: dict[str, str], name: str | None) -> Given:
    if name is not None and name not in trees:
        raise InputError(f"no tree is called {name!r}; there are {', '.join(trees)}")
    return trees if name is None else {"": trees[name]}
