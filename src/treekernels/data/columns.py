"""Finding a table's header, and the columns that hold the texts and the labels or scores."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from treekernels.data.table import (
    MAX_COLUMNS,
    MAX_EMPTY_TEXTS,
    Layout,
    Names,
    Record,
    Streamed,
    Table,
    check_limit,
    names_in,
)
from treekernels.utils.errors import InputError
from treekernels.utils.text import is_number, some

log = logging.getLogger(__name__)

TEXT_ROLES = ("text", "text_a", "text_b")
ROLES = (*TEXT_ROLES, "label", "score")
OFFSETS = ("e1_start", "e1_end", "e2_start", "e2_end")  # of two entities
TREES = ("tree", "treea", "treeb", "tree1", "tree2")  # columns that hold brackets

POSITION = "column_{}"  # a column's name where there is no header
NO_HEADER = (
    "if the first row is no header, give --no-header and each column's number, as in --text 1 "
    "(header: false, columns: {text: column_1})"
)

_TEXTS = (
    "text texts sentence sentences question utterance query message review comment tweet content "
    "body title headline document doc phrase input description sms tree"
)
_PAIRED = "text sentence sent s question string phrase tree"
_LABELS = (
    "label labels class category target intent tag sentiment polarity topic type y gold "
    "goldlabel isduplicate quality entailment entailmentjudgment"
)
_RARER_LABELS = "relation", "intents"  # of single texts, where there is no other
_SCORES = "score similarity similarityscore sim relatedness relatednessscore goldscore rating"


def _pair_names(endings: str, *others: str) -> list[str]:
    return [stem + ending for stem in _PAIRED.split() for ending in endings] + [*others]


# The column names that each role goes by. The first wins over the others.
_NAMES = {
    "text": _TEXTS.split(),
    "text_a": _pair_names("a1", "premise", "1string"),
    "text_b": _pair_names("b2", "hypothesis", "2string"),
    "label": _LABELS.split(),
    "score": _SCORES.split(),
    **{role: [role.replace("_", "")] for role in OFFSETS},
}


class Roles(NamedTuple):
    """The indices of the columns that hold a row's texts, its gold value and the rest."""

    texts: list[int]  # one column, or a pair's two
    gold: int | None
    scored: bool  # else the gold column holds classes
    offsets: Sequence[int] = ()  # as in OFFSETS
    group: int | None = None
    sets: bool = False  # whether a gold cell holds any number of labels
    unit: str | None = None  # what the offsets count, if that is known


def text_roles(roles: Roles) -> dict[str, int]:
    """Map each role that makes up a text or a pair to its column."""
    names = ["text", *OFFSETS] if len(roles.texts) == 1 else ["text_a", "text_b"]
    return dict(zip(names, (*roles.texts, *roles.offsets), strict=False))


def normal_name(name: str) -> str:
    """Normalise a column's name, so that `Text_A`, `text a` and `textA` are equal."""
    return re.sub(r"[\W_]", "", name.casefold())


def roles_named(cells: Sequence[str], named: Mapping[str, Names]) -> int:
    """Count the roles that would have a column if these cells were the header."""

    def names(role: str) -> Iterable[str]:
        if role not in named:
            return _NAMES[role]
        return (
            normal_name(x) for name in names_in(named[role]) for x in (name, name.split(".")[0])
        )

    found = set(map(normal_name, cells))
    return sum(not found.isdisjoint(names(role)) for role in ROLES)


def has_role(columns: Sequence[str], *roles: str) -> bool:
    """Whether any column has a usual name of one of these roles."""
    return any(normal_name(column) in _NAMES[role] for role in roles for column in columns)


def is_gold_name(name: str) -> bool:
    return has_role([name], "label", "score") or normal_name(name) in _RARER_LABELS


