"""From a user's file to checked rows."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from treekernels.data import cells
from treekernels.data.columns import TREES, Roles, find_roles, normal_name
from treekernels.data.datasets import Dataset, Row
from treekernels.data.formats import read_table
from treekernels.data.table import Given, Layout, NotText, Record, Table
from treekernels.trees.phrases import words_of
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.text import is_number, parse_score

log = logging.getLogger(__name__)


class Shape(NamedTuple):
    """The kind of rows in a file: single or paired, classed or scored, text or parsed."""

    pairs: bool = False
    scored: bool = False  # else they have classes, or nothing
    given: str = "texts"  # or "parses", or "trees"

    def __str__(self) -> str:
        return f"{'scored ' * self.scored}{'pairs of ' * self.pairs}{self.given}"


class Data(NamedTuple):
    """A table whose columns have their roles."""

    table: Table
    roles: Roles

    @classmethod
    def read(cls, path: StrPath, layout: Layout, *, labelled: bool | None = True) -> "Data":
        table = read_table(path, layout)
        with located(table.source):
            roles = find_roles(table.columns, {} if layout.labels else layout.columns, labelled)
        data = cls(table, roles)
        if layout.skip_incomplete and (lines := [r.line for r in table.records if data._lacks(r)]):
            if not (records := [record for record in table.records if not data._lacks(record)]):
                raise InputError(f"{table.source}: no row is complete")
            log.warning(
                "%s: the first of %d incomplete row(s), skipped", table.place(lines[0]), len(lines)
            )
            table = table._replace(records=records)
        if roles.gold is not None and len(roles.texts) == 2 and "label" not in layout.columns:
            # Some sets of scored pairs call their score a label.
            golds = (record.cells[roles.gold] for record in table.records)
            numbers = [parse_score(gold) for gold in golds if is_number(gold)]
            if 2 * len(numbers) > len(table.records) and any(number % 1 for number in numbers):
                roles = roles._replace(scored=True)
        return cls(table, roles)

    @property
    def shape(self) -> Shape:
        kind = "trees" if self.tree_names else "parses" if self.example else "texts"
        return Shape(len(self.roles.texts) == 2, self.roles.scored, kind)

    @property
    def example(self) -> Given | None:
        """The parse or the trees that come with the file's first text, if any."""
        given = self._given(self.table.records[0])
        return given[0] if given else None

    @property
    def tree_names(self) -> list[str]:
        return list(self.example) if isinstance(self.example, dict) else []

    @property
    def text_columns(self) -> dict[str, str]:
        roles = ["text_a", "text_b"] if self.shape.pairs else ["text"]
        return {r: self.table.columns[i] for r, i in zip(roles, self.roles.texts, strict=True)}

    def rows(self) -> list[Row]:
        """Check each record of the table, and return it as a row."""
        rows, names = [], set(self.tree_names)
        for record in self.table.records:
            with located(self.table.place(record.line)):
                if self.roles.gold is not None and (fault := self._lacks(record)):
                    raise InputError(
                        f"{fault}; --skip-incomplete (skip_incomplete) skips such rows"
                    )
                texts = [_usable(record.cells[index]) for index in self.roles.texts]
                given = self._given(record)
                texts = [_text(t, beside, names) for t, beside in zip_longest(texts, given or [])]
                rows.append(Row(record.line, self._gold(record), texts, given))
        if self.roles.gold is not None and self.roles.scored:
            scores = [record.cells[self.roles.gold] for record in self.table.records]
            if (index := cells.may_be_thousands(scores)) is not None:
                raise InputError(
                    f"{self.table.place(rows[index].id)}: the score {scores[index]!r} may hold "
                    "thousands or decimals; write the scores with a decimal point"
                )
        return _with_merged_spellings(rows)

    def _given(self, record: Record) -> list[Given] | None:
        if record.given:
            return record.given
        if all(normal_name(self.table.columns[index]) in TREES for index in self.roles.texts):
            return [{"": record.cells[index]} for index in self.roles.texts]
        return None

    def _lacks(self, record: Record) -> str:
        """What is missing, if anything."""
        if not record.given and not all(record.cells[at].strip() for at in self.roles.texts):
            return "the text is empty"
        if self.roles.gold is not None and not record.cells[self.roles.gold].strip():
            return f"the {'score' if self.roles.scored else 'label'} is missing"
        return ""

    def _gold(self, record: Record) -> str | float:
        if self.roles.gold is None:
            return ""
        cell = cells.tidy(_usable(record.cells[self.roles.gold]))
        return parse_score(cell) if self.roles.scored else cell


def read_dataset(
    train: StrPath,
    test: StrPath | None,
    layout: Layout,
    shape: Shape,
    test_labels: str | None = None,
) -> Dataset:
    """Read a task's training and test files, which must have the expected `shape`."""
    first = Data.read(train, layout)
    if first.shape != shape:
        raise InputError(
            f"{train} holds {first.shape}, not {shape}; give its task a format and columns"
        )
    rows = first.rows()
    if test is None:
        return Dataset(rows, [])
    gold = {"score" if first.roles.scored else "label": first.table.columns[first.roles.gold or 0]}
    second = Data.read(test, layout := replace(layout, labels=test_labels))
    # A few scores may all be whole numbers.
    if first.shape.pairs and second.shape.pairs and second.roles.scored != first.roles.scored:
        second = Data.read(test, replace(layout, columns=layout.columns | gold))
    if second.shape != first.shape:
        raise InputError(f"{train} holds {first.shape}, but {test} holds {second.shape}")
    both = _with_merged_spellings(rows + second.rows())
    return Dataset(both[: len(rows)], both[len(rows) :])


def _usable(cell: str) -> str:
    if isinstance(cell, NotText):
        raise InputError(f"{cell[:60]} is not a text, a label or a score")
    return cell


def _text(cell: str, given: Given | None, names: set[str]) -> str:
    """Return the row's readable text, after checking the parse or trees given with it."""
    if given is None:
        return cells.checked_text(cell)
    if not isinstance(given, dict):
        if len(given) > cells.MAX_WORDS:
            raise InputError(f"the sentence has more than {cells.MAX_WORDS:,} words")
        return cells.tidy(cell)
    if given.keys() != names:
        raise InputError(f"the trees are {sorted(given)}, but the first row's are {sorted(names)}")
    trees = list(map(cells.checked_tree, given.values()))
    return cells.tidy(cell if cell not in ("", given.get("")) else " ".join(words_of(trees[0])))


def _with_merged_spellings(rows: Sequence[Row]) -> list[Row]:
    usual = cells.spellings(row.gold for row in rows if isinstance(row.gold, str))
    return [replace(r, gold=usual[r.gold]) if isinstance(r.gold, str) else r for r in rows]
