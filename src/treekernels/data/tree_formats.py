"""Reading the formats that give parses or trees: CoNLL-U, Penn brackets and KeLP's."""

import logging
import re
from collections.abc import Iterator
from itertools import zip_longest

from treekernels.data.keyed import Keyed, keyed_table
from treekernels.data.table import Given, Layout, Lines, Record, Streamed, Table
from treekernels.trees import brackets, klp
from treekernels.trees.conllu_file import commented_sentences
from treekernels.trees.sentence import as_given
from treekernels.utils.errors import InputError, located
from treekernels.utils.streams import MAX_LINE, numbered

log = logging.getLogger(__name__)

_SCORE = re.compile(r"[^\s:]+:([+-]?[\d.]+(?:[eE][+-]?\d+)?)")  # KeLP's name:value
_SPACE_AND_COMMENTS = re.compile(r"(?:\s+|(?<![^\n])(?:#|\*x\*).*)*+")


def read_conllu_table(source: str, lines: Lines, _: Layout) -> Table:
    """Read parses. Each key of their comments, as in `# label = yes`, is a column."""

    def rows() -> Keyed:
        for number, comments, words in commented_sentences(source, numbered(lines)):
            text = " ".join(word.form for word in as_given(words))
            yield number, {"text": text} | comments, words

    return keyed_table(source, rows, "line")


def read_penn(source: str, lines: Lines, _: Layout) -> Table:
    """Read bracketed trees. One may take several lines, and a line may hold several trees."""

    def trees() -> Iterator[Record]:
        cursor = _Cursor(lines)
        while cursor.skip_to_tree():
            with located(source, cursor.line):
                end = _end_of_tree(cursor)
            yield Record(cursor.line, [cursor.text[cursor.at : end]])
            cursor.move(end)

    twice = (n for n, _ in numbered(lines) for _ in "ab")
    if all(a == b for a, b in zip_longest((tree.line for tree in trees()), twice)):
        log.warning("%s: each tree is a row; for pairs, add the header tree_a TAB tree_b", source)
    return Table(source, ["tree"], Streamed(trees))


class _Cursor:
    """A place in a file of trees, which holds only the text from there to the tree's end."""

    def __init__(self, lines: Lines) -> None:
        self._blocks = lines.blocks()
        self.text, self.at, self.line = "", 0, 1

    def move(self, to: int) -> None:
        self.line += self.text.count("\n", self.at, to)
        self.at = to

    def skip_to_tree(self) -> bool:
        """Pass over spaces and comments. False at the file's end."""
        while True:
            self.move(next(_SPACE_AND_COMMENTS.finditer(self.text, self.at)).end())
            if self.at < len(self.text) or not self.read_on():
                return self.at < len(self.text)

    def read_on(self) -> bool:
        """Double the text ahead. False at the file's end, or if a tree is too long."""
        rest, more, size = self.text[self.at :], [], 0
        while size <= len(rest) <= MAX_LINE and (block := next(self._blocks, "")):
            more.append(block)
            size += len(block)
        self.text, self.at = "".join([rest, *more]), 0
        return bool(more)


def _end_of_tree(cursor: _Cursor) -> int:
    while True:
        try:
            return brackets.end_of_tree(cursor.text, cursor.at)
        except InputError:
            if cursor.text[cursor.at] != "(" or not cursor.read_on():
                raise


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
