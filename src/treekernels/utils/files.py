"""Atomic writing, so that nobody ever sees half a file, and JSON files."""

import json
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

StrPath = str | Path
PARTIAL = ".partial-"


@contextmanager
def scratch_beside(target: StrPath, prefix: str = PARTIAL) -> Iterator[Path]:
    """A temporary folder on the disk of `target`. Only a killed process leaves it behind."""
    Path(target).parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=prefix, dir=Path(target).parent))
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def atomic(target: StrPath) -> Iterator[Path]:
    """Yield a free path beside `target`; the file or folder made there becomes `target`."""
    target = Path(target)
    with scratch_beside(target) as scratch:
        yield scratch / "new"
        if target.is_dir() and (scratch / "new").is_dir():
            target.rename(scratch / "old")  # a rename cannot replace a full folder
        (scratch / "new").replace(target)


def link_or_copy(source: StrPath, target: StrPath) -> None:
    try:
        Path(target).hardlink_to(source)
    except OSError:  # another disk, or a file system without hard links
        shutil.copyfile(source, target)


def write_text(path: StrPath, text: str) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8", newline="")


def write_json(path: StrPath, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def read_json(path: StrPath) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def files_under(folder: Path) -> list[Path]:
    """All but the hidden ones. Links are followed, and a broken one is listed."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return [file for path in entries for file in (files_under(path) if path.is_dir() else [path])]
