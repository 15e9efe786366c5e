"""Columns that are made of others: a path into JSON, several joined, or a list of tokens.

They are added after the file's own columns, so that all later steps see plain cells.
"""

import ast
import json
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from treekernels.data.columns import (
    OFFSETS,
    TEXT_ROLES,
    Roles,
    find_roles,
    has_role,
    index_of,
    normal_name,
    text_roles,
)
from treekernels.data.keyed import as_cell
from treekernels.data.table import (
    SEARCHED,
    Faulty,
    Layout,
    Names,
    NotText,
    Record,
    Several,
    Streamed,
    Table,
    names_in,
)
from treekernels.utils.errors import InputError, located
from treekernels.utils.text import some

_ITEM = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'|-?\d[\d.]*+|True|False)"""
_NUMPY_LIST = re.compile(rf"\[\s*+{_ITEM}(?:\s++{_ITEM})*+\s*+\]")  # it has no commas
_LONGEST_LITERAL = 100_000  # characters; Python's parser takes far more memory than JSON's

_TOKENS = "token", "tokens", "words"  # columns that hold a text as a list
_BRACKETS = dict(zip(["-LRB-", "-RRB-", "-LSB-", "-RSB-", "-LCB-", "-RCB-"], "()[]{}", strict=True))
_OPENNRE = "h.pos.0", "h.pos.1", "t.pos.0", "t.pos.1"
_TACRED = "subj_start", "subj_end", "obj_start", "obj_end"
_LABEL_STUDIO = "annotations.result.value.choices"


def structure_in(cell: str) -> list | dict | None:
    """Parse the list or object in a cell, as JSON, pandas or numpy writes it."""
    if not (text := cell.strip()).startswith(("[", "{", "(")):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    if len(text) > _LONGEST_LITERAL:
        return None
    if _NUMPY_LIST.fullmatch(text):
        text = f"[{','.join(re.findall(_ITEM, text))}]"
    faults = ValueError, SyntaxError, TypeError, RecursionError, MemoryError, OverflowError
    with suppress(*faults), warnings.catch_warnings(action="ignore"):
        if isinstance(value := ast.literal_eval(text), tuple | set):
            return list(value) if isinstance(value, tuple) else sorted(value, key=str)
        return value if isinstance(value, list | dict) else None
    return None


def with_roles(table: Table, layout: Layout, labelled: bool | None) -> tuple[Table, Roles]:
    """Add the columns that `layout` asks for, and find the roles of all columns."""
    if next(iter(table.records), None) is None:
        raise InputError(f"{table.source}: no rows")
    named, structures = {} if layout.labels else layout.columns, _structures(table)
    named = _exported(structures, named, labelled) | named
    own, taken = len(table.columns), {}
    with located(table.source):
        try:
            for role, names in named.items():
                table, taken[role] = _column(table, role, names_in(names))
            roles = find_roles(table.columns, taken, labelled)
        except InputError as error:
            paths = [path for path in islice(_paths(structures), 200) if path not in structures]
            if not paths or "column" not in str(error):
                raise
            raise InputError(f"{error}. A nested key has a path: {some(paths, 12)}") from None
        parts = [name for at in roles.texts for name in names_in(table.name_of(at))]
        if roles.gold is not None and {*parts} & {*names_in(table.name_of(roles.gold))}:
            raise InputError("one column cannot have two roles")
        if roles.offsets and len(parts) > 1:
            raise InputError("offsets count within one column of text, not within several")
        if layout.offsets and not (roles.offsets or layout.beside):
            raise InputError("--offsets is for columns such as e1_start, and there are none")
        if roles.offsets:
            roles = roles._replace(unit=layout.offsets or _unit(table, roles))
    by_tokens = (roles.unit or "").startswith("tokens")
    for place, at in enumerate(roles.texts):
        if at >= own or by_tokens or normal_name(table.columns[at]) in _TOKENS:
            roles.texts[place] = len(table.columns)
            table = _with_column(table, table.name_of(at), partial(_joined, [at]))
    return table, roles


def _structures(table: Table) -> dict[str, Any]:
    """Find an example of each column's list or object, if it has any in the first rows."""
    found: dict[str, Any] = dict.fromkeys(table.columns)
    for record in islice(table.records, SEARCHED):
        for name, cell in zip(table.columns, record.cells, strict=False):
            if not found[name] and (value := structure_in(cell)) is not None:
                found[name] = value
    return found


def _exported(
    structures: dict[str, Any], named: dict[str, Names], labelled: bool | None
) -> dict[str, Names]:
    """Name the columns of a file from OpenNRE, TACRED or Label Studio, by its first rows."""
    found: dict[str, Names] = {}
    columns, data = list(structures), structures.get("data")
    tokens = [name for name in columns if name in _TOKENS and isinstance(structures[name], list)]
    if not named.keys() & {*OFFSETS, "text_a", "text_b"} and not has_role(columns, "e1_start"):
        if all(isinstance(structures.get(key), dict) and "pos" in structures[key] for key in "ht"):
            found = dict(zip(OFFSETS, _OPENNRE, strict=True))
        elif tokens and structures.keys() >= {*_TACRED}:
            found = dict(zip(OFFSETS, _TACRED, strict=True))
    if not named.keys() & TEXT_ROLES and (found or not has_role(columns, *TEXT_ROLES)):
        if tokens:
            found["text"] = tokens[0]
        elif isinstance(data, dict):
            with suppress(InputError):
                keys = list(map(str, data))
                texts = text_roles(find_roles(keys, {}, False))
                found |= {role: f"data.{keys[at]}" for role, at in texts.items()}
    annotated = structures.get("annotations") or labelled and "annotations" in structures
    unnamed = not (named.keys() & {"label", "score"} or has_role(columns, "label"))
    if labelled is not False and isinstance(data, dict) and annotated and unnamed:
        found["label"] = _LABEL_STUDIO
    return found


