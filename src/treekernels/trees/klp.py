"""Reading and writing KeLP's `.klp` lines, and reading those of its forerunner SVM-Light-TK.

    labels |BT:name| tree |ET| |BS:name| text |ES| |BV:name| features |EV|
    labels |<| example |,| example |>|
    target |BT| tree |BT| tree |ET| features |BV| features |EV| # comment

A tree ends where its brackets close, so its words may look like markers.

KeLP has no general escape for the characters of its syntax. Within a COMP label it writes
`_comma_`, `_oang_` and `_cang_`. For the rest we write the ASCII code, as in `_x3A_`, since a name
such as `_colon_` could be part of a real label.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from treekernels.trees import brackets
from treekernels.trees.brackets import end_of_tree
from treekernels.trees.sentence import compound_label, split_compound
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

_MARKER = re.compile(r"\|(?:B([A-Z]+)(?::([^|\s]*))?|[<,>])\|")
_SVM_LIGHT = re.compile(
    r"\s*+(?P<target>[+-]?[\d.]+(?:[eE][+-]?\d+)?|)(?:\s+(?:qid|cost):\S+)*\s*\|BT\|(?P<trees>.*?)\|ET\|"
    r"(?:[^|#]++|\|[BE]V\|)*+(?:#.*)?"
)
_SPACE = re.compile(r"\s*")

_NAMES = {",": "_comma_", "<": "_oang_", ">": "_cang_"}
_NAMED = {name: character for character, name in _NAMES.items()}
_CODE, _NAME = "x[0-7][0-9A-F]", "comma|oang|cang"

# An underscore that could start an escape is itself escaped.
_IN_CLASS = re.compile(rf"[:|]|_(?={_CODE})")
_IN_TEXT = re.compile(rf"\|(?=[BE<,>])|[\n\r]|_(?={_CODE})")
_IN_NODE = re.compile(rf"[()\s\\|]|#(?=#)|_(?={_CODE})", re.ASCII)
_IN_COMPOUND = re.compile(rf"{_IN_NODE.pattern}|[,<>]|_(?={_NAME})", re.ASCII)
_CODED = re.compile(f"_{_CODE}_")
_CODED_OR_NAMED = re.compile(f"_(?:{_CODE}|{_NAME})_")


class KlpExample(NamedTuple):
    """One text of a line, with its trees."""

    text: str  # its first string, if it has any
    trees: dict[str, str]  # brackets by name


def parse_line(line: str) -> tuple[str, list[KlpExample]]:
    """Read a line's labels, still escaped, and its one or two examples. Vectors are skipped."""
    if found := svm_light(line):
        return found["target"], [KlpExample("", _numbered_trees(found["trees"]))]
    labels = line[: first.start()] if (first := _MARKER.search(line)) else line
    examples, order = [KlpExample("", {})], list[str]()
    at = len(labels)
    while (at := _after_space(line, at)) < len(line):
        if marker := _MARKER.match(line, at):
            at = marker.end()
        elif order[-1:] in (["|<|"], ["|,|"]) and (marker := _MARKER.search(line, at)):
            at = marker.start()  # an example's own labels
            continue
        else:
            raise InputError(f"expected a marker such as |BT:name|, not {line[at : at + 20]!r}")
        kind, name = marker[1], marker[2] or ""
        order.append("example" if kind else marker[0])
        if kind:
            content, at = _content(line, at, kind)
            if kind == "T" and name in examples[-1].trees:
                raise InputError(f"two trees are called {name!r}")
            if kind == "T":
                examples[-1].trees[name] = _unescape_tree(content)
            elif kind == "S" and not examples[-1].text:
                examples[-1] = examples[-1]._replace(text=unescape(content))
        elif marker[0] != "|<|":
            examples.append(KlpExample("", {}))
    if marks := [mark for mark in order if mark != "example"]:
        if marks != ["|<|", "|,|", "|>|"] or order[0] != "|<|":
            raise InputError("a pair is written |<| example |,| example |>|")
        del examples[2:]  # what describes the pair as a whole
    if not all(example.trees for example in examples):
        raise InputError("no tree, as in |BT:name| (S x) |ET|")
    return " ".join(labels.split()), examples


