"""The record of which parser was chosen, so that all later stages use the same."""

from typing import Any

from treekernels.utils.files import StrPath, read_json, write_json
from treekernels.utils.store import Format

FORMAT = Format("parser choice", 1)


def write_choice(path: StrPath, **choice: Any) -> None:
    write_json(path, FORMAT.header() | choice)


def read_choice(path: StrPath) -> dict[str, Any]:
    FORMAT.check(choice := read_json(path), path)
    return choice
