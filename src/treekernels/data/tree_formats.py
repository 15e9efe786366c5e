"""The formats that give parses or trees: CoNLL-U, Penn brackets and KeLP's."""

import logging
import re
from collections.abc import Sequence

from treekernels.data.table import Given, Layout, Record, Table
from treekernels.trees import brackets, klp, klp_spelling
from treekernels.trees.conllu_file import commented_sentences
from treekernels.trees.standard import as_given
from treekernels.utils.decoding import numbered
from treekernels.utils.errors import InputError, located

log = logging.getLogger(__name__)

_SCORE = re.compile(r"[^\s:]+:([+-]?[\d.]+(?:[eE][+-]?\d+)?)")  # KeLP's name:value
_SPACE_AND_COMMENTS = re.compile(r"(?:\s+|(?<![^\n])(?:#|\*x\*).*)*+")


def read_conllu_table(source: str, lines: Sequence[str], _: Layout) -> Table:
    """Read parses. Each key of their comments, as in `# label = yes`, is a column."""
    rows = [
        (number, {"text": " ".join(word.form for word in as_given(words))} | comments, words)
        for number, comments, words in commented_sentences(source, numbered(lines))
    ]
    columns = list(dict.fromkeys(key for _, row, _ in rows for key in row))
    records = [Record(n, [row.get(key, "") for key in columns], [words]) for n, row, words in rows]
    return Table(source, columns, records)


def read_penn(source: str, lines: Sequence[str], _: Layout) -> Table:
    """Read bracketed trees. One may take several lines, and a line may hold several trees."""
    text, records = "\n".join(lines), []
    start, end, line = 0, 0, 1
    while (following := _SPACE_AND_COMMENTS.match(text, end)) and following.end() < len(text):
        line += text.count("\n", start, following.end())
        start = following.end()
        with located(source, line):
            end = brackets.end_of_tree(text, start)
        records.append(Record(line, [text[start:end]]))
    if [record.line for record in records] == [n for n, _ in numbered(lines) for _ in "ab"]:
        log.warning("%s: each tree is a row; for pairs, add the header tree_a TAB tree_b", source)
    return Table(source, ["tree"], records)


def read_klp(source: str, lines: Sequence[str], layout: Layout) -> Table:
    rows: list[tuple[int, str, list[klp.KlpExample]]] = []
    for number, line in numbered(lines):
        with located(source, number):
            rows.append((number, *klp.parse_line(line)))
            if len(rows[-1][2]) != len(rows[0][2]):
                raise InputError("single examples and pairs are mixed")
    pairs = bool(rows) and len(rows[0][2]) == 2
    columns = ["text_a", "text_b"] if pairs else ["text"]
    labels = [label for _, label, _ in rows]
    scores = [match[1] for match in map(_SCORE.fullmatch, labels) if match]
    # A single text's class may look like a score, as `stars:5` does.
    scored = len(scores) == len(rows) and (pairs or all(x.startswith("score:") for x in labels))
    columns += ["score" if scored else "label"] * any(labels)
    records = []
    for (number, _, examples), gold in zip(rows, scores if scored else labels, strict=True):
        with located(source, number):
            given = [_chosen(example.trees, layout.tree) for example in examples]
        cells = [*(example.text for example in examples), klp_spelling.read(gold)]
        records.append(Record(number, cells[: len(columns)], given))
    return Table(source, columns, records)


def _chosen(trees: dict[str, str], name: str | None) -> Given:
    if name is not None and name not in trees:
        raise InputError(f"no tree is called {name!r}; there are {', '.join(trees)}")
    return trees if name is None else {"": trees[name]}