def _column(table: Table, role: str, names: Sequence[str]) -> tuple[Table, int]:
    """Find or add the column that these names make up, and return its index too."""
    places = []
    for name in names:
        table, at = _found(table, name)
        places.append(at)
    if len(set(places)) < len(places):
        raise InputError(f"the {role} has one column twice, among {some(names)}")
    if len(places) == 1:
        return table, places[0]
    parts = {table.columns[at]: at for at in places}

    def several(cells: list[str]) -> str:
        return Several.of({name: cells[at] for name, at in parts.items()})

    make = partial(_joined, places) if role in TEXT_ROLES else several
    return _with_column(table, tuple(parts), make), len(table.columns)


def _found(table: Table, name: str) -> tuple[Table, int]:
    """Find a column by its name, or add the one that a dotted path leads to."""
    try:
        return table, index_of(table.columns, name)
    except InputError:
        if (root := _first_key(table.columns, name)) in (None, name):
            raise
    at = table.columns.index(root or "")

    def nested(cells: list[str]) -> str:
        try:
            return as_cell(_value_at({root: structure_in(cells[at])}, name))
        except InputError as error:
            return Faulty(f"{name}: {error}")

    if not any(nested(record.cells) for record in table.records):
        raise InputError(f"no row has a value for the column {name!r}")
    return _with_column(table, name, nested), len(table.columns)


def _with_column(table: Table, name: Names, make: Callable[[list[str]], str]) -> Table:
    def records() -> Iterator[Record]:
        return (each._replace(cells=[*each.cells, make(each.cells)]) for each in table.records)

    columns = [*table.columns, " + ".join(names_in(name))]
    return table._replace(columns=columns, records=Streamed(records), added=(*table.added, name))


def _first_key(keys: Any, path: str) -> str | None:
    """Find the key with which a path starts. A key may hold dots itself."""
    return max((key for key in keys if f"{path}.".startswith(f"{key}.")), key=str, default=None)


def _value_at(value: Any, path: str) -> Any:
    """Follow a dotted path. In a list, a number takes one item, and a key is sought in all."""
    if not path:
        return value
    if isinstance(value, dict):
        key = _first_key(value, path)
        return None if key is None else _value_at(value[key], path[len(str(key)) + 1 :])
    if not isinstance(value, list):
        return None
    number, _, rest = path.partition(".")
    if re.fullmatch(r"\d{1,9}", number):
        return _value_at(value[int(number)], rest) if int(number) < len(value) else None
    # Label Studio keeps what an annotator began and then skipped.
    items = (item for item in value if isinstance(item, dict) and not item.get("was_cancelled"))
    found = [each for item in items if (each := _value_at(item, path)) is not None]
    if len(found) == 1 or not any(isinstance(each, list) for each in found):
        return found[0] if len(found) == 1 else found or None
    if len({str(sorted(x, key=str) if isinstance(x, list) else [x]) for x in found}) > 1:
        raise InputError(
            f"several answers differ, {as_cell(found):.80}; put the number of one in the path, "
            "counting from 0"
        )
    return found[0]


def _paths(value: Any, path: str = "") -> Iterator[str]:
    """List the dotted paths to a structure's values, for a message."""
    value = value[0] if isinstance(value, list) and value else value
    if not isinstance(value, dict) or path.count(".") > 6:
        yield path
    else:
        for key, each in value.items():
            yield from _paths(each, f"{path}.{key}" if path else key)


def _tokens_in(cell: str) -> list[str] | None:
    found = structure_in(cell)
    return found if isinstance(found, list) and all(isinstance(x, str) for x in found) else None


def _joined(places: Sequence[int], cells: list[str]) -> str:
    """Make one text of some cells. A plain space stands between two tokens, and within none."""
    texts = []
    for cell in (cells[at] for at in places):
        if (tokens := _tokens_in(cell)) is not None:
            cell = as_cell(" ".join(_BRACKETS.get(x, x).replace(" ", "\xa0") for x in tokens))
        elif isinstance(cell, NotText):
            return cell
        texts.append(cell)
    return " ".join(texts)


def _unit(table: Table, roles: Roles) -> str | None:
    """Tell what offsets count where the text is a list of tokens."""
    texts = filter(str.strip, (record.cells[roles.texts[0]] for record in table.records))
    if 2 * (first := list(map(_tokens_in, islice(texts, SEARCHED)))).count(None) >= len(first):
        return None
    if table.columns[roles.offsets[1]] != _TACRED[1]:
        return "tokens"
    # TACRED includes an entity's last token, but its copy on Hugging Face does not.
    for record in table.records:
        start, end, other_start, other_end = (record.cells[at].strip() for at in roles.offsets)
        if start and start == end or other_start and other_start == other_end:
            return "tokens-inclusive"
        if str(len(_tokens_in(record.cells[roles.texts[0]]) or ()) or "?") in (end, other_end):
            return "tokens"
    raise InputError(
        "no row shows whether subj_end is an entity's last token or the next one; give --offsets "
        "tokens-inclusive, as for TACRED, or --offsets tokens (offsets)"
    )
