"""Reading a user's file as checked rows, and finding what is wrong with each bad one."""

import logging
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

from treekernels.data import cells
from treekernels.data.bad_rows import BadRows
from treekernels.data.cells import labels_in, likely_separator
from treekernels.data.columns import (
    TEXT_ROLES,
    TREES,
    Roles,
    check_is_header,
    normal_name,
    text_roles,
)
from treekernels.data.datasets import Gold, Row
from treekernels.data.escapes import without_escapes
from treekernels.data.formats import opened
from treekernels.data.label_cells import with_labels_read
from treekernels.data.nested import with_roles
from treekernels.data.offsets import doubt_about, with_tags
from treekernels.data.table import (
    Faulty,
    Given,
    Layout,
    Listed,
    Marks,
    Names,
    Notices,
    NotText,
    Record,
    Table,
)
from treekernels.trees.phrases import words_among
from treekernels.trees.tokens import entities_of, has_tags
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.text import is_number, parse_score, some

log = logging.getLogger(__name__)

_RELEVANCE = {"true": "1", "false": "0", "yes": "1", "no": "0"}


class Shape(NamedTuple):
    """The kind of rows in a file."""

    pairs: bool = False
    scored: bool = False  # else they have labels, or nothing
    given: str = "texts"  # or "parses", or "trees"
    entities: bool = False  # whether each text marks two entities
    sets: bool = False  # whether a row has any number of labels
    ranked: bool = False  # whether a pair is a query and a candidate

    def __str__(self) -> str:
        kind = "ranked " if self.ranked else "scored " * self.scored
        more = " with entities" * self.entities + " with sets of labels" * self.sets
        return f"{kind}{'pairs of ' * self.pairs}{self.given}{more}"


