"""The files that a config names: the user's own, and `name://file` for an input's or a folder's."""

import re
from collections.abc import Callable
from glob import glob
from pathlib import Path

from treekernels.pipeline.checksums import files_under
from treekernels.pipeline.config import Config
from treekernels.pipeline.steps import Steps
from treekernels.utils.errors import InputError

_DECLARED = re.compile(r"([\w-]+)://(.+)")
_ENGLISH = ("nltk", "msrvid")  # the recipes of the default inputs


class References:
    """Turns each into a stage's argument, planning a download where it needs one."""

    def __init__(self, config: Config, steps: Steps) -> None:
        self._config, self._steps = config, steps
        self.fetched: dict[str, str] = {}  # the checksums of the declared inputs in use

    def is_fetched(self, reference: str) -> bool:
        match = _DECLARED.fullmatch(reference)
        return bool(match and match[1] not in self._config["folders"])

    def possible_tasks(self) -> tuple[list[str], list[str]]:
        """Those that are switched on and have their files, and a notice for each that has not."""
        unset = {name for name, folder in self._config["folders"].items() if not folder}
        tasks, notices = [], []
        for name, task in self._config["tasks"].items():
            if task and (match := _DECLARED.fullmatch(task["train"])) and match[1] in unset:
                notices.append(f"{name} is skipped: set folders.{match[1]} to where {match[2]} is")
            elif task:
                tasks.append(name)
        return tasks, notices

    def file(self, reference: str, key: str, exists: Callable[[Path], bool] = Path.is_file) -> str:
        if match := _DECLARED.fullmatch(reference):
            if self.is_fetched(reference):
                return self._steps.inside(self._input(match[1], key), match[2])
            if not (folder := self._config["folders"][match[1]]):
                raise InputError(f"config key {key!r}: set folders.{match[1]}")
            reference = str(Path(folder, match[2]))
        if not exists(path := Path(reference).expanduser()):
            raise InputError(f"config key {key!r}: there is no file {reference}")
        return self._steps.user_file(path)

    def corpus(self) -> list[str]:
        corpus = self._config["corpus"]
        references: list[str] = []
        for reference in corpus["files"]:
            found = [reference] if _DECLARED.fullmatch(reference) else _matching_files(reference)
            if not found:
                hint = f". {corpus['hint']}" if corpus["hint"] else ""
                raise InputError(f"config key 'corpus.files': there is no file {reference}{hint}")
            references += found
        return [self.file(reference, "corpus.files") for reference in dict.fromkeys(references)]

    def _input(self, name: str, key: str) -> str:
        declared = self._config["inputs"].get(name)
        if declared is None:
            raise InputError(f"config key {key!r}: {name!r} is not declared under 'inputs'")
        if declared["unpack"] in _ENGLISH and (language := self._config["language"]) != "en":
            raise InputError(
                f"config key {key!r}: {name} is English, but the language is {language!r}; name "
                "files of your own, and set the tasks uiuc and msrvid to null"
            )
        self.fetched[f"{name}://"] = declared["sha256"]
        what = {"name": name, "sha256": declared["sha256"], "unpack": declared["unpack"]}
        return self._steps.shared("fetch_input", name, {"sources": declared["sources"]}, **what)


def _matching_files(pattern: str) -> list[str]:
    """A file, the files under a folder, or those that a pattern such as `ukwac/*.gz` names."""
    path = Path(pattern).expanduser()
    names = [str(path)] if path.exists() else glob(str(path), recursive=True)  # noqa: PTH207
    found = (files_under(Path(name)) if Path(name).is_dir() else [name] for name in sorted(names))
    return [str(file) for files in found for file in files]
