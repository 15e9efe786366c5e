r"""Penn brackets and KeLP's typed ones.

A backslash protects a bracket, white space, `#` or a backslash in a label. Before anything else
it is itself, as in a treebank's `1\/2`. Only ASCII white space separates labels.
"""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from treekernels.errors import InputError

T = TypeVar("T")

KIND = re.compile(r"[A-Z]+")
_TYPED = re.compile(rf"({KIND.pattern})##(.+)", re.DOTALL)
_TOKEN = re.compile(r"[()]|(?:\\[()\s\\]|[^()\s])+", re.ASCII)
_ESCAPED = re.compile(r"\\([()\s\\#])", re.ASCII)
_SPECIAL = re.compile(r"[()\s\\]", re.ASCII)


@dataclass(slots=True)
class _Open:
    """A node whose closing bracket is still to come."""

    kind: str = ""
    label: str = ""
    children: list[Any] = field(default_factory=list)


def _kind_and_label(token: str) -> tuple[str, str]:
    typed = _TYPED.fullmatch(token)
    kind, label = typed.groups() if typed else ("", token)
    return kind, _ESCAPED.sub(r"\1", label) if "\\" in label else label


def parse(text: str, make: Callable[[str, str, tuple[T, ...]], T]) -> T:
    """Read exactly one tree, building each node with `make(kind, label, children)`."""
    stack: list[_Open] = []
    tree = None
    for match in _TOKEN.finditer(text):
        token, at = match[0], match.start() + 1
        if tree is not None:
            raise InputError(f"{token!r} at character {at} follows the end of the tree")
        if token == "(":
            stack.append(_Open())
        elif not stack:
            raise InputError(f"a tree starts with '(', not {token!r}")
        elif token == ")":
            node = stack.pop()
            if node.label:
                made = make(node.kind, node.label, tuple(node.children))
            elif not stack and len(node.children) == 1:
                made = node.children[0]  # a treebank's outer bracket
            else:
                raise InputError(f"the bracket that closes at character {at} has no label")
            if stack:
                stack[-1].children.append(made)
            else:
                tree = made
        else:
            node = stack[-1]
            kind, label = _kind_and_label(token)
            if not node.label and not node.children:
                node.kind, node.label = kind, label
            elif node.kind in ("LEX", "COMP") and not kind and not node.children:
                node.label += " " + label  # KeLP does not escape a space in a word
            else:
                node.children.append(make(kind, label, ()))
    if tree is None:
        raise InputError(
            f"{len(stack)} bracket(s) never closed" if stack else "no tree: empty text"
        )
    return tree


def write(nodes: Iterable[tuple[str, str, int]]) -> str:
    """Write the tree whose (kind, label, number of children) come in pre-order."""
    parts: list[str] = []
    kinds: list[str] = []  # of the open nodes
    awaited: list[int] = []  # and how many children each still lacks
    for kind, label, arity in nodes:
        text = _SPECIAL.sub(r"\\\g<0>", label)
        text = f"{kind}##{text}" if kind else text.replace("##", r"\#\#")
        penn = bool(kinds) and not kinds[-1] and not kind
        if awaited:
            awaited[-1] -= 1
        if penn and not arity:
            parts.append(f" {text}")
        else:
            parts.append(f" ({text}" if penn else f"({text}")
            kinds.append(kind)
            awaited.append(arity)
        while awaited and not awaited[-1]:
            parts.append(")")
            kinds.pop()
            awaited.pop()
    return "".join(parts)
