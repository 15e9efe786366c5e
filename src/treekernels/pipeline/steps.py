"""How the workflow's files are named, and how it knows that one is out of date.

A shared file is named by a digest of its stage's arguments. Those hold the names of the files
before it and the checksums of the user's files, so a name stands for every setting and input
upstream, and configs never overwrite each other. A step's stamp adds the code, its own and
upstream. A file is out of date if it was made under another stamp.
"""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.pipeline.checksums import Checksums
from treekernels.pipeline.code import code_digest
from treekernels.utils.digests import digest
from treekernels.utils.errors import InputError


class Step(NamedTuple):
    needs: list[str]  # planned files
    arguments: dict[str, Any]  # of the stage's function
    checksums: dict[str, str]  # of the user's files among the arguments
    code: str
    stamp: str


class Steps(dict[str, Step]):
    """Maps each planned file to its step. `patterns` has each rule's output."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self.patterns = patterns
        self.checksums: dict[str, str] = {}
        self.known = Checksums()
        self._folders: dict[str, str] = {}  # a file inside a planned folder -> that folder

    def find(self, rule: str, wildcards: Mapping[str, str]) -> Step:
        path = self.patterns[rule].format(**wildcards)
        if path not in self:
            raise InputError(f"{path} is not a file of this config")
        return self[path]

    def user_file(self, file: Path) -> str:
        """Its name as an argument. Only its content counts, not its place or its date."""
        path = file.absolute().as_posix()
        if file.absolute().is_relative_to(Path.cwd()):  # so that the folder can be moved
            path = f"./{file.absolute().relative_to(Path.cwd()).as_posix()}"  # unlike any setting
        self.checksums[path] = self.known.of(path)
        return path

    def inside(self, folder: str, name: str) -> str:
        self._folders[f"{folder}/{name}"] = folder
        return f"{folder}/{name}"

    def final(self, rule: str, wildcards: Mapping[str, str], /, **arguments: Any) -> str:
        """A result of this config alone, whose name is fixed."""
        return self._add(rule, wildcards, repr(self._by_content(arguments)), arguments)

    def shared(
        self, rule: str, label: str, aside: Mapping[str, Any] = {}, /, **arguments: Any
    ) -> str:
        """`aside` holds further arguments, which make no difference to the file."""
        key = self._key(label, arguments)
        return self._add(rule, {"key": key}, key, {**arguments, **aside})

    def sharded(
        self,
        rules: tuple[str, str],
        label: str,
        count: int,
        to_merge: Mapping[str, Any] = {},
        /,
        **arguments: Any,
    ) -> str:
        """Shards and their merge, whose name and stamp are the same for any `count`."""
        key = self._key(label, arguments)
        shards = [
            self._add(
                rules[0],
                {"key": f"{key}-{i + 1}of{count}"},
                key,
                {"shard": i, "shards": count, **arguments},
            )
            for i in range(count)
        ]
        return self._add(rules[1], {"key": key}, key, {"shards": shards, **to_merge})

    def _add(
        self, rule: str, wildcards: Mapping[str, str], identity: str, arguments: dict[str, Any]
    ) -> str:
        """A step needs every planned file that its arguments name."""
        texts = [self._folders.get(text, text) for text in _strings(arguments)]
        needs = list(dict.fromkeys(text for text in texts if text in self))
        checksums = {text: self.checksums[text] for text in texts if text in self.checksums}
        stamp = digest([identity, code_digest(rule), sorted({self[path].stamp for path in needs})])
        path = self.patterns[rule].format(**wildcards)
        self[path] = Step(needs, arguments, checksums, code_digest(rule), stamp)
        return path

    def _key(self, label: str, arguments: Mapping[str, Any]) -> str:
        return f"{label}-{digest(self._by_content(arguments))}"

    def _by_content(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: self._by_content(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._by_content(item) for item in value]
        return self.checksums.get(value, value) if isinstance(value, str) else value


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _strings(item)