class Data(NamedTuple):
    """A file's table, with the roles of its columns and the options that it was read with."""

    table: Table
    roles: Roles
    layout: Layout

    @classmethod
    def read(
        cls,
        path: StrPath,
        layout: Layout,
        *,
        labelled: bool | None = True,
        like: Shape | None = None,
        preferred: Sequence[Layout] = (),
    ) -> "Data":
        """Read a whole file into memory, without the rows that count as unlabelled.

        With `labelled` None, labels are optional. `like` is the training file's shape, since a
        few test rows may not show the kind of gold. `preferred` are layouts to try first.
        """
        with opened(path, layout) as tables:
            table, roles, layout = cls.preferring(preferred, tables, layout, labelled)
            table = table.held()
        for record in (record for record in table.records if record.fault):
            record.cells[:] = [""] * len(record.cells)  # or they might sway the kind of gold
        if roles.gold is not None:
            table = with_labels_read(table, roles.gold, layout, roles.scored or layout.rank)
            table = cells.skip_unlabelled(table, roles.gold, layout.skip_label)
            roles = _with_kind_of_gold(roles, table, layout, like)
        return cls(table, roles, layout)

    @classmethod
    def preferring(
        cls,
        choices: Sequence[Layout],
        tables: Callable[[Layout], Table],
        layout: Layout,
        labelled: bool | None,
    ) -> "Data":
        """Read a table by the first of these layouts that fits it, or else by `layout`."""
        for choice in choices:
            try:
                with_roles(table := tables(choice), choice, labelled)
            except InputError:
                continue
            if table.columns != ["text"]:  # or it is any file, taken as plain lines
                layout = choice
                break
        data = cls.of(tables(layout), layout, labelled)
        texts = [data.table.columns[at] for at in data.roles.texts]
        guessed = not layout.columns.keys() & data.text_columns and len(data.table.own_columns) > 1
        unusual = list(map(normal_name, texts)) not in (["text"], ["texta", "textb"])
        missed = any(choice.columns.keys() & TEXT_ROLES for choice in choices)
        if guessed and (missed or unusual and (choices or not labelled)):
            notice = "%s: the texts are read from %s; for another column, give --%s"
            option = "text" if len(texts) == 1 else "text-a and --text-b"
            log.info(notice, data.table.source, some(texts), option)
        return data

    @classmethod
    def of(cls, table: Table, layout: Layout, labelled: bool | None) -> "Data":
        """Give a table's columns their roles, without reading its records into memory."""
        whole, roles = with_roles(table, layout, labelled)
        with located(table.source):
            if layout.rank and len(roles.texts) != 2:
                raise InputError(
                    "a ranking needs a query and a candidate; name them with --text-a and --text-b"
                )
        check_is_header(whole, roles)
        table = without_escapes(table, roles)  # before any columns are joined
        return cls(with_roles(table, layout, labelled)[0] if whole.added else table, roles, layout)

    @property
    def shape(self) -> Shape:
        kind = "trees" if self.tree_names else "parses" if self.example else "texts"
        (first, *second), roles = self.roles.texts, self.roles
        texts = filter(str.strip, (record.cells[first] for record in self.table.records))
        tags = Counter(map(has_tags, texts))
        entities = bool(roles.offsets) or not second and tags[True] >= max(tags[False], 1)
        return Shape(bool(second), roles.scored, kind, entities, roles.sets, self.layout.rank)

    @property
    def example(self) -> Given | None:
        """The first sound parse or trees that the file gives for a text, if it gives any."""
        first = None
        for record in (record for record in self.table.records if not record.fault):
            if not (given := self._given(record)):
                break
            first = first or given[0]
            with suppress(InputError):
                _text("", given[0], set(given[0]) if isinstance(given[0], dict) else set())
                return given[0]
        return first

    @property
    def tree_names(self) -> list[str]:
        return list(self.example) if isinstance(self.example, dict) else []

    @property
    def text_columns(self) -> dict[str, Names]:
        """The name of the column for each role that makes up a text or a pair."""
        return {role: self.table.name_of(at) for role, at in text_roles(self.roles).items()}

    def checked(self, entities: bool) -> Iterator[tuple[Record, Row | None]]:
        """Yield each record with its row or, if it is bad, with its fault and None.

        `entities` says if a row must have them.
        """
        names, notices = set(self.tree_names), Notices(self.table.source, self.table.unit)
        for record in self.table.records:
            try:
                row = self._row(record, entities, names)
            except InputError as error:
                yield record._replace(fault=str(error)), None
                continue
            if entities and self.roles.offsets and (doubt := doubt_about(self._tagged(record))):
                notices.add(row.id, doubt)
            if not row.given and any(map(cells.has_markup, row.texts)):
                notices.add(row.id, cells.MARKUP_NOTICE)
            yield record, row
        notices.give()

    def good(self, entities: bool) -> tuple[list[Record], list[Row]]:
        """List the good rows. Any bad ones are an error, unless the layout says to skip them."""
        records, rows, bad = [], [], BadRows(self.table)
        for record, row in self.checked(entities):
            bad.count(record)
            if row:
                records.append(record)
                rows.append(row)
        if self.layout.skip_incomplete:
            bad.report("skipped")
        else:
            bad.refuse()
        return records, rows

    def rows(self, entities: bool | None = None) -> list[Row]:
        """List the good rows, after checking their labels and scores against each other."""
        records, rows = self.good(self.shape.entities if entities is None else entities)
        self._give_notices(rows)
        if self.roles.gold is not None and self.roles.scored:
            scores = [record.cells[self.roles.gold] for record in records]
            if (index := cells.may_be_thousands(scores)) is not None:
                raise InputError(
                    f"{self.table.place(rows[index].id)}: the score {scores[index]!r} may hold "
                    "thousands or decimals; write the scores with a decimal point"
                )
        return with_merged_spellings(rows, self.layout)

    def _row(self, record: Record, entities: bool, names: set[str]) -> Row:
        if fault := record.fault or self._what_is_missing(record):
            raise InputError(fault)
        texts = [_usable(record.cells[index]) for index in self.roles.texts]
        texts = [self._tagged(record)] if entities and self.roles.offsets else texts
        given = self._given(record) if names or record.given else None
        texts = [_text(text, beside, names) for text, beside in zip_longest(texts, given or [])]
        if entities:
            entities_of(texts[0])
        for text in texts if len(texts) == 2 else ():
            cells.check_paired(text)
        return Row(record.line, self._gold(record), texts, given, self._group(record))

    def _given(self, record: Record) -> list[Given] | None:
        if record.given:
            return record.given
        if all(normal_name(self.table.columns[index]) in TREES for index in self.roles.texts):
            return [{"": record.cells[index]} for index in self.roles.texts]
        return None

    def _what_is_missing(self, record: Record) -> str:
        if not record.given and not all(record.cells[at].strip() for at in self.roles.texts):
            return "the text is empty"
        if self.roles.gold is None or self.roles.sets:
            return ""
        if not labels_in(record.cells[self.roles.gold], None):
            return f"the {'score' if self.roles.scored else 'label'} is missing"
        return ""

    def _gold(self, record: Record) -> Gold:
        if self.roles.gold is None:
            return ""
        cell = record.cells[self.roles.gold]
        if self.roles.scored:
            cell = cells.tidy(_usable(cell))
            return parse_score(_RELEVANCE.get(cell.lower(), cell) if self.layout.rank else cell)
        cell = cell if isinstance(cell, Listed) else _usable(cell)
        labels = labels_in(cell, self.layout.label_separator)
        return labels if self.roles.sets else labels[0]

    def _group(self, record: Record) -> str | None:
        if self.roles.group is None:
            return None
        if not (group := cells.tidy(record.cells[self.roles.group])):
            raise InputError("the group is missing")
        return group

    def _tagged(self, record: Record) -> str:
        """Put tags round the entities that the record gives as offsets."""
        offsets = [record.cells[at] for at in self.roles.offsets]
        return with_tags(record.cells[self.roles.texts[0]], offsets, self.roles.unit)

    def _give_notices(self, rows: Sequence[Row]) -> None:
        """Warn of labels that may not be meant as they were read."""
        place, gold = self.table.place, [row.gold for row in rows]
        if empty := [row.id for row in rows if row.gold == ()]:
            log.warning(
                "%s: the first of %d row(s) that have no label", place(empty[0]), len(empty)
            )
        labels = {label for label in gold if isinstance(label, str)}
        if found := likely_separator(labels):
            log.warning("%r is one class; for several, give --label-separator %r", *found[::-1])
        for label in cells.likely_markers(labels):
            log.warning(
                "%s: %r is a class, of %d row(s). If it stands for no label, leave them out with "
                "--skip-label=%s (skip_label)",
                *(place(rows[gold.index(label)].id), label, gold.count(label), shlex.quote(label)),
            )
        if labels and all(map(is_number, labels)) and any(parse_score(x) % 1 for x in labels):
            log.warning("The labels are taken as classes; for numbers, name the column as --score")


