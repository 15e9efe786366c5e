"""An input of the config: fetched, checked and unpacked into a folder."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from treekernels.data import archives, msrvid, nltk_data
from treekernels.data.fetch import fetch
from treekernels.errors import located
from treekernels.files import StrPath, atomic

_UNPACKERS = {"nltk": nltk_data.unpack, "msrvid": msrvid.unpack, "all": archives.extract_all}


def unpack_input(name: str, declared: Mapping[str, Any], target: StrPath) -> None:
    archive = fetch(name, declared["sha256"], declared["sources"])
    with atomic(target) as folder, located(f"the input {name} ({archive})"):
        folder.mkdir()
        _UNPACKERS[declared["unpack"]](Path(archive), folder)
