"""How a `.klp` file spells the characters that KeLP would take for its own syntax.

KeLP has no escapes. Within a COMP label it writes `_comma_`, `_oang_` and `_cang_`. For the rest
we write the ASCII code, as in `_x3A_`: a name such as `_colon_` could be part of a real label.
"""

import re

from treekernels.trees import brackets
from treekernels.trees.labels import compound_label, split_compound
from treekernels.trees.tree import Tree

_NAMES = {",": "_comma_", "<": "_oang_", ">": "_cang_"}
_NAMED = {name: character for character, name in _NAMES.items()}
_CODE, _NAME = "x[0-7][0-9A-F]", "comma|oang|cang"

# An underscore that could start a spelling is itself respelt.
_IN_CLASS = re.compile(rf"[:|]|_(?={_CODE})")
_IN_TEXT = re.compile(rf"\|(?=[BE<,>])|[\n\r]|_(?={_CODE})")
_IN_NODE = re.compile(rf"[()\s\\|]|#(?=#)|_(?={_CODE})", re.ASCII)
_IN_COMPOUND = re.compile(rf"{_IN_NODE.pattern}|[,<>]|_(?={_NAME})", re.ASCII)
_CODED = re.compile(f"_{_CODE}_")
_CODED_OR_NAMED = re.compile(f"_(?:{_CODE}|{_NAME})_")


def of_class(label: str) -> str:
    return _IN_CLASS.sub(_spelling, label.replace(" ", "_"))


def of_text(text: str) -> str:
    return _IN_TEXT.sub(_spelling, text)


def of_tree(tree: Tree) -> str:
    nodes = ((node.kind, _of_node(node), len(node.children)) for node in tree.nodes())
    return brackets.write(nodes, bare_leaves=False)  # KeLP would nest a row of bare leaves


def read(spelt: str) -> str:
    """The class or the text that was spelt so."""
    return _CODED.sub(_character, spelt)


def read_tree(spelt: str) -> str:
    """The brackets that `Tree.parse` reads."""
    return str(brackets.parse(spelt, _read_node)) if _CODED_OR_NAMED.search(spelt) else spelt


def _of_node(node: Tree) -> str:
    if node.kind != "COMP":
        return _IN_NODE.sub(_spelling, node.label)
    return "{}<{},{}>".format(*(_IN_COMPOUND.sub(_spelling, p) for p in split_compound(node.label)))


def _read_node(kind: str, label: str, children: tuple[Tree, ...]) -> Tree:
    if kind != "COMP":
        label = read(label)
    elif _CODED_OR_NAMED.search(label):
        label = compound_label(*(_CODED_OR_NAMED.sub(_character, p) for p in split_compound(label)))
    return Tree(label, children, kind=kind)


def _spelling(match: re.Match[str]) -> str:
    return _NAMES.get(match[0]) or f"_x{ord(match[0]):02X}_"


def _character(match: re.Match[str]) -> str:
    return _NAMED.get(match[0]) or chr(int(match[0][2:4], 16))
