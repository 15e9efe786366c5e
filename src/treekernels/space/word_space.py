"""Unit vectors by word."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from treekernels.errors import InputError, located
from treekernels.files import StrPath, numbered_lines
from treekernels.store import Format
from treekernels.trees.labels import split_key

FORMAT = Format("word space", 1)


class WordSpace(Mapping[str, np.ndarray]):
    """A read-only mapping from keys to unit vectors.

    Keys are `lemma::p` or `lemma`, and a look-up falls back from the first to the second.
    `vectors` has one row for each key and is scaled here. A key with a zero row has no vector.
    """

    def __init__(self, keys: Sequence[str], vectors: ArrayLike) -> None:
        matrix = np.asarray(vectors, dtype=np.float64)
        if matrix.ndim != 2 or len(matrix) != len(keys):
            raise InputError(f"{len(keys)} keys need as many vectors; got shape {matrix.shape}")
        norms = np.linalg.norm(matrix, axis=1)
        seen = set()
        for key, norm in zip(keys, norms, strict=True):
            if key in seen:
                raise InputError(f"the key {key!r} occurs twice")
            if not np.isfinite(norm):
                raise InputError(f"the vector of {key!r} is not finite")
            seen.add(key)
        kept = np.flatnonzero(norms).tolist()
        self._set([keys[row] for row in kept], (matrix[kept] / norms[kept, None]).astype("f4"))

    def _set(self, keys: Sequence[str], unit_vectors: np.ndarray) -> None:
        self._rows = {key: row for row, key in enumerate(keys)}
        self._vectors = unit_vectors
        self._vectors.flags.writeable = False

    @classmethod
    def load(cls, path: StrPath) -> WordSpace:
        """Open a folder written by `save`, or a file in KeLP's text format, gzipped or not."""
        if not Path(path).is_dir():
            keys, vectors = _read_kelp(path)
            with located(path):
                return cls(keys, vectors)
        info, arrays = FORMAT.load(path)
        if len(info["keys"]) != len(arrays["vectors"]):
            raise InputError(f"{path}: the keys and the vectors differ in number")
        space = cls.__new__(cls)
        space._set(info["keys"], arrays["vectors"])
        return space

    def save(self, path: StrPath) -> None:
        """Write the space as the folder `path`."""
        FORMAT.save(path, {"keys": list(self._rows)}, vectors=self._vectors)

    @property
    def dim(self) -> int:
        return self._vectors.shape[1]

    def __getitem__(self, key: str) -> np.ndarray:
        row = self._rows.get(key)
        if row is None and isinstance(key, str):
            row = self._rows.get(split_key(key)[0])
        if row is None:
            raise KeyError(key)
        return self._vectors[row]

    def __iter__(self) -> Iterator[str]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __eq__(self, other: Any) -> bool:
        if not isinstance(other, WordSpace):
            return NotImplemented
        return self._rows == other._rows and np.array_equal(self._vectors, other._vectors)

    def __repr__(self) -> str:
        return f"<WordSpace of {len(self):,} keys, {self.dim} dimensions>"


def _read_kelp(path: StrPath) -> tuple[list[str], np.ndarray]:
    """A header line, then `key TAB ignored TAB ignored TAB v1,v2,...`."""
    keys: list[str] = []
    vectors: list[np.ndarray] = []
    header: list[str] = []
    for index, (number, line) in enumerate(numbered_lines(path)):
        fields = line.rstrip().split("\t")
        if index == 0 and len(fields) < 4:
            header = line.split()  # without one, the first line is a word like the others
            continue
        with located(path, number):
            if len(fields) != 4:
                raise InputError(f"KeLP's format has 4 tab-separated fields, not {len(fields)}")
            try:
                vector = np.array(fields[3].split(","), dtype=np.float32)
            except ValueError as error:
                raise InputError(f"bad vector ({error})") from None
            if vectors and len(vector) != len(vectors[0]):
                raise InputError(f"{len(vector)} values, but earlier words have {len(vectors[0])}")
        keys.append(fields[0])
        vectors.append(vector)
    if not keys:
        raise InputError(f"{path}: no vectors")
    if header and header[0].isdecimal() and int(header[0]) > len(keys):
        raise InputError(f"{path}: the header promises {header[0]} words, but {len(keys)} follow")
    return keys, np.array(vectors)
