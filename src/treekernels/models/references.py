"""The files that a config names: the user's own, and `name://file` for an input's or a folder's."""

import re
from collections.abc import Callable
from glob import glob
from pathlib import Path
from typing import NamedTuple

from treekernels.models.config import Config
from treekernels.utils.errors import InputError
from treekernels.utils.files import files_under

_DECLARED = re.compile(r"([\w-]+)://(.+)")
_ENGLISH = ("nltk", "msrvid")  # the recipes of the default inputs


class Reference(NamedTuple):
    path: Path
    input: str | None = None  # under the config's `inputs`, if the file is inside that


def unset_folder(reference: str, config: Config) -> str | None:
    """The name under `folders` that it lies in, while that is null."""
    match = _DECLARED.fullmatch(reference)
    return match[1] if match and config["folders"].get(match[1], "") is None else None


def locate(
    reference: str, key: str, config: Config, exists: Callable[[Path], bool] = Path.is_file
) -> Reference:
    """`key` is the config's that has the reference, for the errors."""
    if name := unset_folder(reference, config):
        raise InputError(f"config key {key!r}: set folders.{name}")
    if match := _DECLARED.fullmatch(reference):
        if (name := match[1]) not in config["folders"]:
            if name not in config["inputs"]:
                raise InputError(f"config key {key!r}: {name!r} is not declared under 'inputs'")
            if config["inputs"][name]["unpack"] in _ENGLISH and config["language"] != "en":
                raise InputError(
                    f"config key {key!r}: {name} is English, but the language is "
                    f"{config['language']!r}; name files of your own, and set the tasks uiuc and "
                    "msrvid to null"
                )
            return Reference(Path(match[2]), name)
        reference = str(Path(config["folders"][name], match[2]))
    if not exists(path := Path(reference).expanduser()):
        raise InputError(f"config key {key!r}: there is no file {reference}")
    return Reference(path)


def corpus_files(config: Config) -> list[Reference]:
    corpus, references = config["corpus"], list[str]()
    for reference in corpus["files"]:
        found = [reference] if _DECLARED.fullmatch(reference) else _matching_files(reference)
        if not found:
            hint = f". {corpus['hint']}" if corpus["hint"] else ""
            raise InputError(f"config key 'corpus.files': there is no file {reference}{hint}")
        references += found
    return [locate(each, "corpus.files", config) for each in dict.fromkeys(references)]


def _matching_files(pattern: str) -> list[str]:
    """A file, the files under a folder, or those that a pattern such as `ukwac/*.gz` names."""
    path = Path(pattern).expanduser()
    names = [str(path)] if path.exists() else glob(str(path), recursive=True)  # noqa: PTH207
    found = (files_under(Path(name)) if Path(name).is_dir() else [name] for name in sorted(names))
    return [str(file) for files in found for file in files]
