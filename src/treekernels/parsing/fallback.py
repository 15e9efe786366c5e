"""A parser that stands in for an unavailable one does so only until that may be had again."""

import os
from collections.abc import Mapping, Sequence
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

import platformdirs

from treekernels.parsing.choice import read_choice
from treekernels.parsing.faults import Unavailable
from treekernels.parsing.stanza_download import status_of
from treekernels.utils.downloads import cache_folder
from treekernels.utils.files import StrPath, digest
from treekernels.utils.offline import is_offline

_MIRRORS = "HF_ENDPOINT", "STANZA_RESOURCES_URL", "STANZA_MODEL_URL"


def conditions(faults: Sequence[Unavailable]) -> dict[str, Any]:
    """For the record of a choice: what `still_holds` looks at."""
    if not faults:
        return {}
    return {
        "provisional": any(fault.passing for fault in faults),
        "waits_for": [fault.url for fault in faults if fault.url or fault.passing],
        "at_hand": _at_hand(),
    }


def still_holds(choice: Mapping[str, Any]) -> bool:
    """It takes one request, where choosing again takes seconds to import PyTorch."""
    if not choice["passed_over"]:
        return True
    return choice.get("at_hand") == _at_hand() and not any(map(_is_back, choice["waits_for"]))


def reconsider(record: StrPath) -> list[str]:
    """Delete a workflow's record if it no longer holds. Return what the user should know."""
    if not Path(record).exists():
        return []
    if not still_holds(choice := read_choice(record)):
        Path(record).unlink()
        return [f"{choice['description']} only stood in, so the parser is chosen again."]
    return [standing_in(choice)] if choice.get("provisional") else []


def standing_in(choice: Mapping[str, Any]) -> str:
    return (
        f"{choice['description']} stands in, for now, for {'; '.join(choice['passed_over'])}. "
        "To insist on one parser, name it (--parser, or parser in a config)."
    )


def _is_back(url: str) -> bool:
    return (status_of(url) or 500) < 400 if url else not is_offline()


def _at_hand() -> str:
    """A digest of Stanza's version, mirrors and models on this machine, without importing it."""
    folders = [
        *map(Path, filter(None, [os.environ.get("STANZA_RESOURCES_DIR")])),
        *platformdirs.user_cache_path("stanza", "StanfordNLP").glob("*/resources"),
        *cache_folder().glob("stanza-*"),
    ]
    files = sorted(str(file) for folder in folders for file in folder.glob("*/*/*.pt"))
    installed = next((each.version for each in distributions(name="stanza")), None)
    return digest([installed, list(map(os.environ.get, _MIRRORS)), files])
