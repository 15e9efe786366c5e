"""What every rule's script runs inside."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from treekernels.pipeline.code import library_code
from treekernels.pipeline.runs import current_run, end_with_snakemake
from treekernels.pipeline.user_files import check_unchanged
from treekernels.utils.environment import claim_process
from treekernels.utils.errors import InputError
from treekernels.utils.progress import step
from treekernels.utils.signals import prompt_exit

ERROR = "Error: "
_TRIALS = "treekernels.learning.tuning"  # logs each setting that it tries, which is for the file


@contextmanager
def job(snakemake: Any) -> Iterator[tuple[Any, Any, Any]]:
    """Yield the rule's input, output and params, and keep its log.

    A fault that the user can mend goes to the log alone, without a traceback. The workflow prints
    it last, below Snakemake's own account of the failure.
    """
    claim_process()
    end_with_snakemake()
    log_file, log = Path(snakemake.log[0]), logging.getLogger("treekernels")
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(to_terminal := logging.StreamHandler())
    to_terminal.addFilter(lambda record: record.name != _TRIALS)
    log.addHandler(to_file := logging.FileHandler(log_file, "w", encoding="utf-8"))
    try:
        # The step names the job, among other jobs' lines.
        with prompt_exit(), step(" ".join([snakemake.rule, *snakemake.wildcards])):
            yield snakemake.input, snakemake.output, snakemake.params
        for path in snakemake.input:
            check_unchanged(path)
        _check_code()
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


def _check_code() -> None:
    """Fail if a module was edited during the run, or the output would count as the old code's."""
    if not (run := current_run()):
        return

    def was_touched(name: str) -> bool:
        file = getattr(sys.modules.get(name.partition(":")[0]), "__file__", "")
        return bool(file) and Path(file).stat().st_mtime > run["started"]

    touched = {name: code for name, code in run["facts"]["code"].items() if was_touched(name)}
    now = library_code() if touched else {}
    if any(name not in now or now[name][0] != code[0] for name, code in touched.items()):
        raise InputError("the library was edited during the run; run again")


def errors_since(start: float) -> list[str]:
    """The distinct messages that jobs have left since that time."""
    recent = (log for log in sorted(Path("logs").rglob("*.log")) if log.stat().st_mtime >= start)
    lines = (line for log in recent for line in log.read_text("utf-8", "replace").splitlines())
    return list(dict.fromkeys(line for line in lines if line.startswith(ERROR)))
