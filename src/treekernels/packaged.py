"""The workflow as it is installed with the library."""

import os
import sys
from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any, NoReturn

import yaml

# In a checkout this folder holds links, and in a wheel what they lead to.
PROJECT = (Path(__file__).parent / "project" / "Snakefile").resolve().parent


@cache
def _default_config() -> dict[str, Any]:
    return yaml.safe_load((PROJECT / "config/config.yaml").read_text(encoding="utf-8"))


def default_config() -> Any:
    return deepcopy(_default_config())


def run_workflow(arguments: Sequence[str]) -> NoReturn:
    """Become Snakemake. A ready-made config or profile that is not here is the packaged one."""

    def found(argument: str) -> str:
        ready_made = argument.startswith(("config/", "workflow/profiles/"))
        packaged = ready_made and not Path(argument).exists() and (PROJECT / argument).exists()
        return str(PROJECT / argument) if packaged else argument

    # -P, since a folder of the user's may be called like a package.
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile")]
    os.execv(sys.executable, [*snakemake, "--cores", "all", *map(found, arguments)])
