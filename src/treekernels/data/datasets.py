"""A task's rows: storing them, grouping duplicates, and drawing subsets."""

import hashlib
import logging
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treekernels.data.table import Given
from treekernels.trees.sentence import Word
from treekernels.trees.tokens import untagged
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, read_json, write_json
from treekernels.utils.store import Format
from treekernels.utils.vectors import draw_rows, first_of_each, shuffled

log = logging.getLogger(__name__)

FORMAT = Format("data set", 1)
NAME = 0  # the id of a row that is a class's name; a file's lines count from 1

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z])")

Gold = str | float | tuple[str, ...]  # a class, a score, or a sorted set of labels


@dataclass(frozen=True)
class Row:
    """One example: a text or a pair of texts, with its label or score."""

    id: int  # the line in its file
    gold: Gold  # "" if it has none
    texts: list[str]
    given: list[Given] | None = None  # for each text, if the file holds parses or trees
    group: str | None = None  # from the column that the user named

    @property
    def items(self) -> list[Any]:
        """The parses or trees that the file gave, or else the texts."""
        return self.given or self.texts

    @property
    def key(self) -> str:
        """A string that is equal for duplicate rows, which must share a fold."""
        return example_key(self.texts)


def gold_array(gold: Iterable[Any], sets: bool = False) -> np.ndarray:
    """Put gold values in a 1-D array. Sets of labels make an array of tuples."""
    listed = list(gold)
    sets = sets or any(isinstance(each, tuple) for each in listed[:1])
    return np.fromiter(listed, object, len(listed)) if sets else np.array(listed)


def queries_of(rows: Sequence[Row]) -> np.ndarray:
    """List each ranked pair's query, which is its first text."""
    return np.array([row.texts[0] for row in rows], object)


def groups_of(rows: Sequence[Row], ranked: bool) -> list[int]:
    """Number the groups of rows that must share a fold: duplicates, and the user's groups.

    A ranking is grouped by query, since pairs in both orders would chain into one group.
    """
    keys = queries_of(rows) if ranked else [row.key for row in rows]
    return fold_groups(keys, [row.group for row in rows])


@dataclass(frozen=True)
class Dataset:
    """A task's training and test rows.

    Later stages keep one order: training rows and then test rows, a pair's texts adjacent.
    Without test rows, the training rows are scored by cross-validation.
    """

    train: list[Row]
    test: list[Row]

    @property
    def texts(self) -> list[str]:
        return [text for row in self.train + self.test for text in row.texts]

    @property
    def items(self) -> list[Any]:
        return [item for row in self.train + self.test for item in row.items]

    def save(self, path: StrPath) -> None:
        splits = {split: list(map(_serialize, rows)) for split, rows in vars(self).items()}
        write_json(path, FORMAT.header() | splits)

    @classmethod
    def load(cls, path: StrPath) -> "Dataset":
        stored = read_json(path)
        FORMAT.check(stored, path)
        return cls(*([_deserialize(**row) for row in stored[split]] for split in ("train", "test")))


def _serialize(row: Row) -> dict[str, Any]:
    return {key: value for key, value in vars(row).items() if value is not None}


def _deserialize(gold: Any, given: list[Any] | None = None, **row: Any) -> Row:
    if given and not isinstance(given[0], dict):
        given = [[Word(*word) for word in sentence] for sentence in given]
    return Row(**row, gold=tuple(gold) if isinstance(gold, list) else gold, given=given)


def example_key(texts: Iterable[str]) -> str:
    """Identify an example, ignoring case, punctuation, entities and a pair's order."""
    plain = map(untagged, texts)
    return "\t".join(sorted(" ".join(re.findall(r"\w+", t.casefold())) or t for t in plain))


def row_digests(texts: Sequence[str], width: int) -> np.ndarray:
    """Hash each row's `example_key` to 64 bits. Models store these, so they must not change."""
    keys = (example_key(texts[at : at + width]) for at in range(0, len(texts), width))
    digests = (hashlib.sha256(key.encode(errors="replace")).digest()[:8] for key in keys)
    return np.frombuffer(b"".join(digests), "<u8")


