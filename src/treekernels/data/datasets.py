"""A task's rows: storing them, and drawing subsets."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
import regex

from treekernels.data.groups import Groups, group_rows
from treekernels.data.table import Given
from treekernels.trees.sentence import Word
from treekernels.trees.tokens import IN_WORD
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, read_json, write_json
from treekernels.utils.store import Format
from treekernels.utils.vectors import first_of_each, shuffled

FORMAT = Format("data set", 2, older=(1,))  # in 2, a parsed word has its universal tag
NAME = 0  # the id of a row that is a class's name; a file's lines count from 1

_WORD_BREAK = regex.compile(rf"(?V1)[_[^{IN_WORD}]]+|(?<=[a-z])(?=[A-Z])")
_NAME_WORD = regex.compile(r"[^\s\d]{3,}|[^\s\d\x00-\u2fff]")  # an ideograph is one alone

Gold = str | float | tuple[str, ...]  # a class, a score, or a sorted set of labels


@dataclass(frozen=True)
class Row:
    """One example: a text or a pair of texts, with its label or score."""

    id: int  # the line in its file
    gold: Gold  # "" if it has none
    texts: list[str]
    given: list[Given] | None = None  # for each text, if the file holds parses or trees
    group: str | None = None  # from the column that the user named
    file: int | None = None  # its file's number from 1, if there are several training files

    @property
    def items(self) -> list[Any]:
        """The parses or trees that the file gave, or else the texts."""
        return self.given or self.texts


def gold_array(gold: Iterable[Any], sets: bool = False) -> np.ndarray:
    """Put gold values in a 1-D array. Sets of labels make an array of tuples."""
    listed = list(gold)
    sets = sets or any(isinstance(each, tuple) for each in listed[:1])
    return np.fromiter(listed, object, len(listed)) if sets else np.array(listed)


def queries_of(rows: Sequence[Row]) -> np.ndarray:
    """List each ranked pair's query, which is its first text."""
    return np.array([row.texts[0] for row in rows], object)


def groups_of(rows: Sequence[Row], ranked: bool) -> Groups:
    """Find the groups in which these rows are held out, or resampled."""
    texts = [text for row in rows for text in row.texts]
    return group_rows(texts, [row.gold for row in rows], [row.group for row in rows], ranked)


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


def check_gold(labels: Sequence[Any]) -> None:
    """Refuse labels or scores that cannot be learnt from."""
    if len(set(labels)) > 1:
        return
    if isinstance(labels[0], float | tuple):
        what = "score" if isinstance(labels[0], float) else "labels"
        raise InputError(f"the training rows all have the same {what}")
    raise InputError(f"the training rows have only one class, {labels[0]!r}")


def label_texts(labels: Iterable[Any], names: Mapping[Any, str] | None = None) -> dict[Any, str]:
    """Spell each class's name as words: `card_arrival` becomes `card arrival`.

    The result is empty unless every name has words, and different ones from all others. A class
    that is not in `names` is its own name.
    """
    classes = set(labels)
    if any(isinstance(own, tuple) for own in classes):  # sets of labels: each name has a set of one
        return {(k,): v for k, v in label_texts(set().union(*classes), names).items()}
    named = {label: (names or {}).get(label, label) for label in sorted(classes)}
    if unnamed := [label for label, name in named.items() if not isinstance(name, str)]:
        if names:
            raise InputError(f"class_names has no name for {unnamed[0]!r}; a list counts from 0")
        return {}
    texts = {k: " ".join(_WORD_BREAK.split(name)).strip().lower() for k, name in named.items()}
    words = {tuple(_NAME_WORD.findall(text)) for text in texts.values()}
    usable = all(words) and len(words) == len(texts) and all(len(t) < 200 for t in texts.values())
    return texts if usable else {}


def held_out(data: Dataset, share: float, seed: int, ranked: bool = False) -> Dataset:
    """Draw whole groups at random, until that share of the rows are test rows."""
    if data.test:
        raise InputError("a task has a test file or hold_out, not both")
    groups = groups_of(data.train, ranked).numbers
    # A group's turn is its first row's, so that a large one is no likelier.
    order = shuffled(len(groups), seed)
    order = groups[order[first_of_each(groups.tolist(), 1)[order]]]
    sizes = np.bincount(groups)[order]
    drawn = np.isin(groups, order[sizes.cumsum() - sizes / 2 < share * len(groups)])
    if drawn.all() or not drawn.any():
        raise InputError(f"a hold_out of {share} leaves no training rows, or no test rows")
    return Dataset([*compress(data.train, ~drawn)], [*compress(data.train, drawn)])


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
