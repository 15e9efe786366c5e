"""Checking the config, and naming its results."""

import json
import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators
from jsonschema.exceptions import best_match

from treekernels.utils.digests import digest
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath

Config = Mapping[str, Any]

# JSON Schema lets 3.0 pass as an integer and NaN as a number; numpy does not.
_TYPES = Draft202012Validator.TYPE_CHECKER.redefine_many(
    {
        "integer": lambda _, value: type(value) is int,
        "number": lambda _, value: type(value) in (int, float) and math.isfinite(value),
    }
)
_Validator = validators.extend(Draft202012Validator, type_checker=_TYPES)


def read_yaml(path: StrPath) -> Any:
    return yaml.safe_load(Path(path).read_text(encoding="utf-8"))


def check(config: dict[str, Any], schema: Mapping[str, Any]) -> None:
    """Fail on the first fault. Text such as "1e2" becomes a value where no text is allowed.

    YAML leaves 1e2 as text, and Snakemake's `--config` all values inside a mapping.
    """
    validator = _Validator(schema)
    for error in list(validator.iter_errors(config)):
        if error.validator == "type" and isinstance(error.instance, str):
            *parents, key = error.absolute_path
            with suppress(ValueError):
                reduce(getitem, parents, config)[key] = json.loads(error.instance.lower())
    errors = list(validator.iter_errors(config))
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


def results_name(config: Config, default: Config, files: Sequence[StrPath]) -> str | None:
    """None for the default config. Any other has a name, so that it replaces no one's results.

    Without a `name`, it takes that of its file and a digest of its settings.
    """
    if config["name"] or config == default:
        return config["name"]
    stem = re.sub(r"[^\w-]", "-", Path(files[-1]).stem) if files else "custom"
    return f"{stem}-{digest(config)}"