def find_roles(columns: Sequence[str], named: Mapping[str, int], labelled: bool | None) -> Roles:
    """Choose the columns that are not `named`. With `labelled` None, gold is optional."""
    if {"label", "score"} <= named.keys():
        raise InputError("name a label column or a score column, not both")
    if "text" in named and named.keys() & {"text_a", "text_b"}:
        raise InputError("name one text column or the two of a pair, not both")
    taken, normal = dict(named), list(map(normal_name, columns))
    group = taken.pop("group", None)  # it may have another role too

    def candidates(role: str) -> list[int]:
        if role in taken:
            return [taken[role]]
        free = [i for i in range(len(columns)) if i not in taken.values()]
        own = [i for i in free if normal[i] == _NAMES[role][0]]
        return own or [i for i in free if normal[i] in _NAMES[role]]

    def only(role: str) -> int:
        found = candidates(role)
        if len(found) == 1:
            return found[0]
        hint = f"name it with --{role.replace('_', '-')}, or columns.{role} in a config"
        if found:
            hint += "; name several to join them" * (role == "text")
            raise InputError(
                f"the {role} may be in {_quoted_names([columns[i] for i in found])}; {hint}"
            )
        if role == "text":
            hint += (
                f"; for pairs, give --text-a and --text-b; {NO_HEADER}, or a --format such as "
                "text or sts"
            )
        elif role == "label" and len(columns) == 1:
            hint = (
                "give --format label-first if each line starts with its label, or --labels FILE "
                "if another file has them (in a config: format, or train_labels); for "
                "'CLASS:subclass text', --format uiuc; for a table, --format csv"
            )
        elif role == "score" and "score" not in named:
            hint += "; for classes, give --label"
        elif role == "label":
            hint += "; if each label has a column of 0 and 1, name them all"
        raise InputError(f"no {role} column among {_quoted_names(columns)}; {hint}")

    a, b = candidates("text_a"), candidates("text_b")
    pairs = "text" not in named and bool(a and b or named.keys() & {"text_a", "text_b"})
    pairs = pairs or bool(a or b) and not candidates("text")
    texts = [only("text_a"), only("text_b")] if pairs else [only("text")]

    with_offsets = named.keys() & OFFSETS or not pairs and all(map(candidates, OFFSETS))
    if with_offsets and pairs:
        raise InputError("entities are marked in single texts, not in pairs")
    offsets = list(map(only, OFFSETS)) if with_offsets else []

    golds = [role for role in ("label", "score") if role in named]
    rarer = [i for i, column in enumerate(columns) if normal_name(column) in _RARER_LABELS]
    if len(rarer) == 1 and not (pairs or golds or candidates("label")):
        taken["label"] = rarer[0]
    # Beside a single text's label, a score is often only another model's confidence.
    golds = golds or [role for role in ("label", "score") if candidates(role)][: 1 + pairs]
    if labelled is False or (labelled is None and sum(len(candidates(g)) for g in golds) != 1):
        return Roles(texts, None, False, offsets)
    if len(golds) > 1:
        both = _quoted_names([columns[candidates(role)[0]] for role in golds])
        raise InputError(f"{both} could each be learnt; choose with --label or --score")
    role = golds[0] if golds else "score" if pairs else "label"
    if len({*texts, gold := only(role)}) <= len(texts):
        raise InputError("one column cannot have two roles")
    return Roles(texts, gold, role == "score", offsets, group)


def index_of(columns: Sequence[str], name: str) -> int:
    """Find the column that the user named, or numbered in a file without a header."""
    found = [i for i, column in enumerate(columns) if column == name]
    found = found or [
        i for i, column in enumerate(columns) if normal_name(column) == normal_name(name)
    ]
    by_position = POSITION.format(1) in columns or list(columns) == ["text"]
    if by_position and not found:
        found = [i for i in range(len(columns)) if name in (str(i + 1), POSITION.format(i + 1))]
    if len(found) != 1:
        fault = f"{len(found) or 'no'} column(s) called {name!r} among {_quoted_names(columns)}"
        numbered = name.removeprefix(POSITION.format("")).isdecimal()
        raise InputError(fault + f"; {NO_HEADER}" * (numbered and not by_position))
    return found[0]


def _quoted_names(columns: Sequence[str]) -> str:
    return some(list(filter(None, columns)), 12)  # pandas gives its index no name


class Header(NamedTuple):
    """A row that may be the header, with the evidence for that."""

    roles: int  # how many of them it names a column for
    fit: float  # the share of the rows under it that have as many cells
    record: Record  # up to its last name; at line 0 if the file has no header
    above: int = 0  # the number of filled rows above it

    @property
    def fits(self) -> bool:
        return self.fit >= 0.5

    @property
    def width(self) -> int:
        return len(self.record.cells)

    @property
    def names(self) -> list[str]:
        return _names(self.record)


