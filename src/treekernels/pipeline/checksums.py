"""The SHA-256 of the user's files, remembered so that a corpus is not read at every start."""

import sys
import time
from contextlib import suppress
from pathlib import Path

from treekernels.compression import reading
from treekernels.files import read_json, sha256, write_json
from treekernels.naming import digest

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
        """A folder's is a digest of those of its files."""
        if Path(path).is_dir():
            return digest({file.name: self.of(str(file)) for file in files_under(Path(path))})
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
    """All but the hidden ones."""
    inside = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return sorted(folder / path for path in inside if not any(p[0] == "." for p in path.parts))
