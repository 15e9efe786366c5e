"""A Snakemake logger plugin that prints one line for each job. profiles/default selects it.

Snakemake's `quiet` cannot do that: the value that hides a job's details also hides its name and its
failure. Snakemake finds a plugin by its package's name, and imports it for every workflow, so this
imports nothing of treekernels.
"""

import logging
import sys
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

ERASE_LINE = "\r\x1b[K"  # a job's progress may stand on it
STOPPING = "Will exit after", "Terminating processes"  # Snakemake's answers to `kill` and Ctrl-C


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    full: bool = field(
        default=False, metadata={"help": "Print Snakemake's own output, with each job's reason."}
    )


class LogHandler(LogHandlerBase):
    """Writes to the terminal. The log file under .snakemake/log still gets everything."""

    writes_to_stream = True
    writes_to_file = needs_rulegraph = False
    has_filter = has_formatter = False  # so it is given Snakemake's, and `--quiet` works

    def __post_init__(self) -> None:
        self.names: dict[int, str] = {}
        self.done, self.total, self.started, self.running = 0, 0, 0.0, False

    def emit(self, record: logging.LogRecord) -> None:
        full = getattr(self.settings, "full", False) or self.common_settings.verbose
        stream = sys.stdout if self.common_settings.stdout else sys.stderr
        try:
            text = self.format(record) if full else self.brief(record)
            if text and text != "None":  # which the plugins' queue makes of an empty message
                stream.write(f"{ERASE_LINE * stream.isatty()}{text}\n")
                stream.flush()
        except BrokenPipeError:  # as after `| head`
            pass
        except Exception:  # which would end the thread that handles all later records
            self.handleError(record)

    def brief(self, record: Any) -> str | None:
        """The text to print for a record, if any."""
        dry = self.common_settings.dryrun
        match getattr(record, "event", None):
            case LogEvent.RUN_INFO if not self.total:  # a dry run repeats this table at its end
                self.total, self.started = record.stats["total"], record.created
                self.running = not dry
                return None if dry else f"Jobs to run: {self.total}"
            case LogEvent.JOB_STARTED:
                self.running = not dry
            case LogEvent.JOB_INFO:
                again, rule = record.jobid in self.names, record.rule_name
                name = f"{record.rule_msg} ({rule})" if record.rule_msg else f"({rule})"
                self.names[record.jobid] = name
                return name if dry else f"Trying again: {name}" if again else None
            case LogEvent.JOB_FINISHED:
                self.done += 1
                self.total = max(self.total, self.done)  # a checkpoint may add jobs
                self.running = self.done < self.total
                count = f"{self.done:{len(str(self.total))}}/{self.total}"
                clock = timedelta(seconds=round(record.created - self.started))
                return f"[{count}] {clock} {self.names.get(record.job_id, record.msg)}"
            case LogEvent.PROGRESS:
                pass  # under `--until`, its total includes the jobs that will not run
            case LogEvent.JOB_ERROR if record.indent:
                pass  # each member of a failed group, whose own error lists them with their logs
            case LogEvent.JOB_ERROR:  # without its files, which may be hundreds
                fields = {"input": [], "output": [], "msg": record.rule_msg}
                shorter = logging.makeLogRecord(vars(record) | fields)
                return f"Failed: {self.names.get(record.jobid, '')}\n{self.format(shorter)}"
            case LogEvent.WORKFLOW_STARTED | LogEvent.RESOURCES_INFO | LogEvent.GROUP_INFO:
                pass
            case None if self.running and record.levelno == logging.INFO:
                # The others are the scheduler's and the executor's remarks on each job.
                return record.msg if record.msg.startswith(STOPPING) else None
            case None if record.levelno >= logging.ERROR:  # the run ends, and says where its log is
                self.running = False
                return self.format(record)
            case _:
                return self.format(record)
        return None
