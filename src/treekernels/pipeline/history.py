"""history.json: the records of the last two runs that finished, and differed, in a results folder.

It is no rule's output, since Snakemake deletes an output before making it again, and no rule's
input, so it causes no job. Only the report's job adds to it, which a failed run does not reach.
"""

import math
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from treekernels.pipeline.code import code_of
from treekernels.pipeline.runs import PROJECT, current_run
from treekernels.report.changes import Changes, RunRecord, changes
from treekernels.utils.errors import InputError
from treekernels.utils.files import read_json, write_json
from treekernels.utils.store import Format
from treekernels.utils.text import read_tsv

FORMAT = Format("history", 1)
HISTORY, PROVENANCE = "history.json", "provenance.json"


@contextmanager
def recording(folder: Path, provenance: Mapping[str, Any]) -> Iterator[Changes | None]:
    """Yield what changed since the last run, if any, and record this run when the block ends well.

    A run that repeats the last one leaves the history alone, so a deleted report comes back as it
    was.
    """
    library = current_run().get("facts", {}).get("code", {})
    code = {name.removeprefix("treekernels."): digest for name, (digest, _) in library.items()}
    for script in sorted(PROJECT.glob("workflow/scripts/*.py")):
        code[f"scripts/{script.name}"] = code_of(script)[0]
    new = _record(folder, provenance, code, time.time())
    runs = _stored(folder) or _last_of_same_config(folder, new.config)
    if not runs or runs[-1] != new._replace(finished=runs[-1].finished):
        runs = [*runs[-1:], new]
    yield changes(*runs) if len(runs) == 2 else None
    _store(folder, runs)


def start_history(folder: Path) -> None:
    """Record results that have no history yet, before any job replaces them."""
    if not _stored(folder) and (runs := _runs(folder)):
        _store(folder, runs)


def changes_as_text(folder: Path, started: float) -> str:
    """Word what the run that began at `started` has changed. A first run gives no text."""
    runs = _stored(folder)
    if runs and runs[-1].finished < started:
        return f"Nothing has changed since the run of {runs[-1].date}.\n"
    return changes(*runs).as_text() if len(runs) == 2 else ""


def _last_of_same_config(folder: Path, config: Mapping[str, Any]) -> list[RunRecord]:
    """The latest run of a config without a `name`, which gets a new folder for each setting."""
    stem = folder.name.rpartition("-")[0]
    if config["name"] or not stem:
        return []
    others = set(folder.parent.glob(f"{stem}-{'[0-9a-f]' * 10}")) - {folder}
    if stem == "custom":  # the default config, changed on the command line
        others.add(folder.parent)
    runs = [run for other in others for run in _runs(other)]
    return sorted(runs, key=lambda run: run.finished)[-1:]


def _runs(folder: Path) -> list[RunRecord]:
    """A folder's history or, without one, the run that its results come from."""
    if (runs := _stored(folder)) or not (file := folder / PROVENANCE).exists():
        return runs
    with _readable(file):
        return [_record(folder, read_json(file), None, file.stat().st_mtime)]


def _record(
    folder: Path, used: Mapping[str, Any], code: dict[str, str] | None, finished: float
) -> RunRecord:
    """Make a run's record from its provenance, `used`, and the tables that this names."""
    scores = []
    for file in map(Path, used["results"]):
        # A table that is newer than an old run's provenance comes from a later run, which failed.
        if not file.exists() or code is None and file.stat().st_mtime > finished:
            continue
        table = read_tsv(file, as_text=True)
        if "ratings" in table:
            rows = [("word space", r.ratings, "spearman", r.spearman) for r in table.itertuples()]
        else:
            rows = [(file.parent.name, r.model, r.metric, r.value) for r in table.itertuples()]
        scores += [[*key, None if math.isnan(float(x)) else float(x)] for *key, x in rows]
    return RunRecord(
        finished, str(folder), used["config"], used["sha256"], used["versions"], code, scores
    )


def _stored(folder: Path) -> list[RunRecord]:
    if not (file := folder / HISTORY).exists():
        return []
    with _readable(file):
        FORMAT.check(history := read_json(file), file)
        return [RunRecord(**run) for run in history["runs"]]


def _store(folder: Path, runs: list[RunRecord]) -> None:
    write_json(folder / HISTORY, FORMAT.header() | {"runs": [run._asdict() for run in runs]})


@contextmanager
def _readable(file: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{file}: the last run cannot be read ({error}); delete it") from None
