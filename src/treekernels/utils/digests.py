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
