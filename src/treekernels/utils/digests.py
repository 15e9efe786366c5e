"""Checksums of files, and short names that stand for settings."""

import hashlib
import json
from pathlib import Path
from typing import Any

from treekernels.utils.files import StrPath


def digest(settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True).encode()).hexdigest()[:10]


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums_under(folder: Path) -> dict[str, str]:
    """By each file's path inside. Hidden files are left out, since a file manager adds its own."""
    files = (each for each in folder.rglob("[!.]*") if each.is_file())
    return {file.relative_to(folder).as_posix(): sha256(file) for file in files}
