"""The apostrophe before a formula in CSV and TSV, which a row's entity offsets count.

They count it so that any program finds the entities in the text as the file has it.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from treekernels.data.columns import Roles
from treekernels.data.table import Record, Streamed, Table
from treekernels.utils.errors import InputError
from treekernels.utils.text import escaped, parse_score, unescaped


def without_escapes(table: Table, roles: Roles) -> Table:
    """Give a table's names and cells as they were before they were written."""

    def records() -> Iterator[Record]:
        for record in table.records:
            cells = list(map(unescaped, record.cells))
            if _count_it(cells, roles) and cells[roles.texts[0]] != record.cells[roles.texts[0]]:
                cells = _shifted(cells, roles.offsets, -1)
            yield record if cells == record.cells else record._replace(cells=cells)

    if not table.escaped:
        return table
    columns = list(map(unescaped, table.columns))
    return table._replace(columns=columns, records=Streamed(records), escaped=False)


def own_cells(record: Record, table: Table, roles: Roles, escapes: bool) -> list[str]:
    """The file's own cells of a row, to be written with `escapes` or without."""
    cells = record.cells[: len(table.own_columns)]
    if escapes and _count_it(cells, roles) and escaped(text := cells[roles.texts[0]]) != text:
        return _shifted(cells, roles.offsets, 1)
    return cells


def _count_it(cells: list[str], roles: Roles) -> bool:
    """Whether there are offsets that count an apostrophe. Tokens and nested keys do not."""
    own = max(*roles.texts, *roles.offsets, 0) < len(cells)
    return bool(roles.offsets) and own and not (roles.unit or "").startswith("tokens")


def _shifted(cells: list[str], offsets: Sequence[int], by: int) -> list[str]:
    cells = list(cells)
    for at in offsets:
        with suppress(InputError):  # a bad row keeps its cells
            if (edge := parse_score(cells[at])) >= 0:
                cells[at] = f"{max(edge + by, 0):.15g}"
    return cells
