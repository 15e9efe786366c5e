"""Reading CSV and TSV as spreadsheets save them, whose delimiter and header must be found."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from treekernels.data.columns import (
    OFFSETS,
    Header,
    find_header,
    has_role,
    under_header,
)
from treekernels.data.table import (
    Layout,
    Lines,
    Notices,
    Record,
    Table,
)
from treekernels.utils.errors import InputError
from treekernels.utils.streams import MAX_LINE

DELIMITERS = "\t;,|"  # on a tie the first wins, so a single column may hold commas

_MARKDOWN_RULE = re.compile(r"[ |:]*---[ |:-]*")  # under the header; it would pass for a row
_MIXED = "quotes are kept, since one of the row's is out of place"
_JOINED = "read as one row, since a quoted field runs over them"
_CR = "a CR in a field without quotes; remove it"
_QUOTE = 'a quoted field does not end at its quote; inside a field, a quote is written ""'

Numbered = Iterator[tuple[int, str]]
Swallows = Callable[[list[tuple[int, str]]], bool]


def sniff(lines: Lines, layout: Layout) -> tuple[str, Header]:
    """Choose the delimiter that gives the likeliest header, and return both."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))

    def header(delimiter: str) -> Header:
        rows = (next(csv.reader([line], **_dialect(delimiter))) for line in lines.head.values())
        return find_header(list(map(Record, lines.head, rows)), layout)

    def merit(found: Header) -> tuple[float, ...]:
        if layout.header is False:
            return found.width > 1 and found.fits, found.fit
        if found.roles:
            return found.roles, found.fits, len(found.names)
        return 0, found.width > 1, not found.above, found.fits, len(found.names)

    return max(((d, header(d)) for d in DELIMITERS), key=lambda item: merit(item[1]))


def read_delimited(source: str, lines: Lines, layout: Layout) -> Table:
    """Read CSV or TSV, with the delimiter and the quoting that the file shows."""
    delimiter, header = sniff(lines, layout)
    if not header.width:
        raise InputError(f"{source}: no rows")
    if delimiter == "|" and any(map(_MARKDOWN_RULE.fullmatch, lines.head.values())):
        raise InputError(f"{source}: a Markdown table is not read; save its rows as CSV")
    is_csv = layout.format == "csv" or lines.head.get(header.record.line, "").startswith('"')
    dialect = _dialect(delimiter)
    # Offsets count a text's first spaces too.
    if layout.columns.keys() & OFFSETS or has_role(header.names, *OFFSETS):
        dialect["skipinitialspace"] = f"{delimiter} " in lines.head.get(header.record.line, "")

    def body() -> Numbered:
        return islice(enumerate(lines, 1), header.record.line, None)

    def records() -> Iterator[Record]:
        notices = Notices(source)
        swallows = _row_swallower(lines, header, delimiter)
        if delimiter != "\t":
            empty = header.width == 1 or layout.empty_rows
            rows = _strictly_quoted(source, body(), dialect, empty, swallows, notices)
        elif is_csv or _uses_quoting(body(), header.width, notices):
            rows = _loosely_quoted(body(), header.width, is_csv, swallows, notices)
        else:
            rows = (Record(number, line.split("\t")) for number, line in body())
        yield from _of_width(source, rows, header.width, delimiter, layout, notices)
        notices.give()

    return under_header(source, "line", header, records, layout)._replace(escaped=True)


def _dialect(delimiter: str) -> dict:
    return {"delimiter": delimiter, "skipinitialspace": delimiter != "\t"}


def _strictly_quoted(
    source: str, lines: Numbered, dialect: dict, empty: bool, swallows: Swallows, notices: Notices
) -> Iterator[Record]:
    """Read standard CSV, with its `empty` rows or without. A broken line is a bad row."""
    taken: list[tuple[int, str]] = []
    reader = csv.reader(_fed(lines, taken), strict=True, **dialect)
    while True:
        try:
            if (cells := next(reader, None)) is None:
                return
        except csv.Error as error:
            (number, line), fault = taken[0], _CR if "new-line" in str(error) else _QUOTE
            if len(taken) > 1:  # then it is unclear where the rows end
                raise InputError(f"{source}, line {number}: {fault}") from None
            yield Record(number, line.split(dialect["delimiter"]), fault=fault)
        else:
            if len(taken) > 1 and swallows(taken):
                notices.add(taken[0][0], _JOINED, taken[-1][0])
            if empty or any(cells):
                yield Record(taken[0][0], cells)
        taken.clear()


def _fed(lines: Numbered, taken: list[tuple[int, str]]) -> Iterator[str]:
    """Feed lines to a CSV reader, noting them in `taken`, which the caller empties after a row."""
    size = 0
    for item in lines:
        size = size * bool(taken) + len(item[1]) + 100  # even an empty line takes memory
        taken.append(item)
        if size > MAX_LINE + 100:
            raise csv.Error
        yield item[1] + "\n"


def _are_rows(lines: Iterable[tuple[int, str]], delimiter: str, width: int) -> bool:
    """Whether each line has enough fields to be a row of its own."""
    return all(line.count(delimiter) + 1 >= width for _, line in lines if line.strip())


