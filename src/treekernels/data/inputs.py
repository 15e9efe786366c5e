"""An input of the config: fetched, checked and unpacked into a folder."""

from collections.abc import Mapping, Sequence

from treekernels.data import archives, msrvid, nltk_data
from treekernels.data.fetch import fetch
from treekernels.errors import located
from treekernels.files import StrPath, atomic

_UNPACKERS = {"nltk": nltk_data.unpack, "msrvid": msrvid.unpack, "all": archives.extract_all}


def unpack_input(
    name: str, target: StrPath, *, sha256: str, sources: Sequence[Mapping[str, str]], unpack: str
) -> None:
    archive = fetch(name, sha256, sources)
    with atomic(target) as folder, located(f"the input {name} ({archive})"):
        folder.mkdir()
        _UNPACKERS[unpack](archive, folder)
