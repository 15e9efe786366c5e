"""The SHA-256 of the user's files, remembered so that a corpus is not read at every start."""

import hashlib
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from treekernels.utils.compression import reading
from treekernels.utils.digests import sha256
from treekernels.utils.files import read_json, write_json

STATE = Path(".snakemake", "treekernels")
_RECORD = STATE / "checksums.json"
_SETTLED_SECONDS = 2  # a younger file could change again without a new time stamp


class Checksums:
    def __init__(self) -> None:
        self._known: dict[str, list] = {}
        self._changed = False
        with suppress(OSError, ValueError):
            self._known = read_json(_RECORD)

    def of(self, path: str) -> str:
        """A folder's is that of the list of its files' checksums and names."""
        if Path(path).is_dir():
            files = files_under(Path(path))
            listing = "".join(f"{self.of(str(f))}  {f.relative_to(path)}\n" for f in files)
            return hashlib.sha256(os.fsencode(listing)).hexdigest()
        with reading(path):
            status = Path(path).stat()
            signature = [status.st_size, status.st_mtime_ns, status.st_ctime_ns]
            if self._known.get(path, [])[:-1] == signature:
                return self._known[path][-1]
            if status.st_size > 1e9:
                print(f"Taking the checksum of {path}", file=sys.stderr)
            settled = time.time() - status.st_ctime > _SETTLED_SECONDS
            checksum = sha256(path)
        if settled:
            self._known[path], self._changed = [*signature, checksum], True
        return checksum

    def save(self) -> None:
        if self._changed:
            with suppress(OSError):  # it is only a cache
                write_json(_RECORD, self._known)


def files_under(folder: Path) -> list[Path]:
    """All but the hidden ones. Links are followed, and a broken one is listed."""
    with reading(folder):
        entries = sorted(path for path in folder.iterdir() if not path.name.startswith("."))
    return [file for path in entries for file in (files_under(path) if path.is_dir() else [path])]