def _row_swallower(lines: Lines, header: Header, delimiter: str) -> Swallows:
    """Make a test for a quoted field that holds rows, as when a stray quote runs to the next one.

    The file is then still valid, so the sign is a label or an id in the field, like other rows'.
    """

    def edges(first: str, last: str) -> set[tuple[int, str]]:
        cells = last.split(delimiter)[:-1][:1], first.split(delimiter)[1:][-1:]
        return {(at, re.sub(r"\d+", "0", x.strip())) for at in (0, 1) for x in cells[at] if x}

    def is_row(line: str) -> bool:
        return line.count(delimiter) + 1 == header.width > 1

    plain = (x for n, x in lines.head.items() if n > header.record.line and '"' not in x)
    usual = {edge for line in filter(is_row, plain) for edge in edges(line, line)}

    def swallows(taken: list[tuple[int, str]]) -> bool:
        own = [line for _, line in taken if line.strip()]
        inside = edges(own[0].partition('"')[2], own[-1].rpartition('"')[0])
        return all(map(is_row, own)) and bool(usual & inside)

    return swallows


def _uses_quoting(lines: Numbered, width: int, notices: Notices) -> bool:
    """Whether a TSV file's quotes enclose fields. In many such files they are just characters."""
    quoted, bare, first = 0, 0, 0
    for number, line in (item for item in lines if '"' in item[1]):
        literal = set(line.split("\t"))
        for cell in (cells := _first_row([line])) or literal:
            if cell in literal:
                bare += '"' in cell
            elif '"' in cell or len(cells) == width and re.search("[\t\r]", cell):
                return True  # it was doubled, or the field needs its quotes
            else:
                quoted, first = quoted + 1, first or number
    if 0 < quoted <= bare:
        notices.add(first, "quotes are kept, since others are no quoting; --format csv drops them")
    return not 0 < quoted <= bare


def _loosely_quoted(
    lines: Numbered, width: int, is_csv: bool, swallows: Swallows, notices: Notices
) -> Iterator[Record]:
    """Read TSV. In a row that is not valid CSV, quotes are characters."""
    again: deque[tuple[int, str]] = deque()  # lines that proved not to continue a field
    while item := again.popleft() if again else next(lines, None):
        number, line = item
        if '"' not in line:
            yield Record(number, line.split("\t"))
            continue
        if width == 1 and line == '""':  # also at the end, where blank lines are no rows
            yield Record(number, [""], fault="the text is empty")
            continue
        taken: list[tuple[int, str]] = []
        cells = _first_row(_fed(chain([item], [] if again else lines), taken))
        if len(taken) == 1 and cells and (is_csv or len(cells) >= width):
            yield Record(number, cells)
        elif len(cells) == width and (is_csv or not _are_rows(taken, "\t", width)):
            if swallows(taken):
                notices.add(number, _JOINED, taken[-1][0])
            yield Record(number, cells)
        else:
            literal = line.split("\t")
            if len(cells) == width:
                notices.add(number, "each line is a row; if quotes join lines, give --format csv")
            elif width > 1 and any(cell[:1] == cell[1:][-1:] == '"' for cell in literal):
                notices.add(number, _MIXED)
            again.extend(taken[1:])
            yield Record(number, literal)


def _first_row(lines: Iterable[str]) -> list[str]:
    """The cells of the first row of TSV, or none if its quoting is not valid."""
    try:
        return next(csv.reader(lines, strict=True, delimiter="\t"))
    except csv.Error:
        return []


def _of_width(
    source: str,
    rows: Iterable[Record],
    width: int,
    delimiter: str,
    layout: Layout,
    notices: Notices,
) -> Iterator[Record]:
    """Give each row the header's width, and a fault if its cells may be in the wrong columns."""
    # A delimiter may end a line (`trailing`), unless other rows have an empty last cell (`gaps`).
    # `one_more` has the first and the latest row, for as long as every row has one extra field.
    gaps, trailing, count, one_more = False, None, 0, list[Record]()
    quote_it = f"put quotes around a text that holds {delimiter!r}, and give each column a name"
    for row in rows:
        if row.is_empty:
            yield row
            continue
        count, extra = count + 1, row.cells[width:]
        if delimiter != "\t" and any(extra):
            cells = [*row.cells[: width - 1], delimiter.join(row.cells[width - 1 :])]
            yield Record(row.line, cells, fault=row.fault or f"{_misfit(row, width)}; {quote_it}")
            continue
        gaps = gaps or len(row.cells) == width and not row.cells[-1].strip()
        trailing = trailing or (row if extra else None)
        if delimiter != "\t" and gaps and trailing:
            fault = _misfit(trailing, width)
            raise InputError(f"{source}, line {trailing.line}: {fault}; {quote_it}")
        if any(extra):
            notices.add(row.line, "the fields beyond the header's are taken as notes")
            one_more = [*one_more[:1], row] if len(extra) == 1 and (one_more or count == 1) else []
        else:
            one_more = []
        if (lacking := width - len(row.cells)) > 0 and not (layout.pad_short_rows or row.fault):
            row = row._replace(
                fault=f"{_misfit(row, width)}; mend the row, or if its last cells are just empty, "
                "give --pad-short-rows (pad_short_rows)"
            )
        yield row._replace(cells=row.cells[:width] + [""] * lacking) if lacking else row
    if len(one_more) > 1:
        fault = f"{source}, line {one_more[0].line}: {_misfit(one_more[0], width)}"
        raise InputError(f"{fault}, as in every row; give each column a name")


def _misfit(row: Record, width: int) -> str:
    return f"{len(row.cells)} fields under a header of {width}"
