"""Checking the config, and naming its results."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from treekernels.errors import InputError
from treekernels.files import StrPath
from treekernels.naming import digest

Config = Mapping[str, Any]

# JSON Schema lets 3.0 pass as an integer; numpy does not.
_Validator = validators.extend(
    Draft202012Validator,
    type_checker=Draft202012Validator.TYPE_CHECKER.redefine(
        "integer", lambda _, value: type(value) is int
    ),
)


def read_yaml(path: StrPath) -> Any:
    return yaml.safe_load(Path(path).read_text(encoding="utf-8"))


def check(config: Config, schema: Mapping[str, Any]) -> None:
    errors = list(_Validator(schema).iter_errors(dict(config)))
    # A misspelt key also makes the right one look missing, so it goes first.
    unknown = [error for error in errors if error.validator == "additionalProperties"]
    if errors:
        raise InputError(_explain(best_match(unknown or errors)))


def _explain(error: ValidationError) -> str:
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


def results_name(
    config: Config, default: Config, files: Sequence[StrPath], overridden: bool
) -> str | None:
    """None for the default config. Any other has a name, so that it replaces no one's results.

    Without a `name`, it takes that of its file, and a digest if the command line changed it.
    """
    if config["name"] or config == default:
        return config["name"]
    stem = re.sub(r"[^\w.-]", "-", Path(files[-1]).stem) if files else "custom"
    return f"{stem}-{digest(config)}" if overridden or len(files) != 1 else stem
