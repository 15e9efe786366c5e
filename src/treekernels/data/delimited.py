"""CSV and TSV, with any usual delimiter."""

import csv
import logging
import re
from collections.abc import Iterator, Mapping, Sequence

from treekernels.data.table import Header, Layout, Record, Table, find_header, under_header
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)

DELIMITERS = "\t;,|"  # on a tie the first wins, so a single column may hold commas
_EMPTY = '""'
_QUOTED_FIELD = re.compile(r'(?:^|(?<=\t))"(?:[^"]++|"")*+"(?=\t|$)', re.MULTILINE)


def sniff(lines: Sequence[str], named: Mapping[str, str]) -> tuple[str, Header]:
    """The delimiter that gives the likeliest header, and that header."""

    def each_line(delimiter: str) -> Iterator[Record]:
        for number, line in enumerate(lines, 1):
            cut = line[: csv.field_size_limit()]
            yield Record(number, next(csv.reader([cut], **_dialect(delimiter))))

    headers = {delimiter: find_header(each_line(delimiter), named) for delimiter in DELIMITERS}
    return max(headers.items(), key=lambda item: item[1][:3])


def read_delimited(source: str, lines: Sequence[str], layout: Layout) -> Table:
    delimiter, (*_, header) = sniff(lines, layout.columns)
    width = max((n for n, cell in enumerate(header.cells, 1) if cell.strip()), default=0)
    header, body = header._replace(cells=header.cells[:width]), lines[header.line :]
    raw = [Record(n, line.split(delimiter)) for n, line in enumerate(lines, 1)]
    above, rows = raw[: header.line], raw[header.line :]
    if width == 1 and _EMPTY in body:  # also at the end, where blank lines are no rows
        raise InputError(f"{source}, line {lines.index(_EMPTY) + 1}: the text is empty")
    if delimiter != "\t" or lines[header.line - 1].startswith('"'):
        rows = list(_quoted(source, body, header.line + 1, delimiter))
        # A stray quote swallows rows up to the next one, and leaves a valid file.
        _warn_of_joins(
            source, [r for r in rows if _all_full(raw[r.line - 1 : _last_line(r)], width)]
        )
    else:
        rows = _tab_rows(source, body, rows, width, joins=layout.format == "csv")
    _check_long_rows(source, rows, width, delimiter)
    return under_header(source, "line", header, above + rows)


def _tab_rows(
    source: str, lines: Sequence[str], raw: list[Record], width: int, joins: bool
) -> list[Record]:
    """Choose between quoted and literal TSV rows; between tabs, a quote is often literal."""
    doubt = "%s, line %d: each line is a row; if quotes join lines, give --format csv"
    if _is_well_quoted("\n".join(lines)):
        quoted = list(_quoted(source, lines, raw[0].line, "\t"))
        if len(quoted) == len(raw):
            return quoted if _all_full(quoted, width) or not _all_full(raw, width) else raw
        if joins or (_all_full(quoted, width) and not _all_full(raw, width)):
            _warn_of_joins(source, quoted)
            return quoted
        if _all_full(quoted, width):
            log.warning(doubt, source, next(r.line for r in quoted if _last_line(r) > r.line))
            return raw
    for row in raw:
        if len(row.cells) < width and any(c[:1] == '"' and c.count('"') % 2 for c in row.cells):
            log.warning(doubt, source, row.line)
    return raw


def _dialect(delimiter: str) -> dict:
    return {"delimiter": delimiter, "skipinitialspace": delimiter != "\t"}


def _is_well_quoted(text: str) -> bool:
    return '"' in text and '"' not in _QUOTED_FIELD.sub("", text)


def _all_full(records: Sequence[Record], width: int) -> bool:
    return all(len(record.cells) >= width or record.is_empty for record in records)


def _quoted(source: str, lines: Sequence[str], first: int, delimiter: str) -> Iterator[Record]:
    reader = csv.reader((line + "\n" for line in lines), strict=True, **_dialect(delimiter))
    line = first
    try:
        for cells in reader:
            yield Record(line, cells)
            line = first + reader.line_num
    except csv.Error as error:
        cause = "a field is too long, or " if "limit" in str(error) else ""
        raise InputError(
            f"{source}, line {line}: {cause}a quoted field does not end at its quote; inside a "
            'field, a quote is written ""'
        ) from None


def _last_line(record: Record) -> int:
    return record.line + sum(cell.count("\n") for cell in record.cells)


def _warn_of_joins(source: str, records: Sequence[Record]) -> None:
    message = "%s, lines %d to %d: read as one row, since a quoted field runs over them"
    for record in records:
        if _last_line(record) > record.line:
            log.warning(message, source, record.line, _last_line(record))


def _check_long_rows(source: str, records: Sequence[Record], width: int, delimiter: str) -> None:
    rows = [record for record in records if not record.is_empty]
    # A delimiter may end a line, unless what it leaves could be the last column's empty cell.
    gaps = any(len(row.cells) == width and not row.cells[-1].strip() for row in rows)
    long = [row for row in rows if row.cells[width:] and (gaps or any(row.cells[width:]))]
    if not long:
        return
    fault = f"{source}, line {long[0].line}: {len(long[0].cells)} fields under a header of {width}"
    if all(len(row.cells) == width + 1 for row in rows) and len(rows) > 1:
        raise InputError(f"{fault}, as in every row; give each column a name")
    if delimiter != "\t":
        raise InputError(f"{fault}; put quotes around a text that holds {delimiter!r}")
    log.warning("%s; the further fields of %d row(s) are taken as notes", fault, len(long))
