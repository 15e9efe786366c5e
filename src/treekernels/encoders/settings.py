"""The window and the prompt that an encoder's makers state, in Sentence Transformers' files."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.encoders.onnx_bert import PINNED_WINDOWS, pinned_name
from treekernels.utils.files import read_json, write_json

LONGEST_WINDOW = 512  # attention's cost grows with its square
SHORTEST_WINDOW = 8

WINDOW_FILE, PROMPT_FILE = "sentence_bert_config.json", "config_sentence_transformers.json"

# Only their model cards say that e5's texts, as features or in pairs, must start with "query:".
_E5 = re.compile(r"(?<![a-z0-9])e5-(small|base|large)(?![\w-]*instruct)", re.IGNORECASE)


class Stated(NamedTuple):
    """The prompt to put before a text, and the most word pieces to read at a time."""

    prefix: str
    window: int

    def save(self, folder: Path) -> None:
        write_json(folder / WINDOW_FILE, {"max_seq_length": self.window})
        prompts = {"prompts": {"own": self.prefix}, "default_prompt_name": "own"}
        write_json(folder / PROMPT_FILE, prompts)


EARLIER_SETTINGS = Stated("", LONGEST_WINDOW)  # what earlier releases used, and did not store


def stated_settings(name: str, folder: Path, find: Callable[[str], Path | None]) -> Stated:
    """Read the settings of the encoder in `folder`. `find` gives a file's path, if it has one."""

    def read(file: str) -> dict[str, Any]:
        return read_json(path) if (path := find(file)) else {}

    usual = PINNED_WINDOWS.get(pinned_name(folder), LONGEST_WINDOW)
    window = read(WINDOW_FILE).get("max_seq_length") or usual
    prefix = _prompt(read(PROMPT_FILE)) or "query:" * bool(_E5.search(_own_name(name)))
    return Stated(prefix.strip(), max(int(window), SHORTEST_WINDOW))


def _prompt(config: dict[str, Any]) -> str:
    """Choose a prompt: the default, the classification one, or a query's if documents have one."""
    prompts = {key.lower(): text for key, text in (config.get("prompts") or {}).items()}
    for key in config.get("default_prompt_name"), "classification":
        if key and key.lower() in prompts:
            return prompts[key.lower()]
    return prompts.get("query", "") if prompts.get("document") or prompts.get("passage") else ""


def _own_name(name: str) -> str:
    """The last part of a hub name or a path. A snapshot in the hub's cache has its repository's."""
    path = Path(name)
    return path.parents[1].name if path.parent.name == "snapshots" else path.name
