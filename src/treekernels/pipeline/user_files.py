"""The user's files, which count by their content and not by their place or their date.

Snakemake reruns a job whose input has another path. So rules read such a file through a link that
is named by its checksum, and that follows the file when it moves.
"""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from treekernels.utils.errors import InputError
from treekernels.utils.files import atomic, files_under, read_json, sha256, write_json
from treekernels.utils.progress import step

STATE = Path(".snakemake", "treekernels")
_LINKS, _RECORD = STATE / "files", STATE / "checksums.json"
_SETTLED_SECONDS = 2  # a younger file could change again without a new time stamp
_DIGITS = 12


class Checksums:
    """SHA-256 sums, remembered so that a corpus is not read at every start."""

    def __init__(self) -> None:
        self._known: dict[str, list] = {}
        self._changed = False
        with suppress(OSError, ValueError):
            self._known = read_json(_RECORD)

    def of(self, path: str) -> str:
        """The checksum of a file, or of the list of a folder's files and their checksums."""
        if Path(path).is_dir():
            files = files_under(Path(path))
            listing = "".join(f"{self.of(str(f))}  {f.relative_to(path)}\n" for f in files)
            return hashlib.sha256(os.fsencode(listing)).hexdigest()
        status = Path(path).stat()
        signature = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
        if self._known.get(path, [])[:-1] == signature:
            return self._known[path][-1]
        with step(f"Taking the checksum of {path}"):
            settled, checksum = time.time() - status.st_ctime > _SETTLED_SECONDS, sha256(path)
        if settled:
            self._known[path], self._changed = [*signature, checksum], True
        return checksum

    def save(self) -> None:
        if self._changed:
            with suppress(OSError):  # it is only a cache
                write_json(_RECORD, self._known)


def display_name(file: Path) -> str:
    inside = (file := file.absolute()).is_relative_to(Path.cwd())
    return f"./{file.relative_to(Path.cwd()).as_posix()}" if inside else file.as_posix()


def link_to(file: Path, checksum: str) -> str:
    """Link to the file under its checksum. Without links in the file system, return the file."""
    link = _LINKS / checksum[:_DIGITS]
    try:
        if not (link.is_symlink() and link.readlink() == file.absolute()):
            shutil.rmtree(link, ignore_errors=True)  # a copy of the run may have followed it
            with atomic(link) as partial:
                partial.symlink_to(file.absolute())
    except OSError:
        return str(file)
    return str(link)


def file_behind(path: str, inside: str = "") -> str:
    """What a rule's input stands for: the user's file, or one `inside` a fetched folder."""
    if inside:
        return str(Path(path, inside))
    return display_name(Path(path).readlink()) if _is_link(path) else str(path)


def check_unchanged(path: str) -> None:
    if _is_link(path) and not Checksums().of(file_behind(path)).startswith(Path(path).name):
        raise InputError(f"{file_behind(path)} changed during the run; run again")


def _is_link(path: str) -> bool:
    return Path(path).parent == _LINKS