def find_header(head: Sequence[Record], layout: Layout) -> Header:
    """Choose the first row that names a role and is no title, or else the first full row.

    A cell such as `question` may as well be a label, so one name counts only in a row that is
    wider than all above it.
    """
    if not (rows := [row for row in head if not row.is_empty]):
        return Header(0, 0, Record(0, []))

    def header(index: int) -> Header:
        (line, cells, *_), below = rows[index], rows[index + 1 :]
        alike = sum(len(other.cells) == len(cells) for other in below)
        fit = alike / len(below) if below else float(not index)
        record = Record(line, cells[: filled_width(cells)])
        return Header(roles_named(_names(record), layout.columns), fit, record, index)

    if layout.header:
        return header(0)
    if layout.header is False:
        width = max(len(rows[0].cells), 1)
        names = [POSITION.format(n + 1) for n in range(width)] if width > 1 else ["text"]
        return Header(0, header(0).fit, Record(0, names))
    headers = list(map(header, range(len(rows))))
    found, widest, usual = None, 0, median_low(row.width for row in headers)
    for row in headers:
        wider, widest = len(row.names) > widest, max(widest, len(row.names))
        if found is None:
            found = row if row.roles and (wider or row.roles > 1 and row.fits) else None
        elif found.roles == 1 and found.width < usual and found.names != ["text"]:
            found = row if row.roles and wider and row.fits else found  # a title may hold a name
    return found or next(row for row in headers if row.width >= usual)


def filled_width(cells: Sequence[str]) -> int:
    """Count the cells up to the last one that is not blank."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def under_header(
    source: str, unit: str, header: Header, body: Callable[[], Iterable[Record]], layout: Layout
) -> Table:
    """Make a table of the rows under a header.

    Empty rows are dropped, except in a single column or if the layout keeps them. Among several
    columns, a blank line is no row.
    """
    check_limit(source, header.width, MAX_COLUMNS, "columns", "remove those not needed")
    columns, names = [" ".join(cell.split()) for cell in header.record.cells], header.names

    def records() -> Iterator[Record]:
        empty_from = 0
        for record in body():
            if record.is_empty:
                if len(names) == 1 or layout.empty_rows and len(record.cells) > 1:
                    empty_from = empty_from or record.line
                continue
            if empty_from:
                run = record.line - empty_from, MAX_EMPTY_TEXTS
                check_limit(table.place(empty_from), *run, "empty texts in a row", "remove them")
                yield from (Record(n, [""] * len(columns)) for n in range(empty_from, record.line))
            if len(names) > 1 and header.record.line and _repeats_header(record, header, names):
                record = record._replace(fault="the header again; remove that row")
            empty_from = 0
            yield record

    presumed = layout.header is None and header.record.line > 0 and roles_named(names, {}) < 2
    table = Table(source, columns, Streamed(records), unit, presumed)
    if header.above:
        notice = "%s is the header, and the %d row(s) above are not read; --header takes the first"
        log.warning(notice, table.place(header.record.line), header.above)
    return table


def check_is_header(table: Table, roles: Roles) -> None:
    """Refuse a guessed header that may be a row of data, since that row would be lost."""
    texts = [table.columns[at] for at in roles.texts]
    # pandas numbers the columns that have no name.
    if not table.presumed or table.added or all(map(str.isdecimal, texts)):
        return
    if " " in texts[0] and not roles_named(table.columns, {}):
        log.info("%s: %r is taken as a column's name; %s", table.source, texts[0][:60], NO_HEADER)
    gold = [] if roles.gold is None or roles_named(texts, {}) else [roles.gold]
    for at in roles.texts + gold:
        name, first = table.columns[at], islice(table.records, 1000 * (len(table.columns) > 1))
        if is_number(name) or name and any(row.cells[at].strip() == name for row in first):
            raise InputError(
                f"{table.source}: {name[:60]!r} may be a column's name or a value in it; if the "
                f"first row is a header, give --header (header: true); {NO_HEADER}"
            )


def _repeats_header(record: Record, header: Header, names: list[str]) -> bool:
    return (
        record.cells[header.width - 1].strip().casefold() == names[-1] and _names(record) == names
    )


def _names(record: Record) -> list[str]:
    filled = islice(filter(str.strip, record.cells), MAX_COLUMNS)
    return [cell.strip().casefold() for cell in filled]
