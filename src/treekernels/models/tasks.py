"""The kinds of task. Each is a kind of row, such as a pair of texts, and a kind of target."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

from treekernels.data.cells import check_paired
from treekernels.data.datasets import Row
from treekernels.data.rows import Data, Shape
from treekernels.data.table import Record
from treekernels.models.targets import Classes, LabelSets, Ranking, Scores, Target
from treekernels.trees.tokens import entities_of, has_tags
from treekernels.utils.errors import InputError, located

_warn_once = cache(logging.getLogger(__name__).warning)


class RowKind(NamedTuple):
    """What one row is, and the kernels that suit it."""

    plural: str
    width: int  # texts in a row
    entities: bool  # whether each text has two
    auto: str | None  # the section under the config's `auto` that has its kernels
    on_words: str  # a model that needs neither an encoder nor a parser
    forms: tuple[str, str]  # for a kernel that comes without one: plain, and compositional
    on_trees: tuple[str, ...]  # the paper's best kernels


TEXT = RowKind("texts", 1, False, None, "ridge_ngrams", ("lct", "clct"), ("csptk_sum_clct",))
RELATION = TEXT._replace(
    plural="relations", entities=True, auto="relations", on_words="ridge_ptk_spans"
)
PAIR = RowKind(
    *("pairs", 2, False, "pairs", "ridge_word_edits"),
    forms=("grct", "cgrct"),
    on_trees=("ptk_grct", "csptk_dilation_cgrct"),
)


class Task(NamedTuple):
    """A kind of task: what a row is, and what is predicted for it."""

    name: str  # as stored models have it
    rows: str  # as messages call them
    row: RowKind
    target: Target

    @property
    def width(self) -> int:
        """The texts in a row."""
        return self.row.width

    @property
    def metric(self) -> str:
        return self.target.metric

    @property
    def shape(self) -> Shape:
        """The shape of a file of such rows."""
        kind = self.target
        sets, ranked = isinstance(kind, LabelSets), isinstance(kind, Ranking)
        return Shape(self.width == 2, self.scored, "texts", self.row.entities, sets, ranked)

    @property
    def scored(self) -> bool:
        """Whether the gold is a number."""
        return isinstance(self.target, Scores)

    @property
    def with_label_sets(self) -> "Task":
        rows = f"{self.row.plural} with sets of labels"
        return Task(f"{self.name} of label sets", rows, self.row, LabelSets())

    def require(self, option: str, shown: str | None = None) -> None:
        """Refuse an option that means nothing for this target. `shown` is how it was typed."""
        if option not in self.target.options:
            raise InputError(f"{shown or option} is not for {self.rows}")

    def rows_of(self, file: Data) -> list[Row]:
        """A file's rows, with their entities if this task reads any."""
        return file.rows(self.row.entities)

    def stream(self, file: Data) -> Iterator[tuple[Record, Row | None]]:
        """A file's rows one at a time, each with its cells. A bad row is None."""
        return file.checked(self.row.entities)

    def check_texts(self, texts: Sequence[str]) -> None:
        """Refuse a relation without its entities and too long a pair, and warn of stray tags."""
        check = entities_of if self.row.entities else check_paired
        for number, text in enumerate(texts, 1) if self.row != TEXT else ():
            with located(f"text {number}"):
                check(text)
        if not self.row.entities and any(map(has_tags, texts)):
            _warn_once("Tags such as <e1> are left out, since only a model of relations reads them")


TEXT_CLASSES = Task("text classifier", "texts with classes", TEXT, Classes())
TEXT_SCORES = Task("text regressor", "texts with scores", TEXT, Scores())
RELATIONS = Task("relation classifier", "relations", RELATION, Classes("relation_f1"))
PAIR_CLASSES = Task("pair classifier", "pairs with classes", PAIR, Classes())
PAIR_SCORES = Task("pair regressor", "pairs with scores", PAIR, Scores())
RANKING = Task("ranker", "queries with candidates", PAIR, Ranking())

_CLASSIFIERS = TEXT_CLASSES, RELATIONS, PAIR_CLASSES
TASKS: dict[Any, Task] = {
    task.name: task
    for task in (
        *_CLASSIFIERS,
        *(each.with_label_sets for each in _CLASSIFIERS),
        *(TEXT_SCORES, PAIR_SCORES, RANKING),
    )
}


def task_for(shape: Shape) -> Task:
    for task in TASKS.values():
        if task.shape == shape._replace(given="texts"):
            return task
    raise InputError(f"no model learns from {shape}")
