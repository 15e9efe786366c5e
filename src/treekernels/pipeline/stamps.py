"""The stamp that each file was made under, kept with the files so that it moves with them."""

import atexit
import tempfile
from collections.abc import Mapping
from pathlib import Path

from treekernels.pipeline.checksums import STATE
from treekernels.pipeline.steps import Step
from treekernels.utils.digests import digest


def record_of(output: str) -> Path:
    return Path(Path(output).parts[0], ".stamps", digest(output))


def record(output: str, stamp: str) -> None:
    record_of(output).parent.mkdir(parents=True, exist_ok=True)
    record_of(output).write_text(stamp)  # half of one matches nothing


def alarms(steps: Mapping[str, Step]) -> dict[str, list[str]]:
    """For each file that exists but is out of date, a new input, which makes Snakemake redo it."""
    outdated = [path for path, step in steps.items() if _is_outdated(path, step.stamp)]
    if not outdated:
        return {}
    STATE.mkdir(parents=True, exist_ok=True)
    alarm = STATE / Path(tempfile.mkdtemp(prefix="settings-or-code-", dir=STATE)).name
    atexit.register(alarm.absolute().rmdir)
    return dict.fromkeys(outdated, [str(alarm)])


def _is_outdated(output: str, stamp: str) -> bool:
    stored = record_of(output)
    return Path(output).exists() and not (stored.exists() and stored.read_text() == stamp)
