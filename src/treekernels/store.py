"""The stored form of spaces, counts, Gram matrices and models: JSON and .npy files, no pickle."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from treekernels.errors import InputError
from treekernels.files import StrPath, atomic, read_json

HEADER = "header.json"


class Format(NamedTuple):
    name: str
    version: int

    def header(self) -> dict[str, Any]:
        return {"format": f"treekernels {self.name}", "version": self.version}

    def check(self, header: Any, path: StrPath) -> None:
        if not isinstance(header, dict) or header.get("format") != self.header()["format"]:
            raise InputError(f"{path}: not in the format 'treekernels {self.name}'")
        if header.get("version") != self.version:
            raise InputError(
                f"{path}: {self.name} format version {header.get('version')}, but this release "
                f"reads version {self.version}; upgrade treekernels"
            )

    def save(self, path: StrPath, info: Mapping[str, Any], **arrays: np.ndarray) -> None:
        """Write the folder `path`. What is there is replaced only if it is of this format."""
        if Path(path).exists() and not self._replaceable(Path(path)):
            raise InputError(f"{path} exists and is not a stored {self.name}; choose another name")
        header = {**self.header(), "arrays": list(arrays), "info": info}
        with atomic(path) as folder:
            folder.mkdir()
            (folder / HEADER).write_text(json.dumps(header, ensure_ascii=False), encoding="utf-8")
            for name, array in arrays.items():
                np.save(folder / f"{name}.npy", array, allow_pickle=False)

    def _replaceable(self, path: Path) -> bool:
        try:
            found = {file.name for file in path.iterdir()} - {".snakemake_timestamp"}
            return not found or found == {HEADER, *(f"{name}.npy" for name in self.load(path)[1])}
        except (InputError, NotADirectoryError):
            return False

    def load(self, path: StrPath) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """Return what `save` was given, with the arrays memory-mapped."""
        try:
            header = read_json(Path(path, HEADER))
            self.check(header, path)
            return header["info"], {
                name: np.asarray(np.load(Path(path, f"{name}.npy"), mmap_mode="r"))
                for name in header["arrays"]
            }
        except InputError:
            raise
        except (OSError, ValueError, KeyError, EOFError) as error:
            raise InputError(f"{path}: not a whole stored {self.name} ({error})") from None