def _with_kind_of_gold(roles: Roles, table: Table, layout: Layout, like: Shape | None) -> Roles:
    """Decide whether the gold column holds classes, scores or sets of labels."""
    golds = [record.cells[roles.gold or 0] for record in table.records]
    # Some sets of scored pairs call their score a label.
    unnamed = len(roles.texts) == 2 and not ("label" in layout.columns or layout.label_separator)
    numbers = [parse_score(gold) for gold in golds if unnamed and is_number(gold)]
    graded = 2 * len(numbers) > len(golds) and any(number % 1 for number in numbers)
    if roles.scored or layout.rank or (like.scored if like else graded):
        if layout.label_separator:
            raise InputError(f"{table.source}: --label-separator is for labels, not for scores")
        return roles._replace(scored=True)
    lists = (gold for gold in golds if isinstance(gold, Listed))
    several = any(isinstance(gold, Marks) or len(labels_in(gold, None)) > 1 for gold in lists)
    return roles._replace(sets=several or bool(layout.label_separator or like and like.sets))


def _usable(cell: str) -> str:
    if isinstance(cell, Faulty):
        raise InputError(str(cell))
    if isinstance(cell, NotText):
        raise InputError(f"{cell[:60]} is not a text, a label or a score")
    return cell


def _text(cell: str, given: Given | None, names: set[str]) -> str:
    """Return the row's readable text, after checking the parse or trees given with it."""
    if given is None:
        return cells.checked_text(cell)
    if not isinstance(given, dict):
        cells.check_parse(given)
        return cells.tidy(cell)
    if given.keys() != names:
        raise InputError(f"the trees are {sorted(given)}, but the first row's are {sorted(names)}")
    first, *_ = map(cells.checked_nodes, given.values())
    is_text = cell not in ("", *given.values())
    return cells.tidy(cell if is_text else " ".join(words_among(first).values()))


def with_merged_spellings(rows: Sequence[Row], layout: Layout) -> list[Row]:
    """Give the labels that differ only in their spelling the commonest one."""
    if layout.exact_labels:
        return list(rows)
    sets = (row.gold if isinstance(row.gold, tuple) else [row.gold] for row in rows)
    usual = cells.spellings(label for own in sets for label in own if isinstance(label, str))

    def merged(gold: Gold) -> Gold:
        if isinstance(gold, tuple):
            return tuple(sorted({usual[label] for label in gold}))
        return usual[gold] if isinstance(gold, str) else gold

    return [replace(row, gold=merged(row.gold)) for row in rows]
