"""Finding a table's header, and the rows under it."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from treekernels.data.columns import likeness_to_header
from treekernels.data.table import Record, Table
from treekernels.errors import InputError

log = logging.getLogger(__name__)

SEARCHED = 30  # rows that are not empty


class Header(NamedTuple):
    likeness: int  # 0 if it names no known column
    width: int  # cells that are filled
    record: Record


def find_header(records: Iterable[Record], named: Mapping[str, str]) -> Header:
    """The first row that looks most like a header.

    One usual name is too little under a row that is just as wide: `question` may be a label.
    """
    found = [Header(0, 0, Record(0, []))]
    for record in islice((record for record in records if not record.is_empty), SEARCHED):
        width = sum(bool(cell.strip()) for cell in record.cells)
        likeness = likeness_to_header(record.cells, named)
        if likeness > 1 or all(width > above.width for above in found):
            found.append(Header(likeness, width, record))
    return max(found, key=lambda header: (header.likeness, not header.likeness and header.width))


def under_header(source: str, unit: str, header: Record, records: Sequence[Record]) -> Table:
    """Empty rows are no rows, unless there is one column: there they are empty texts."""
    columns = [" ".join(cell.split()) for cell in header.cells]
    table = Table(source, columns, [], unit)
    if any(record.line < header.line and not record.is_empty for record in records):
        log.info("%s is the header; what is above it is not read", table.place(header.line))
    filled = [
        record.line for record in records if record.line > header.line and not record.is_empty
    ]
    single = sum(map(bool, columns)) == 1
    for record in records:
        inside = filled and filled[0] <= record.line <= filled[-1]
        if inside and (single or not record.is_empty):
            if record.cells == header.cells and not single:
                raise InputError(f"{table.place(record.line)}: the header again; remove that row")
            cells = record.cells[: len(columns)] + [""] * (len(columns) - len(record.cells))
            table.records.append(record._replace(cells=cells))
    return table
