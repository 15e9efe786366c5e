"""Labelled texts and text pairs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from treekernels.data.duplicates import example_key, fold_groups
from treekernels.data.table import Given
from treekernels.trees.sentence import Word
from treekernels.utils.files import StrPath, read_json, write_json
from treekernels.utils.store import Format

FORMAT = Format("data set", 1)

Gold = str | float | tuple[str, ...]  # a class, a score, or a sorted set of labels


@dataclass(frozen=True)
class Row:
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
    """With one dimension. Only sets of labels, which are tuples, make an array of objects."""
    listed = list(gold)
    sets = sets or any(isinstance(each, tuple) for each in listed[:1])
    return np.fromiter(listed, object, len(listed)) if sets else np.array(listed)


def queries_of(rows: Sequence[Row]) -> np.ndarray:
    return np.array([row.texts[0] for row in rows], object)


def groups_of(rows: Sequence[Row], ranked: bool) -> list[int]:
    """A ranking goes by queries, which pairs in both orders would chain into one group."""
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
