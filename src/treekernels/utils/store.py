"""The stored form of spaces, counts, Gram matrices and models: JSON and .npy files, no pickle."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import IO, Any, NamedTuple

import numpy as np
from numpy.lib.format import open_memmap, write_array_header_1_0
from numpy.typing import DTypeLike

from treekernels.utils.errors import InputError
from treekernels.utils.files import (
    StrPath,
    atomic,
    check_writable,
    content_of,
    link_or_copy,
    read_json,
    recover,
)

HEADER = "header.json"

_ARRAY_NAME = re.compile(r"[\w.+-]+")  # and so no path
_UNREADABLE = (
    *(OSError, ValueError, KeyError, TypeError, EOFError, SyntaxError, TokenError),
    *(OverflowError, RecursionError),
)


class Writer:
    """Writes a stored folder's arrays. `np.save` is no use here: it can miss a full disk."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.names: list[str] = []
        self.info: dict[str, Any] = {}

    def add(self, **arrays: np.ndarray) -> None:
        for name, array in arrays.items():
            with self._create(name) as file:
                _write_header(file, array.dtype, array.shape)
                file.write(np.ascontiguousarray(array).data)

    def link(self, name: str, stored: Path) -> None:
        """Share the file of a stored array, where the file system has hard links."""
        self.names.append(name)
        link_or_copy(stored, self._folder / f"{name}.npy")

    def stream(
        self, name: str, parts: Iterable[np.ndarray], dtype: DTypeLike, row: tuple[int, ...] = ()
    ) -> None:
        """Store the parts one after another, holding one of them at a time."""
        with self.appending(name, dtype, row) as append:
            for part in parts:
                append(part)

    @contextmanager
    def appending(
        self, name: str, dtype: DTypeLike, row: tuple[int, ...] = ()
    ) -> Iterator[Callable[[np.ndarray], object]]:
        """Yield a function that adds to an array whose rows have the shape `row`."""
        with self._create(name) as file:
            _write_header(file, dtype, (0, *row))
            start = file.tell()
            yield lambda part: file.write(np.ascontiguousarray(part, dtype).data)
            rows = (file.tell() - start) // (np.dtype(dtype).itemsize * math.prod(row))
            file.seek(0)  # numpy pads a header so that the first axis can grow
            _write_header(file, dtype, (rows, *row))

    def _create(self, name: str) -> IO[bytes]:
        self.names.append(name)
        return (self._folder / f"{name}.npy").open("wb")


def _write_header(file: IO[bytes], dtype: DTypeLike, shape: tuple[int, ...]) -> None:
    if np.dtype(dtype).hasobject:
        raise TypeError("an array of objects would need pickle")
    write_array_header_1_0(
        file, {"descr": np.dtype(dtype).str, "fortran_order": False, "shape": shape}
    )


class Format(NamedTuple):
    """A kind of stored folder with its version, which saves, checks and loads such folders."""

    name: str
    version: int
    older: tuple[int, ...] = ()  # versions that are still read

    def header(self) -> dict[str, Any]:
        return {"format": f"treekernels {self.name}", "version": self.version}

    def check(self, header: Any, path: StrPath) -> None:
        if not isinstance(header, dict) or header.get("format") != self.header()["format"]:
            raise InputError(f"{path}: not in the format 'treekernels {self.name}'")
        if (version := header.get("version")) not in (self.version, *self.older):
            newer = isinstance(version, int) and version > self.version
            raise InputError(
                f"{path}: {'a newer' if newer else 'an unknown'} format, version {version!r:.20}, "
                f"but this release reads {self.name} format version {self.version}; "
                + ("upgrade treekernels" if newer else "make it again")
            )

    def save(self, path: StrPath, info: Mapping[str, Any], **arrays: np.ndarray) -> None:
        with self.writing(path) as stored:
            stored.info.update(info)
            stored.add(**arrays)

    @contextmanager
    def writing(self, path: StrPath) -> Iterator[Writer]:
        """Write the folder `path`. What is there is replaced only if it is of this format."""
        self._check_replaceable(path, self._holds_only_this)
        with atomic(path) as folder:
            folder.mkdir()
            yield (stored := Writer(folder))
            header = {**self.header(), "arrays": stored.names, "info": stored.info}
            (folder / HEADER).write_text(json.dumps(header, ensure_ascii=False), encoding="utf-8")

    def copy(self, source: StrPath, target: StrPath, info: Mapping[str, Any] | None = None) -> None:
        """Copy a stored folder by linking its arrays, optionally with another `info`."""
        own, arrays = self.load(source)
        with self.writing(target) as stored:
            stored.info.update(info or own)
            for name in arrays:
                stored.link(name, Path(source, f"{name}.npy"))

    def target(self, path: StrPath, is_own: Callable[[Path], bool] | None = None) -> Path:
        """Resolve the path to save to, and refuse one that holds anything else or is read-only.

        `is_own` tells whether a folder has only what this format puts there.
        """
        if (target := Path(path).resolve()) == Path.cwd():
            raise InputError(
                f"the {self.name} replaces its folder, so that cannot be the current one"
            )
        self._check_replaceable(path, is_own or self._holds_only_this)
        check_writable(target)
        return target

    def _check_replaceable(self, path: StrPath, is_own: Callable[[Path], bool]) -> None:
        recover(path := Path(path))
        if path.exists() and not (path.is_dir() and (not content_of(path) or is_own(path))):
            raise InputError(f"{path} exists and is not a stored {self.name}; choose another name")

    def _holds_only_this(self, folder: Path) -> bool:
        try:
            return content_of(folder) == {HEADER, *(f"{name}.npy" for name in self.load(folder)[1])}
        except InputError:
            return False

    def load(self, path: StrPath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return what `save` was given, with the arrays memory-mapped."""
        recover(path)
        try:
            header = read_json(Path(path, HEADER))
            self.check(header, path)
            names = dict.fromkeys(header["arrays"])
            return header["info"], {name: _mapped(path, name) for name in names}
        except InputError:
            raise
        except _UNREADABLE as error:
            raise InputError(f"{path}: not a whole stored {self.name} ({error})") from None

    def load_shards(
        self, paths: Sequence[StrPath]
    ) -> list[tuple[dict[str, Any], dict[str, np.ndarray]]]:
        """Load all shards of one thing, which must come in order."""
        loaded = [self.load(path) for path in paths]
        for index, (info, _) in enumerate(loaded):
            if (info["shard"], info["shards"]) != (index, len(paths)):
                raise InputError(f"{paths[index]} is not shard {index + 1} of {len(paths)}")
        return loaded


def _mapped(path: StrPath, name: str) -> np.ndarray:
    """Memory-map an array. Unlike `np.load`, this refuses a zip archive or a short file."""
    if not _ARRAY_NAME.fullmatch(name):
        raise ValueError(f"{name!r:.60} is no array's name")
    with np.errstate(over="ignore"):
        return np.asarray(open_memmap(Path(path, f"{name}.npy"), "r"))


def read_slice(path: StrPath, name: str, start: int, stop: int) -> np.ndarray:
    """Copy some rows of a stored array. An open memory map would keep all that it had read."""
    return np.array(_mapped(path, name)[start:stop])
