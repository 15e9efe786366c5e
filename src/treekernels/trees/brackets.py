r"""Penn brackets and KeLP's typed ones.

A backslash protects a bracket, white space, `#` or a backslash in a label. Before anything else
it is itself, as in a treebank's `1\/2`. Only ASCII white space separates labels.

A treebank's outer bracket has no label. It is dropped if it holds one tree, and else called ROOT.
"""

import re
from collections.abc import Iterable
from functools import lru_cache

from treekernels.utils.errors import InputError

FlatNode = tuple[str, str, int | None, int]  # kind, label, position and number of children

KIND = re.compile(r"[A-Z]+")
_TYPED = re.compile(rf"({KIND.pattern})##(.+)", re.DOTALL)
_TOKEN = re.compile(r"[()]|(?:[^()\s\\]+|\\[()\s\\]?)+", re.ASCII)
_ESCAPED = re.compile(r"\\([()\s\\#])", re.ASCII)
_BRACKET = re.compile(r"\\.|[()]", re.DOTALL)
_SPECIAL = re.compile(r"[()\s\\]", re.ASCII)


@lru_cache(maxsize=1 << 14)
def _kind_and_label(token: str) -> tuple[str, str]:
    typed = _TYPED.fullmatch(token)
    kind, label = typed.groups() if typed else ("", token)
    return kind, _ESCAPED.sub(r"\1", label) if "\\" in label else label


def end_of_tree(text: str, start: int) -> int:
    """The index after the bracket that closes the one at `start`."""
    if not text.startswith("(", start):
        raise InputError(f"a tree starts with '(', not {text[start : start + 20]!r}")
    depth = 0
    for match in _BRACKET.finditer(text, start):
        depth += (match[0] == "(") - (match[0] == ")")
        if not depth:
            return match.end()
    raise InputError(f"{depth} bracket(s) never closed")


def parse(text: str) -> list[FlatNode]:
    """Read exactly one tree, as its nodes in pre-order."""
    tokens = _TOKEN.findall(text)
    if not tokens:
        raise InputError("no tree: empty text")
    if tokens[0] != "(":
        raise InputError(f"a tree starts with '(', not {tokens[0]!r}")

    def at(index: int) -> int:
        return list(_TOKEN.finditer(text))[index].start() + 1

    nodes: list[FlatNode] = []
    place, kind, label, arity = 0, "", "", 0  # of the innermost open node
    above: list[tuple[int, str, str, int]] = []
    for index, token in enumerate(tokens):
        if token == "(":
            above.append((place, kind, label, arity + 1))
            place, kind, label, arity = len(nodes), "", "", 0
            nodes.append((kind, label, None, arity))  # until it closes
        elif token == ")":
            if not label and not (len(above) == 1 and arity):
                raise InputError(f"the bracket that closes at character {at(index)} has no label")
            if label or arity > 1:
                nodes[place] = kind, label or "ROOT", None, arity
            else:
                del nodes[place]
            place, kind, label, arity = above.pop()
            if not above:
                break
        elif not label and not arity:
            kind, label = _kind_and_label(token)
        else:
            leaf_kind, word = _kind_and_label(token)
            if kind in ("LEX", "COMP") and not leaf_kind and not arity:
                label += " " + word  # KeLP does not escape a space in a word
            else:
                nodes.append((leaf_kind, word, None, 0))
                arity += 1
    if above:
        raise InputError(f"{len(above)} bracket(s) never closed")
    if rest := tokens[index + 1 :]:
        raise InputError(f"{rest[0]!r} at character {at(index + 1)} follows the end of the tree")
    return nodes


@lru_cache(maxsize=1 << 14)
def _token(kind: str, label: str) -> str:
    text = _SPECIAL.sub(r"\\\g<0>", label)
    return f"{kind}##{text}" if kind else text.replace("##", r"\#\#")


def write(nodes: Iterable[tuple[str, str, int]], *, bare_leaves: bool = True) -> str:
    """Write the tree whose (kind, label, number of children) come in pre-order.

    Without `bare_leaves`, a plain leaf has brackets unless it is an only child.
    """
    parts: list[str] = []
    kinds: list[str] = []  # of the open nodes
    awaited: list[int] = []  # and how many children each still lacks
    only_child = False
    for kind, label, arity in nodes:
        text = _token(kind, label)
        penn = bool(kinds) and not kinds[-1] and not kind
        if awaited:
            awaited[-1] -= 1
        if penn and not arity and (bare_leaves or only_child):
            parts.append(f" {text}")
        else:
            parts.append(f" ({text}" if penn else f"({text}")
            kinds.append(kind)
            awaited.append(arity)
        only_child = arity == 1  # of the next node
        while awaited and not awaited[-1]:
            parts.append(")")
            kinds.pop()
            awaited.pop()
    return "".join(parts)