def fold_groups(*columns: Any) -> list[int]:
    """Number the groups of rows that share a value in any column, also through other rows.

    A column may be None, and so may a row's value.
    """
    leaders = list(range(len(columns[0])))

    def leader(row: int) -> int:
        while leaders[row] != row:
            leaders[row] = row = leaders[leaders[row]]
        return row

    for column in (each for each in columns if each is not None):
        firsts: dict[Any, int] = {}
        for row, value in enumerate(column):
            if value is not None:
                leaders[leader(row)] = leader(firsts.setdefault(value, row))
    return list(map(leader, range(len(leaders))))


def check_gold(labels: Sequence[Any], groups: Sequence[str | int]) -> None:
    """Refuse labels or scores that cannot be learnt from, and warn of classes with one text."""
    if isinstance(labels[0], float | tuple):
        if len(set(labels)) < 2:
            what = "score" if isinstance(labels[0], float) else "labels"
            raise InputError(f"the training rows all have the same {what}")
        return
    sizes = Counter(label for label, _ in dict.fromkeys(zip(labels, groups, strict=True)))
    if len(sizes) < 2:
        raise InputError(f"the training rows have only one class, {labels[0]!r}")
    if rare := [label for label, size in sizes.items() if size < 2]:
        others = f", like {len(rare) - 1} more of the {len(sizes)} classes" * (len(rare) > 1)
        log.warning(
            "The class %r has 1 distinct example%s, so the held-out score counts it as wrong",
            *(rare[0], others),
        )


def label_texts(labels: Iterable[Any]) -> dict[Any, str]:
    """Spell each class's name as words: `card_arrival` becomes `card arrival`.

    The result is empty unless every name has words, and different ones from all others.
    """
    classes = set(labels)
    if any(isinstance(own, tuple) for own in classes):  # sets of labels: each name has a set of one
        return {(k,): v for k, v in label_texts(x for own in classes for x in own).items()}
    if not all(isinstance(label, str) for label in classes):
        return {}
    texts = {label: " ".join(_WORD_BREAK.split(label)).strip().lower() for label in sorted(classes)}
    words = {tuple(re.findall(r"[^\W\d]{3,}|[^\W\d\x00-\u2fff]", text)) for text in texts.values()}
    usable = all(words) and len(words) == len(texts) and all(len(t) < 200 for t in texts.values())
    return texts if usable else {}


def held_out(data: Dataset, share: float, seed: int, ranked: bool = False) -> Dataset:
    """Make a random share of the rows, or of their groups or queries, the test rows."""
    if data.test:
        raise InputError("a task has a test file or hold_out, not both")
    units = groups = groups_of(data.train, ranked)
    if ranked or data.train[0].group is not None:
        units = list(dict.fromkeys(groups))
    drawn = {units[at] for at in draw_rows(len(units), round(share * len(units)), seed)}
    if not 0 < len(drawn) < len(set(groups)):
        raise InputError(f"a hold_out of {share} leaves no training rows, or no test rows")
    rows = list(zip(data.train, groups, strict=True))
    return Dataset(*([r for r, own in rows if (own in drawn) == test] for test in (False, True)))


def with_few(data: Dataset, per_class: int, seed: int) -> Dataset:
    """Keep at most `per_class` training rows of each class, drawn at random."""
    order = shuffled(len(data.train), seed)
    kept = order[first_of_each((data.train[row].gold for row in order), per_class)]
    return Dataset([data.train[row] for row in sorted(kept)], data.test)


def with_names(data: Dataset) -> Dataset:
    """Add each class's name as a training row. With few examples, it says much about a class."""
    names = label_texts(row.gold for row in data.train).items()
    return Dataset(data.train + [Row(NAME, label, [text]) for label, text in names], data.test)


def name_count(data: Dataset) -> int:
    """Count the training rows that `with_names` added."""
    return sum(row.id == NAME for row in data.train)
