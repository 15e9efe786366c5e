"""Checking and normalising the texts, trees, labels and scores in a table's cells."""

import html
import json
import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from treekernels.data.table import Listed, Record, Table, stored_value
from treekernels.trees import brackets
from treekernels.trees.forest import tree_starts
from treekernels.trees.sentence import Sentence, sentences_in, split_compound
from treekernels.trees.splitting import MOST_UNSPLIT
from treekernels.trees.tokens import tokens_of, untagged
from treekernels.trees.tree import FOREST, FlatNode, Tree, _unflatten
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)

MAX_WORDS, MAX_TOKENS, MAX_CHARACTERS = 100_000, 200_000, 1_000_000  # of a text
MAX_PAIRED = 5_000  # tokens of a pair's text, each of which is compared with all of the other's
MAX_TOKEN = 10_000  # characters
MAX_NODES, MAX_FOREST = 10_000, 500_000  # of a given tree: in one sentence, and in all

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # from full-width ASCII
_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")
_ELEMENTS = "a b i u p br hr em li ul ol td tr div img pre span code font table strong blockquote"
# Other words in angle brackets, such as <user> or <unk>, are placeholders.
_MARKUP = re.compile(
    rf"</(?!e[12]>)[a-z]\w*>|<(?:h[1-6]|{_ELEMENTS.replace(' ', '|')}) ?/?>|<[a-z]\w* [\w-]+=|<!--",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{2,8};")

MARKUP_NOTICE = "tags such as <b> and entities such as &amp; are read as words; remove them first"

SEPARATOR = "|"  # to join labels that came as a list
_USUAL_SEPARATORS = "|#;,"

ANSWER = "answer"  # Prodigy's column for whether the annotator agreed with the label
_REFUSALS = {"reject", "ignore"}
# Labels that often mean "unlabelled".
_MARKERS = {"-", "--", "?", "_", "na", "n/a", "#n/a", "nan", "null", "unlabeled", "unlabelled"}


def has_markup(text: str) -> bool:
    entities = _ENTITY.findall(text)
    return bool(_MARKUP.search(text)) or any(len(html.unescape(x)) < 3 for x in entities)


def tidy(text: str) -> str:
    """Collapse white space, and normalise to Unicode's NFC."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def checked_text(text: str) -> str:
    """Tidy a text, and refuse one that is empty, too long or not valid Unicode."""
    # An encoder may make a word piece of each part of a Hangul syllable or a ligature.
    text = tidy(text)
    if len(unicodedata.normalize("NFKD", text[: MAX_CHARACTERS + 1])) > MAX_CHARACTERS:
        decomposed = " when decomposed" * (len(text) <= MAX_CHARACTERS)
        raise InputError(f"the text has more than {MAX_CHARACTERS:,} characters{decomposed}")
    if not (plain := untagged(text)):
        raise InputError("the text is empty")
    if len(text) > MAX_TOKEN:
        _check_words(plain)
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError("the text holds a NUL or an invalid Unicode character")
    return text


def _check_words(text: str) -> None:
    if text.count(" ") >= MAX_WORDS:
        raise InputError(f"the text has more than {MAX_WORDS:,} words")
    # Each token is a tree's node, and spaCy makes one of each underscore in a run.
    if len(tokens := tokens_of(text.replace("__", "--"))) > MAX_TOKENS:
        raise InputError(f"the text has more than {MAX_TOKENS:,} words and marks")
    if max(map(len, tokens)) > MAX_TOKEN:
        raise InputError(f"the text has a word of more than {MAX_TOKEN:,} characters")


def check_paired(text: str) -> None:
    """Refuse a text that is too long to be one of a pair."""
    if len(text) > MAX_PAIRED and len(tokens_of(text)) > MAX_PAIRED:
        raise InputError(
            f"a pair's text has more than {MAX_PAIRED:,} words and marks; cut it into passages"
        )


def check_parse(parse: Sentence) -> None:
    """Refuse a given parse that is too long."""
    if len(parse) > MAX_TOKENS:
        raise InputError(f"the text has more than {MAX_TOKENS:,} words and marks")
    if any(len(own) > MOST_UNSPLIT for _, own in sentences_in(parse)):
        raise InputError(f"the sentence has more than {MOST_UNSPLIT:,} words")


def checked_tree(text: str) -> Tree:
    """Make a tree of a user's brackets, with the checks of `checked_nodes`."""
    return _unflatten(checked_nodes(text))


def checked_nodes(text: str) -> list[FlatNode]:
    """Read a tree's brackets, and refuse one that is too large or has a bad COMP label."""
    # The length is tested first, so that a huge tree is never parsed.
    is_forest = text.lstrip("( ").startswith(f"{FOREST}##")
    most = MAX_FOREST if is_forest else MAX_NODES
    if len(text) > 200 * most or len(nodes := brackets.parse(text)) > most:
        raise InputError(f"the tree has more than {most:,} nodes")
    if len(nodes) > MAX_NODES:
        sizes = np.diff(tree_starts(np.array([arity for *_, arity in nodes[1:]])))
        if sizes.max() > MAX_NODES:
            raise InputError(f"a sentence's tree has more than {MAX_NODES:,} nodes")
    for kind, label, _, _ in nodes:
        if kind == "COMP":
            split_compound(label)
    return nodes


def may_be_thousands(cells: Sequence[str]) -> int | None:
    """Find the first cell like 1,234 whose separator no other cell shows to be decimal."""
    matches = [_THOUSANDS.fullmatch(cell.strip()) for cell in cells]
    plain = "".join(cell for cell, match in zip(cells, matches, strict=True) if not match)
    decimal = {mark for mark in ".," if mark in plain} or {"."}
    return next((i for i, match in enumerate(matches) if match and match[1] not in decimal), None)


def label_key(label: str) -> str:
    """Normalise a label, so that `Spam` equals `spam`, and `1.0` equals `1`. 1,000 does not."""
    return re.sub(r"^([+-]?\d+)[.,](?!000$)0+$", r"\1", label.translate(_NARROW).lower())


def spellings(labels: Iterable[str]) -> dict[str, str]:
    """Map labels that differ only in case, or as 1 and 1.0 do, to their commonest spelling."""
    usual: dict[str, str] = {}
    mapped = {}
    for label, _ in Counter(labels).most_common():
        mapped[label] = usual.setdefault(label_key(label), label)
        if mapped[label] != label:
            notice = "The label %r is taken as %r; --exact-labels (exact_labels) keeps them apart"
            log.warning(notice, label, mapped[label])
    return mapped


def labels_in(cell: str, separator: str | None) -> tuple[str, ...]:
    """Split a cell into its distinct labels, sorted."""
    if isinstance(cell, Listed):
        labels = [each if isinstance(each, str) else json.dumps(each) for each in json.loads(cell)]
    else:
        labels = cell.split(separator) if separator else [cell]
    return tuple(sorted(set(map(tidy, labels)) - {""}))


def likely_separator(labels: Iterable[str]) -> tuple[str, str] | None:
    """Find a label like `a|b` beside the labels `a` and `b`. Return the separator and it."""
    known = set(labels)
    for label in sorted(known):
        for mark in _USUAL_SEPARATORS:
            if len(parts := labels_in(label, mark)) > 1 and known.issuperset(parts):
                return mark, label
    return None


def check_separator(separator: str, labels: Sequence[object]) -> None:
    """Refuse a separator that is part of a label, since joined labels would be ambiguous."""
    if held := [label for label in map(str, labels) if separator in label]:
        raise InputError(
            f"the label {held[0]!r} holds {separator!r}; give another --label-separator"
        )


def skip_rows(table: Table, unwanted: Callable[[Record], Any], what: str, if_all: str) -> Table:
    """Leave out the unwanted rows with a warning, or raise `if_all` if none would be left."""
    if not (lines := [record.line for record in table.records if unwanted(record)]):
        return table
    if not (kept := [record for record in table.records if not unwanted(record)]):
        raise InputError(f"{table.source}: {if_all}")
    log.warning("%s: the first of %d %s row(s), skipped", table.place(lines[0]), len(lines), what)
    return table._replace(records=kept)


def skip_unlabelled(table: Table, gold: int, skipped: Any) -> Table:
    """Leave out the rows that an annotator refused, and those with one of the `skipped` labels."""
    at = table.columns.index(ANSWER) if ANSWER in table.columns else gold
    if at != gold and {record.cells[at] for record in table.records} <= {"accept", "", *_REFUSALS}:
        table = skip_rows(
            table,
            lambda record: record.cells[at] in _REFUSALS,
            "rejected or ignored",
            "no annotation was accepted",
        )
    skipped = skipped if isinstance(skipped, list | tuple) else [skipped]
    if not (keys := {label_key(str(label)) for label in skipped}):
        return table

    def is_marked(record: Record) -> bool:
        cell = record.cells[gold]
        labels = labels_in(cell or stored_value(cell), None)
        return bool(labels) and keys.issuperset(map(label_key, labels))

    return skip_rows(table, is_marked, "unlabelled", "every row has a label that is to be skipped")


def likely_markers(labels: set[str]) -> list[str]:
    """Pick the labels that often mean "unlabelled". Beside + and 1, - and -1 are classes."""
    keys = set(map(label_key, labels))
    markers = _MARKERS - {"-", "--"} if "+" in keys else _MARKERS
    if not keys & {"1", "+1"} or "2" in keys and "-2" not in keys:
        markers = markers | {"-1"}
    return sorted(label for label in labels if label_key(label) in markers or label == "None")
