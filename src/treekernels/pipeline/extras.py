"""The optional packages that a config needs, checked before any job starts."""

import os
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path

from treekernels.encoders.transformer import needs_torch
from treekernels.models.config import Config
from treekernels.pipeline.packaged import PROJECT
from treekernels.pipeline.plan import Plan

MISSING = 78  # the exit status on which ./run installs them

_MODULES = {
    "stanza": ("stanza", "torch"),
    "contextual": ("transformers", "torch"),
    "parquet": ("pyarrow",),
}


def extras_to_plan(config: Config) -> list[str]:
    """The extras without which the tasks' files cannot be read."""
    tasks = filter(None, config["tasks"].values())
    names = (str(task.get(key)).lower() for task in tasks for key in ("format", "train", "test"))
    return ["parquet"] * any(name.rpartition(".")[2] == "parquet" for name in names)


def extras_to_run(plan: Plan) -> list[str]:
    """The extras of the parser and the encoders that the planned jobs use."""
    stanza = plan.used("parser") and plan[plan.parser].library == "stanza"
    return ["stanza"] * bool(stanza) + ["contextual"] * any(map(needs_torch, plan.encoders))


def require_extras(extras: Iterable[str]) -> None:
    """End the run if one is missing. ./run names a file in which to be told which."""
    if not (missing := ",".join(x for x in extras if not all(map(find_spec, _MODULES[x])))):
        return
    if file := os.environ.get("TREEKERNELS_MISSING_EXTRAS"):
        Path(file).write_text(missing)
    else:
        editable = "-e " * (PROJECT / "pyproject.toml").exists()
        print(
            "Error: this config needs packages that are not installed; in the project's folder, "
            f'run: pip install {editable}".[{missing}]"',
            file=sys.stderr,
        )
    sys.exit(MISSING)
