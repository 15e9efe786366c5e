"""The workflow as it is installed with the library."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

# A wheel holds a copy of the workflow. An editable install lies in its checkout.
_PACKAGE = Path(__file__).parents[1]
PROJECT = _PACKAGE / "project" if (_PACKAGE / "project").is_dir() else _PACKAGE.parents[1]


def run_workflow(arguments: Sequence[str]) -> NoReturn:
    """Become Snakemake. A ready-made config or profile that is not here is the packaged one."""

    def found(argument: str) -> str:
        ready_made = argument.startswith(("config/", "workflow/profiles/"))
        packaged = ready_made and not Path(argument).exists() and (PROJECT / argument).exists()
        return str(PROJECT / argument) if packaged else argument

    # -P, since a folder of the user's may be called like a package.
    snakemake = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(PROJECT / "Snakefile")]
    os.execv(sys.executable, [*snakemake, "--cores", "all", *map(found, arguments)])
