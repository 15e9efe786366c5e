"""Running a stage's function as a Snakemake job."""

import inspect
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from treekernels.errors import InputError
from treekernels.runtime import usable_threads

ERROR = "Error: "


def run(stage: Callable[..., None], snakemake: Any, **extra: Any) -> None:
    """Call `stage(output, **arguments)`, with `threads` if it takes them.

    A fault that the user can mend goes to the job's log alone, without a traceback. The workflow
    prints it last, below Snakemake's own account of the failure.
    """
    log_file = Path(snakemake.log[0])
    log = logging.getLogger("treekernels")
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(logging.StreamHandler())
    log.addHandler(to_file := logging.FileHandler(log_file, "w", encoding="utf-8"))

    if "threads" in inspect.signature(stage).parameters:
        extra["threads"] = usable_threads(snakemake.threads)
    try:
        stage(snakemake.output[0], **snakemake.params.arguments, **extra)
    except (InputError, OSError) as error:
        to_file.handle(logging.makeLogRecord({"msg": f"{ERROR}{error}"}))
        sys.exit(1)
    except Exception:
        to_file.handle(logging.makeLogRecord({"msg": "", "exc_info": sys.exc_info()}))
        raise


def errors_since(start: float) -> list[str]:
    """The distinct messages that jobs have left since that time."""
    recent = (log for log in sorted(Path("logs").rglob("*.log")) if log.stat().st_mtime >= start)
    lines = (line for log in recent for line in log.read_text(encoding="utf-8").splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith(ERROR)))
