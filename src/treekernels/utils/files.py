"""Writing files atomically, cleaning up after an interruption, JSON files and checksums."""

import errno
import glob
import hashlib
import json
import os
import secrets
import shutil
import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from treekernels.utils.environment import cache_fault, cache_folder

StrPath = str | Path
CleanUp = Callable[[], object]

PARTIAL = ".partial-"
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

_NEW, _OLD = "new", "old"  # in a scratch folder; what was replaced is old/ and its own name

_owners: dict[CleanUp, int] = {}  # process ids: a forked child must leave its parent's files


@contextmanager
def scratch_beside(target: StrPath, prefix: str = PARTIAL) -> Iterator[Path]:
    """Yield a temporary folder on the disk of `target`. Only `kill -9` leaves it behind."""
    target = Path(target)
    scratch = target.parent.absolute() / f"{prefix}{secrets.token_hex(6)}"
    at_sigterm(clear := partial(_clear, scratch))
    try:
        with writing(target):
            scratch.parent.mkdir(parents=True, exist_ok=True)
            scratch.mkdir(0o700)
        with writing(target, NO_ROOM):  # any other fault may be an input's
            yield scratch
    finally:
        try:
            clear()
        finally:  # an interruption may have struck the first attempt
            clear()
            _cancel_at_sigterm(clear)


@contextmanager
def writing(target: Path, faults: tuple[int, ...] | None = None) -> Iterator[None]:
    """Reword an OSError to name the cache or `target`. `faults` limits that to some errnos."""
    try:
        yield
    except OSError as error:
        if faults and error.errno not in faults:
            raise
        if target.is_relative_to(cache_folder()):
            raise cache_fault(error) from None
        code = errno.ENOTDIR if error.errno == errno.EEXIST else error.errno or errno.EIO
        raise OSError(code, os.strerror(code), str(target)) from None


@contextmanager
def atomic(target: StrPath) -> Iterator[Path]:
    """Yield a free path beside `target`; the file or folder made there becomes `target`."""
    target = Path(target)
    with scratch_beside(target) as scratch:
        yield (new := scratch / _NEW)
        if target.is_dir() and new.is_dir():  # a rename cannot replace a full folder
            (scratch / _OLD).mkdir()
            target.rename(scratch / _OLD / target.name)
            with suppress(FileNotFoundError):  # a reader has called `recover`
                new.replace(target)
        else:
            new.replace(target)


def recover(target: StrPath) -> None:
    """Finish replacing a folder, if `atomic` was killed between its two renames."""
    if not Path(target).exists():
        target = Path(os.path.realpath(target))
        for old in target.parent.glob(f"{PARTIAL}*/{_OLD}/{glob.escape(target.name)}"):
            with suppress(OSError):  # without the new one, the target was deleted later
                (old.parents[1] / _NEW).rename(target)
                shutil.rmtree(old.parents[1])


def _clear(scratch: Path) -> None:
    """Remove the folder, but first put back what was moved aside and has not been replaced."""
    if os.access(scratch / _NEW, os.F_OK):
        for old in list(scratch.glob(f"{_OLD}/*")):
            if not (target := scratch.with_name(old.name)).exists():
                old.rename(target)
    shutil.rmtree(scratch, ignore_errors=True)


def at_sigterm(clean_up: CleanUp) -> None:
    """Call `clean_up` at SIGTERM, which would otherwise end Python without any `finally`.

    A program that handles the signal itself keeps its handler.
    """
    _owners[clean_up] = os.getpid()
    _replace_handler(signal.SIG_DFL, _terminate)


def _cancel_at_sigterm(clean_up: CleanUp) -> None:
    _owners.pop(clean_up, None)
    if not _owners:  # a handler in Python has to wait for compiled code to return
        _replace_handler(_terminate, signal.SIG_DFL)


def _replace_handler(old: Any, new: Any) -> None:
    if signal.getsignal(signal.SIGTERM) is old:
        with suppress(ValueError):  # only the main thread may
            signal.signal(signal.SIGTERM, new)


def remove_scratch() -> None:
    """Make the calls that `at_sigterm` has noted, for a process that ends without unwinding."""
    for clean_up, owner in reversed(list(_owners.items())):
        if owner == os.getpid():
            clean_up()


def _terminate(*_: object) -> None:
    try:
        remove_scratch()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        os._exit(128 + signal.SIGTERM)  # a container's first process ignores the signal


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
    """List a folder's files at any depth, except hidden ones. Links are followed."""
    entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return [file for path in entries for file in (files_under(path) if path.is_dir() else [path])]


def digest(settings: Any) -> str:
    """Hash settings, which are JSON's types and dataclasses, to ten digits for a file's name."""
    text = json.dumps(settings, sort_keys=True, default=asdict)
    return hashlib.sha256(text.encode()).hexdigest()[:10]


def sha256(path: StrPath) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def checksums_under(folder: Path) -> dict[str, str]:
    """Map each file's relative path to its SHA-256, except a file manager's hidden files."""
    files = (each for each in folder.rglob("[!.]*") if each.is_file())
    return {file.relative_to(folder).as_posix(): sha256(file) for file in files}
