"""The config: its defaults, a user's changes to them, and the files that it names."""

import json
import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from copy import deepcopy
from difflib import get_close_matches
from functools import cache, reduce
from glob import glob
from operator import getitem
from pathlib import Path
from typing import Any, NamedTuple

from treekernels.utils.environment import set_offline
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, files_under
from treekernels.utils.languages import is_english, language_code

Config = dict[str, Any]

_DECLARED = re.compile(r"([\w-]+)://(.+)")  # a file inside one of the `inputs` or `folders`
ENGLISH_INPUTS = ("nltk", "msrvid")  # the recipes of the default inputs


def read_config(path: StrPath) -> Config:
    import yaml

    try:
        loader = yaml.SafeLoader(Path(path).read_bytes())
        _check_keys(root := loader.get_single_node(), path)
        config = root and loader.construct_document(root) or {}
    except (OSError, yaml.YAMLError) as error:
        cause = getattr(error, "strerror", None) or " ".join(str(error).split())
        raise InputError(f"{path}: {cause}") from None
    if not isinstance(config, dict):
        raise InputError(f"{path}: a config is a mapping of keys to values")
    return config


def _check_keys(root: Any, path: StrPath) -> None:
    """Refuse a repeated key, of which YAML would silently keep the last value."""
    waiting, seen = [root], set()
    while waiting:
        if (node := waiting.pop()) is None or node.id == "scalar" or node in seen:
            continue
        seen.add(node)
        lines: dict[str, int] = {}
        for key, _ in node.value if node.id == "mapping" else ():
            if (name := str(key.value)) in lines:
                places = f"lines {lines[name]} and {key.start_mark.line + 1}"
                raise InputError(f"{path}, {places}: the key {name!r} occurs twice; join the two")
            lines[name] = key.start_mark.line + 1
        waiting += [value for _, value in node.value] if node.id == "mapping" else node.value


@cache
def _packaged(name: str) -> Config:
    import yaml

    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)  # ten times as fast, where it is built
    return yaml.load(Path(__file__).with_name(name).read_bytes(), loader)


def default_config() -> Config:
    return deepcopy(_packaged("defaults.yaml"))


def merged(base: Any, changes: Any) -> Any:
    """Apply changes as Snakemake does: mappings merge key by key, and other values replace."""
    if not isinstance(changes, Mapping):
        return list(changes) if isinstance(changes, list | tuple) else changes
    base = base if isinstance(base, Mapping) else {}
    return {**base, **{key: merged(base.get(key), value) for key, value in changes.items()}}


def checked_config(*changes: Mapping[str, Any]) -> Config:
    """Apply changes to the defaults, and check the result against the schema.

    A string such as "1e2" is converted where the schema allows no string. YAML leaves 1e2 as a
    string, and Snakemake's `--config` does so with every value inside a mapping.
    """
    from jsonschema import Draft202012Validator, validators
    from jsonschema.exceptions import best_match

    # JSON Schema lets 3.0 pass as an integer and NaN as a number; numpy does not.
    types = Draft202012Validator.TYPE_CHECKER.redefine_many(
        {
            "integer": lambda _, value: type(value) is int,
            "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
        }
    )
    schema = _packaged("config.schema.yaml")
    validator = validators.extend(Draft202012Validator, type_checker=types)(schema)
    config = reduce(merged, changes, default_config())
    for error in list(validator.iter_errors(config)):
        if error.validator == "type" and isinstance(error.instance, str):
            *parents, key = error.absolute_path
            with suppress(ValueError):
                reduce(getitem, parents, config)[key] = json.loads(error.instance.lower())
    if errors := list(validator.iter_errors(config)):
        # A misspelt key also makes the right one look missing, so it goes first.
        unknown = [error for error in errors if error.validator == "additionalProperties"]
        raise InputError(_explain(best_match(unknown or errors)))
    return config


def model_config(*sources: StrPath | Mapping[str, Any]) -> Config:
    """Make the config for a model outside the workflow, from files or mappings, without tasks."""
    changes = (each if isinstance(each, Mapping) else read_config(each) for each in sources)
    config = checked_config(*({**each, "tasks": {}} for each in changes))
    if config["offline"]:
        set_offline()
    return config


def _explain(error: Any) -> str:
    """Word a schema's error for the user."""
    path = [str(part) for part in error.absolute_path]
    schema: Any = error.schema
    if error.validator == "additionalProperties":
        known = list(schema["properties"])
        found: Any = error.instance
        key = next(str(key) for key in found if key not in known)
        close = get_close_matches(key, known, n=1)
        hint = f"did you mean {close[0]!r}?" if close else f"the keys there are {', '.join(known)}"
        return f"unknown config key {'.'.join([*path, key])!r}; {hint}"
    if "description" in schema:
        return f"config key {'.'.join(path)!r}: {error.instance!r} is not {schema['description']}"
    return f"config key {'.'.join(path)!r}: {error.message}"


class Reference(NamedTuple):
    """A file that a config names."""

    path: Path
    input: str | None = None  # under the config's `inputs`, if the file is inside that


def unset_folder(reference: str, config: Config) -> str | None:
    """The name of the entry under `folders` that a reference needs, if that entry is null."""
    match = _DECLARED.fullmatch(reference)
    return match[1] if match and config["folders"].get(match[1], "") is None else None


def locate(
    reference: str, key: str, config: Config, exists: Callable[[Path], bool] = Path.is_file
) -> Reference:
    """Find the file that a path or a `name://file` means. An error names the config's `key`."""
    if name := unset_folder(reference, config):
        raise InputError(f"config key {key!r}: set folders.{name}")
    if match := _DECLARED.fullmatch(reference):
        if (name := match[1]) not in config["folders"]:
            if name not in config["inputs"]:
                raise InputError(f"config key {key!r}: {name!r} is not declared under 'inputs'")
            if config["inputs"][name]["unpack"] in ENGLISH_INPUTS and not is_english(
                config["language"]
            ):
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


def corpus_language(config: Config) -> str:
    return language_code(config["corpus"]["language"], config["language"])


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
