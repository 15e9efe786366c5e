"""Finding a table's header, and the rows under it."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from statistics import median_low
from typing import NamedTuple

from treekernels.data import limits
from treekernels.data.columns import NO_HEADER, POSITION, Roles, roles_named
from treekernels.data.table import Layout, Record, Streamed, Table
from treekernels.utils.errors import InputError
from treekernels.utils.text import is_number

log = logging.getLogger(__name__)


class Header(NamedTuple):
    roles: int  # that it names a column for
    fit: float  # the share of the rows under it that have as many cells
    record: Record  # up to its last name; at line 0 if the file has no header
    above: int = 0  # rows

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
    """The first row that names a column, unless that is a title; or else the first full row.

    A cell such as `question` may as well be a label, so one name counts only in a row that is
    wider than all above it.
    """
    if not (rows := [row for row in head if not row.is_empty]):
        return Header(0, 0, Record(0, []))

    def header(index: int) -> Header:
        (line, cells, _), below = rows[index], rows[index + 1 :]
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
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def under_header(
    source: str, unit: str, header: Header, body: Callable[[], Iterable[Record]], layout: Layout
) -> Table:
    """Make the table. Empty rows are dropped, but within a single column they are empty texts."""
    limits.check(source, header.width, limits.MAX_COLUMNS, "columns", "remove those not needed")
    columns, names = [" ".join(cell.split()) for cell in header.record.cells], header.names

    def records() -> Iterator[Record]:
        empty_from = 0
        for record in body():
            if record.is_empty:
                empty_from = empty_from or record.line
                continue
            if empty_from and len(names) == 1:
                run = record.line - empty_from, limits.MAX_EMPTY_TEXTS
                limits.check(table.place(empty_from), *run, "empty texts in a row", "remove them")
                yield from (Record(n, [""] * len(columns)) for n in range(empty_from, record.line))
            if len(names) > 1 and header.record.line and _repeats(record, header, names):
                raise InputError(f"{table.place(record.line)}: the header again; remove that row")
            empty_from = 0
            yield record

    presumed = layout.header is None and header.record.line > 0 and roles_named(names, {}) < 2
    table = Table(source, columns, Streamed(records), unit, presumed)
    if header.above:
        notice = "%s is the header, and the %d row(s) above are not read; --header takes the first"
        log.warning(notice, table.place(header.record.line), header.above)
    return table


def check_is_header(table: Table, roles: Roles) -> None:
    """Refuse a presumed header that has a value of its own column, since a row would be lost."""
    texts = [table.columns[at] for at in roles.texts]
    # pandas numbers the columns that have no name.
    if not table.presumed or all(map(str.isdecimal, texts)):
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


def _repeats(record: Record, header: Header, names: list[str]) -> bool:
    return (
        record.cells[header.width - 1].strip().casefold() == names[-1] and _names(record) == names
    )


def _names(record: Record) -> list[str]:
    filled = islice(filter(str.strip, record.cells), limits.MAX_COLUMNS)
    return [cell.strip().casefold() for cell in filled]
