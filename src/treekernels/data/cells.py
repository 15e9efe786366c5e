"""Checking and normalising the texts, trees, labels and scores in a table's cells."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from treekernels.trees.entities import untagged
from treekernels.trees.labels import split_compound
from treekernels.trees.tree import Tree
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)

# A text is parsed as one sentence. A parser's memory, and a kernel's, grow with the square.
MAX_WORDS, MAX_CHARACTERS, MAX_NODES = 1_000, 10_000, 10_000

_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_MARKUP = re.compile(r"</(?!e[12]>)[a-z]\w*>|<br ?/?>", re.IGNORECASE)

MARKUP_NOTICE = "tags such as <b> or <br> are read as words; remove them first"


def has_markup(text: str) -> bool:
    return bool(_MARKUP.search(text))


def tidy(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text.split()))


def checked_text(text: str) -> str:
    if len(text := tidy(text)) > MAX_CHARACTERS:
        raise InputError(f"the text has more than {MAX_CHARACTERS:,} characters")
    if not untagged(text):
        raise InputError("the text is empty")
    if len(text) > MAX_WORDS and len(re.findall(r"\w+|[^\w\s]+", text)) > MAX_WORDS:
        raise InputError(f"the text has more than {MAX_WORDS:,} words and marks")
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError("the text holds a NUL or an invalid Unicode character")
    return text


def checked_tree(brackets: str) -> Tree:
    # The first test spares reading a huge one.
    if len(brackets) > 200 * MAX_NODES or (tree := Tree.parse(brackets)).size > MAX_NODES:
        raise InputError(f"the tree has more than {MAX_NODES:,} nodes")
    for node in tree.nodes():
        if node.kind == "COMP":
            split_compound(node.label)
    return tree


def may_be_thousands(cells: Sequence[str]) -> int | None:
    """Find the first cell like 1,234 whose separator no other cell shows to be decimal."""
    matches = [_THOUSANDS.fullmatch(cell.strip()) for cell in cells]
    plain = "".join(cell for cell, match in zip(cells, matches, strict=True) if not match)
    decimal = {mark for mark in ".," if mark in plain} or {"."}
    return next((i for i, match in enumerate(matches) if match and match[1] not in decimal), None)


def label_key(label: str) -> str:
    return re.sub(r"^([+-]?\d+)[.,]0+$", r"\1", label.casefold())


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map labels that differ only in case, or as 1 and 1.0 do, to their commonest spelling."""
    usual: dict[str, str] = {}
    mapped = {}
    for label, _ in Counter(labels).most_common():
        mapped[label] = usual.setdefault(label_key(label), label)
        if mapped[label] != label:
            log.warning("The label %r is taken as %r", label, mapped[label])
    return mapped
