"""An input of the config: fetched, checked and unpacked into a folder."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from treekernels.data import msrvid, nltk_data
from treekernels.utils import archives
from treekernels.utils.downloads import fetch
from treekernels.utils.errors import located
from treekernels.utils.files import StrPath, atomic


def unpack_input(
    name: str,
    target: StrPath,
    *,
    sha256: str,
    sources: Sequence[Mapping[str, str]],
    unpack: str,
    threads: int = 1,
) -> None:
    unpackers: dict[str, Callable[[Path, Path], None]] = {
        "nltk": partial(nltk_data.unpack, threads=threads),
        "msrvid": msrvid.unpack,
        "all": archives.extract_all,
    }
    archive = fetch(name, sha256, sources)
    with atomic(target) as folder, located(f"the input {name} ({archive})"):
        folder.mkdir()
        unpackers[unpack](archive, folder)
