"""Replacing files and folders whole, even under an interruption; JSON files and checksums."""

import errno
import glob
import hashlib
import json
import os
import re
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from treekernels.utils.environment import cache_fault, cache_folder
from treekernels.utils.signals import always_after

StrPath = str | Path

PARTIAL = ".partial-"
NO_ROOM = errno.ENOSPC, errno.EDQUOT, errno.EFBIG

_NEW, _OLD = "new", "old"  # in a scratch folder; what was replaced is old/ and its own name
_WHOLE, _MOVING = "whole", "moving"  # the two stages of `_refill`
_UNMOVABLE = errno.EBUSY, errno.EXDEV, errno.EACCES, errno.EPERM, errno.EROFS
# What Snakemake, the Finder, a new volume and we ourselves leave in a folder.
_LITTER = re.compile(r"\.snakemake_timestamp|\.DS_Store|lost\+found|.*\.partial-[0-9a-f]{12}")


def check_writable(target: Path) -> None:
    """Raise the OSError that writing this file or folder would end in, and change nothing."""
    with writing(target):
        if target.exists() and not os.access(target, os.W_OK):
            raise OSError(errno.EACCES, "")
        home = _scratch_home(target)
        nearest = next(each for each in (home, *home.parents) if each.exists())
        with tempfile.TemporaryFile(dir=nearest, buffering=0) as probe:
            probe.write(b"\0")


def _scratch_home(target: Path) -> Path:
    """Choose the folder in which to make a target's replacement: its parent, if that can serve."""
    parent = target.parent.absolute()
    if os.access(target, os.W_OK) and (os.path.ismount(target) or not os.access(parent, os.W_OK)):
        return target.absolute() if target.is_dir() else Path(tempfile.gettempdir())
    return parent


@contextmanager
def scratch_beside(target: StrPath, prefix: str = PARTIAL, inside: bool = False) -> Iterator[Path]:
    """Yield a temporary folder beside `target`, or `inside` it. Only `kill -9` leaves it behind."""
    target = Path(target)
    home = target.absolute() if inside else _scratch_home(target)
    scratch = home / f"{prefix}{secrets.token_hex(6)}"
    with always_after(partial(_clear, scratch)):
        with writing(target):
            scratch.parent.mkdir(parents=True, exist_ok=True)
            scratch.mkdir(0o700)
        with writing(target, NO_ROOM):  # any other fault may be an input's
            yield scratch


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
    """Yield a free path; the file or folder made there replaces `target`, with its permissions.

    A target that cannot be renamed, such as a mount point, has its content replaced instead.
    """
    target = Path(target)
    with scratch_beside(target) as scratch:
        yield (new := scratch / _NEW)
        if target.exists() and not (target.is_symlink() or new.is_symlink()):
            _inherit(target, new)
        if scratch.parent == target.absolute():
            new.rename(scratch / _WHOLE)  # `_clear` does the rest, even after an interruption
            return
        try:
            _swap(new, target)
        except OSError as error:  # `ismount` misses a bind mount within one file system
            if error.errno not in _UNMOVABLE or not os.access(target, os.W_OK):
                raise
            if new.is_dir():
                with scratch_beside(target, inside=True) as inner:
                    shutil.copytree(new, inner / _NEW).rename(inner / _WHOLE)
            else:
                with always_after(partial(shutil.copyfile, new, target)):
                    pass  # an interruption then leaves no half of the copy


def _swap(new: Path, target: Path) -> None:
    """Rename `new` to `target`. An old folder is first moved aside, where `_clear` finds it."""
    if target.is_dir() and new.is_dir():  # a rename cannot replace a full folder
        (aside := new.with_name(_OLD)).mkdir()
        target.rename(aside / target.name)
        with suppress(FileNotFoundError):  # a reader has called `recover`
            new.replace(target)
    else:
        new.replace(target)


def _inherit(old: Path, new: Path) -> None:
    """Copy modes, access lists and owners. A file that is new in a folder is like its siblings."""
    if new.is_dir() and old.is_dir():
        files = (file for file in old.iterdir() if file.is_file() and file.stat().st_nlink == 1)
        strictest = min(files, key=lambda file: file.stat().st_mode & 0o077, default=None)
        for own in new.iterdir():
            before = old / own.name
            if like := before if before.exists() else strictest if own.is_file() else None:
                _inherit(like, own)
    if new.is_dir() or new.stat().st_nlink == 1:  # a hard link's modes are another file's too
        for owner in (-1, old.stat().st_uid):
            with suppress(OSError):  # only root may give a file away
                os.chown(new, owner, old.stat().st_gid)
        with suppress(OSError):  # a file system without modes
            shutil.copystat(old, new)
        os.utime(new)


def content_of(folder: Path) -> set[str]:
    """List the names in a folder, except scratch folders and what tools leave everywhere."""
    return {each.name for each in folder.iterdir() if not _LITTER.fullmatch(each.name)}


def _refill(scratch: Path) -> None:
    """Replace the content of a scratch folder's parent by the new one, if that is whole.

    This can be resumed after any step, also by a reader while the writer is still at it.
    """
    folder, whole, moving = scratch.parent, scratch / _WHOLE, scratch / _MOVING
    with suppress(FileNotFoundError):
        (whole / PARTIAL).mkdir(exist_ok=True)
        for name in content_of(folder):
            (folder / name).rename(whole / PARTIAL / name)
        whole.rename(moving)
    for new in list(moving.glob("[!.]*")):
        with suppress(FileNotFoundError):
            new.rename(folder / new.name)


def recover(target: StrPath) -> None:
    """Finish replacing a folder, if `atomic` was killed between its renames."""
    target = Path(os.path.realpath(target))
    if target.exists():
        for scratch in target.glob(f"{PARTIAL}*"):
            with suppress(OSError):
                _refill(scratch)
        return
    for old in target.parent.glob(f"{PARTIAL}*/{_OLD}/{glob.escape(target.name)}"):
        with suppress(OSError):  # without the new one, the target was deleted later
            (old.parents[1] / _NEW).rename(target)
            shutil.rmtree(old.parents[1])


def _clear(scratch: Path) -> None:
    """Remove a scratch folder, after seeing to it that the old target or the new one is whole."""
    if os.access(scratch / _NEW, os.F_OK):
        for old in list(scratch.glob(f"{_OLD}/*")):
            if not (target := scratch.with_name(old.name)).exists():
                old.rename(target)
    elif any(os.access(scratch / stage, os.F_OK) for stage in (_WHOLE, _MOVING)):
        _refill(scratch)
    for _ in range(2):  # the first may meet a passing fault, or a worker that is still writing
        shutil.rmtree(scratch, ignore_errors=True)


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
    entries = sorted(folder / name for name in content_of(folder) if not name.startswith("."))
    return [file for path in entries for file in (files_under(path) if path.is_dir() else [path])]


def shared_name(path: StrPath, *others: StrPath) -> str:
    """Name a file in what people pass on: with no folder, unless it takes one to tell it apart."""
    own, *rivals = (Path(os.path.abspath(each)).parts[1:] for each in (path, *others))  # noqa: PTH100
    ends = (own[-n:] for n in range(1, len(own) + 1))
    distinct = (end for end in ends if all(end != rival[-len(end) :] for rival in rivals))
    return "/".join(next(distinct, own[-1:]))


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