def svm_light(line: str) -> re.Match[str] | None:
    """Match a line of SVM-Light-TK, whose trees have no names and one closing marker."""
    return _SVM_LIGHT.fullmatch(line) if line.count("|ET|") == 1 else None


def _numbered_trees(forest: str) -> dict[str, str]:
    """Number a line's trees from 1, counting the empty ones too. An only tree has no name."""
    trees = [tree.strip() for tree in forest.split("|BT|")]
    if not any(trees):
        raise InputError("no tree between |BT| and |ET|")
    named = {str(at): _unescape_tree(tree) for at, tree in enumerate(trees, 1) if tree}
    return named if len(trees) > 1 else {"": named["1"]}


def is_comment(line: str) -> bool:
    """Whether a line is a comment of SVM-Light-TK. In KeLP's lines, a label may start with `#`."""
    return line.startswith("#") and "|BT:" not in line


def _after_space(line: str, at: int) -> int:
    return match.end() if (match := _SPACE.match(line, at)) else at


def _content(line: str, at: int, kind: str) -> tuple[str, int]:
    """Read up to the closing marker, and return the content and the index after the marker."""
    closing = f"|E{kind}|"
    after_tree = end_of_tree(line, _after_space(line, at)) if kind == "T" else at
    end = line.find(closing, after_tree)
    if end < 0:
        raise InputError(f"{closing} is missing")
    return line[at:end].lstrip() if kind == "T" else line[at:end].strip(), end + len(closing)


def write_line(label: str, examples: Sequence[tuple[str, Mapping[str, Tree]]]) -> str:
    """Make a line from a label, and from each example's text and trees by name."""

    def example(text: str, trees: Mapping[str, Tree]) -> str:
        parts = [f"|BT:{name}| {_escape_tree(tree)} |ET|" for name, tree in trees.items()]
        return " ".join([*parts, f"|BS:text| {_IN_TEXT.sub(_escape, text)} |ES|"])

    parts = [example(*each) for each in examples]
    return f"{label} {parts[0] if len(parts) == 1 else '|<| {} |,| {} |>|'.format(*parts)}".lstrip()


def as_label(gold: str | float | tuple[str, ...]) -> str:
    """Spell a class or a score for KeLP, where a space separates a row's labels."""
    if isinstance(gold, tuple):
        return " ".join(map(as_label, gold))
    return (
        _IN_CLASS.sub(_escape, gold.replace(" ", "_")) if isinstance(gold, str) else f"score:{gold}"
    )


def _escape_tree(tree: Tree) -> str:
    nodes = ((kind, _escape_node(kind, label), arity) for kind, label, _, arity in tree._flat())
    return brackets.write(nodes, bare_leaves=False)  # KeLP would nest a row of bare leaves


def unescape(escaped: str) -> str:
    """Restore the characters that were escaped in a class or a text."""
    return _CODED.sub(_character, escaped)


def _unescape_tree(escaped: str) -> str:
    """Turn a line's tree into the brackets that `Tree.parse` reads."""
    if not _CODED_OR_NAMED.search(escaped):
        return escaped
    nodes = brackets.parse(escaped)
    return brackets.write((kind, _unescape_node(kind, label), n) for kind, label, _, n in nodes)


def _escape_node(kind: str, label: str) -> str:
    if kind != "COMP":
        return _IN_NODE.sub(_escape, label)
    return "{}<{},{}>".format(*(_IN_COMPOUND.sub(_escape, p) for p in split_compound(label)))


def _unescape_node(kind: str, label: str) -> str:
    if kind != "COMP" or not _CODED_OR_NAMED.search(label):
        return unescape(label)
    return compound_label(*(_CODED_OR_NAMED.sub(_character, p) for p in split_compound(label)))


def _escape(match: re.Match[str]) -> str:
    return _NAMES.get(match[0]) or f"_x{ord(match[0]):02X}_"


def _character(match: re.Match[str]) -> str:
    return _NAMED.get(match[0]) or chr(int(match[0][2:4], 16))
