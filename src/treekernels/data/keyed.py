"""Reading the formats whose cells have keys and types: JSON Lines, JSON arrays and Parquet."""

import json
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any

from treekernels.data.table import (
    MAX_COLUMNS,
    MAX_EMPTY_CELLS,
    MAX_JSON_ARRAY,
    MAX_LINES,
    MAX_SIZE,
    SPARSE,
    Layout,
    Lines,
    Listed,
    NotText,
    Record,
    Streamed,
    Table,
    Typed,
    check_limit,
    shown_for,
)
from treekernels.utils.errors import InputError
from treekernels.utils.streams import numbered, reading

# A row's number, its cells or else what is wrong with it, and any parse or what is wrong with that.
Keyed = Iterator[tuple[int, dict[str, Any] | str, *tuple[Any, ...]]]

_SURROGATE = re.compile("[\ud800-\udfff]")


def keyed_table(source: str, rows: Callable[[], Keyed], unit: str) -> Table:
    """Make a table with a column for each key that any row has."""
    places: dict[str, int] = {}
    filled, empty, advice = 0, 0, "give the rows the same keys"
    first_fault, surplus_faults = "", 0
    for number, (line, row, *_) in enumerate(rows(), 1):
        surplus_faults += 1 if isinstance(row, str) else -1
        if isinstance(row, str):
            first_fault = first_fault or f"{source}, {unit} {line}: {row}"
            continue
        for key in row:
            places.setdefault(key, len(places))
        filled += len(row)
        check_limit(source, len(places), MAX_COLUMNS, "keys", advice)
        empty += not row
        surplus = number * len(places) + SPARSE * (5 * empty - filled)
        check_limit(source, surplus, MAX_EMPTY_CELLS, "empty cells", advice)
    if surplus_faults > 0:  # then the file is in another format
        raise InputError(first_fault)

    def records() -> Iterator[Record]:
        for number, row, *given in rows():
            cells = [typed_cell(None)] * len(places)
            if isinstance(row, str):
                yield Record(number, cells, fault=row)
                continue
            for key, value in row.items():
                cells[places[key]] = typed_cell(value)
            fault = given.pop() if given and isinstance(given[0], str) else ""
            yield Record(number, cells, given or None, fault)

    return Table(source, list(map(as_cell, places)), Streamed(records), unit)


def as_cell(value: Any) -> str:
    """Write a JSON or Parquet value as a table's cell.

    Lone surrogates are replaced: JSON allows them, and no encoding can write them.
    """
    if isinstance(value, str):
        return value if value.isascii() else _SURROGATE.sub("\ufffd", value)
    if value is None or isinstance(value, float) and math.isnan(value):
        return ""
    if isinstance(value, int | float):
        return json.dumps(value)
    if not isinstance(value, list | dict):  # Parquet also has dates, decimals and bytes
        return NotText(f"{len(value):,} bytes") if isinstance(value, bytes) else str(value)
    if len(value) > 1_000_000:
        return NotText(f"{len(value):,} items")
    try:
        text = as_cell(json.dumps(value, ensure_ascii=False, default=as_cell))
    except RecursionError:
        return NotText("a deeply nested value")
    is_short = isinstance(value, list) and len(value) <= MAX_COLUMNS
    is_labels = is_short and all(isinstance(each, str | int) for each in value)
    return Listed(text) if is_labels else NotText(text)


def typed_cell(value: Any, text: str | None = None) -> str:
    """Make a table's cell that remembers its value, if that is not a string."""
    cell = as_cell(value) if text is None else text
    if isinstance(value, str):
        return cell
    typed = cell if isinstance(cell, Typed) else Typed(cell)
    typed.value = value
    return typed


def read_jsonl(source: str, lines: Lines, _: Layout) -> Table:
    """Read a JSON object from each line, or one array of objects."""
    if next(numbered(lines))[1].lstrip().startswith("["):
        return keyed_table(source, partial(enumerate, _array(source, lines), 1), "item")
    return keyed_table(source, partial(_line_items, lines), "line")


def _unique_keys(items: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(row := dict(items)) < len(items):
        [(key, _)] = Counter(key for key, _ in items).most_common(1)
        raise ValueError(f"the key {key[:60]!r} occurs twice")
    return row


_JSON = json.JSONDecoder(object_pairs_hook=_unique_keys)


def _cause(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is too deep"
    return getattr(error, "msg", str(error))


def _line_items(lines: Iterable[str]) -> Keyed:
    fault = "expected one JSON object on each line ({})".format
    for number, line in numbered(lines):
        try:
            row = _JSON.decode(line)
        except (ValueError, RecursionError) as error:
            yield number, fault(_cause(error))
        else:
            yield number, row if isinstance(row, dict) else fault(f"this is a {type(row).__name__}")


def _array(source: str, lines: Lines) -> list[dict[str, Any] | str]:
    advice = "save it as JSON Lines"
    check_limit(source, lines.size, MAX_JSON_ARRAY, "bytes in one JSON array", advice)
    try:
        rows = _JSON.decode("".join(lines.blocks()))
    except (ValueError, RecursionError) as error:
        place = f", on line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise InputError(f"{source}: expected one JSON array ({_cause(error)}{place})") from None
    return [x if isinstance(x, dict) else f"expected an object, not {as_cell(x):.60}" for x in rows]


def read_parquet(source: str, file: IO[bytes], _: Layout) -> Table:
    try:
        from pyarrow.parquet import ParquetFile
    except ImportError:
        raise InputError(
            f"{source}: reading Parquet needs pyarrow, the extra 'parquet': pip install pyarrow"
        ) from None

    fault = f"{source}: not a whole Parquet file"
    with reading(fault, Exception):
        parquet = ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        columns, about = parquet.schema_arrow.names, parquet.metadata
        size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    check_limit(source, size, MAX_SIZE, "bytes when unpacked")
    check_limit(source, about.num_rows, MAX_LINES, "rows")
    check_limit(source, len(columns), MAX_COLUMNS, "columns", "remove those not needed")
    classes = _class_names(parquet.schema_arrow.metadata or {})
    writers = [partial(_named, classes[x]) if x in classes else typed_cell for x in columns]

    def records() -> Iterator[Record]:
        number = size = 0
        with reading(fault, Exception):
            for batch in parquet.iter_batches(64, use_threads=False):
                size += batch.nbytes  # a value that repeats is stored once
                check_limit(source, size, MAX_SIZE, "bytes when unpacked")
                for row in zip(*(column.to_pylist() for column in batch.columns), strict=True):
                    cells = [write(value) for write, value in zip(writers, row, strict=True)]
                    yield Record(number := number + 1, cells)

    return Table(source, columns, Streamed(records), "row")


def _class_names(metadata: dict[bytes, bytes]) -> dict[str, dict[int, str]]:
    """Get the names that Hugging Face stores for each column of class numbers, or lists of them."""
    found = {}
    with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
        for column, feature in json.loads(metadata[b"huggingface"])["info"]["features"].items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
                found[column] = {-1: "", **dict(enumerate(map(str, feature["names"])))}
    return found


def _named(names: dict[int, str], value: Any) -> str:
    """Write a class's number, or a list of them, by name. -1 stands for no label."""
    items = value if isinstance(value, list) else [value]
    shown = [names.get(item, item) if isinstance(item, int) else item for item in items]
    return shown_for(as_cell(value), as_cell(shown if isinstance(value, list) else shown[0]))
