"""Running a rule's stage as a Snakemake job."""

import inspect
import logging
import resource
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import Any

from treekernels.pipeline import stamps
from treekernels.pipeline.checksums import Checksums
from treekernels.pipeline.code import code_digest
from treekernels.pipeline.recovery import end_with_snakemake
from treekernels.pipeline.steps import Step
from treekernels.utils.errors import InputError
from treekernels.utils.threads import usable_threads

ERROR = "Error: "


def run(snakemake: Any) -> None:
    """A fault that the user can mend goes to the job's log alone, without a traceback.

    The workflow prints it last, below Snakemake's own account of the failure.
    """
    end_with_snakemake()
    start = time.perf_counter()
    log_file = Path(snakemake.log[0])
    log = logging.getLogger("treekernels")
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(logging.StreamHandler())
    log.addHandler(to_file := logging.FileHandler(log_file, "w", encoding="utf-8"))
    try:
        _call(snakemake.rule, snakemake.output[0], Step(**snakemake.params.step), snakemake.threads)
        to_file.handle(logging.makeLogRecord({"msg": _cost(time.perf_counter() - start)}))
    except (InputError, OSError) as error:
        try:
            with log_file.open("a", encoding="utf-8") as file:
                print(f"{ERROR}{error}", file=file)
        except OSError:  # the disk is full
            print(f"{ERROR}{error}", file=sys.stderr)
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception:
        to_file.handle(logging.makeLogRecord({"msg": "", "exc_info": sys.exc_info()}))
        raise


def _call(rule: str, output: str, step: Step, threads: int) -> None:
    stage = import_module(f"treekernels.pipeline.stages.{rule}").run
    if code_digest(rule) != step.code:
        raise InputError("the library was edited during the run; run again")
    arguments = dict(step.arguments)
    if "threads" in inspect.signature(stage).parameters:
        arguments["threads"] = usable_threads(threads)
    stamps.record_of(output).unlink(missing_ok=True)
    stage(output, **arguments)
    known = Checksums()
    for path, checksum in step.checksums.items():
        if known.of(path) != checksum:
            raise InputError(f"{path} changed during the run; run again")
    stamps.record(output, step.stamp)


def _cost(seconds: float) -> str:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    gigabytes = peak * (1 if sys.platform == "darwin" else 1024) / 1e9
    return f"Took {seconds:.1f} s, {time.process_time():.1f} s of CPU, and {gigabytes:.2f} GB"


def errors_since(start: float) -> list[str]:
    """The distinct messages that jobs have left since that time."""
    recent = (log for log in sorted(Path("logs").rglob("*.log")) if log.stat().st_mtime >= start)
    lines = (line for log in recent for line in log.read_text("utf-8", "replace").splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith(ERROR)))
