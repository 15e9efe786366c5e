"""What differs between two runs: settings, inputs, packages, code, and the scores."""

import json
from collections.abc import Collection, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from treekernels.report.figures import figure, without_unit
from treekernels.utils.text import aligned, printable_lines, some

_UNSET = object()


class RunRecord(NamedTuple):
    """What a finished run used, and what it scored."""

    finished: float  # seconds since the epoch
    folder: str
    config: dict[str, Any]
    sha256: dict[str, str]  # of each input
    versions: dict[str, str]
    code: dict[str, str] | None  # a digest of each module and script; older releases kept none
    scores: list[list[Any]]  # task, model, metric, value

    @property
    def date(self) -> str:
        return f"{datetime.fromtimestamp(self.finished).astimezone():%Y-%m-%d %H:%M %Z}"


class Changes(NamedTuple):
    """The differences between two runs, worded for the terminal and the report."""

    title: str
    causes: list[str]
    moved: list[list[str]]  # a table with its header, or empty
    others: str  # on the scores that are not in that table

    def as_text(self) -> str:
        causes = "\n".join([f"{self.title}:", *(f"  {cause}" for cause in self.causes)])
        table = f"{aligned(self.moved)}\n" if self.moved else ""
        return printable_lines(f"{causes}\n\n{table}{self.others}".rstrip() + "\n")


def changes(old: RunRecord, new: RunRecord) -> Changes:
    """Compare two runs. A score has moved if it prints differently."""
    causes = [
        *_values(old.config, new.config),
        *_checksums("inputs", old.sha256, new.sha256),
        *_values(old.versions, new.versions, ("packages",)),
        *(_checksums("code", old.code, new.code or {}) if old.code else ["code: not recorded"]),
    ]
    before, now = ({tuple(row[:3]): row[3] for row in run.scores} for run in (old, new))
    moved, same = [], 0
    for key in now | before:
        task, model, metric = key
        first = figure(before[key], metric) if key in before else "new"
        last = figure(now[key], metric) if key in now else "removed"
        if first == last:
            same += 1
            continue
        both = before.get(key) is not None and now.get(key) is not None
        difference = figure(now[key] - before[key] if both else None, metric, "+")
        shown = f"{first} -> {last}" if key in before else f"new: {last}"
        moved.append([f"{task}: {model}", without_unit(metric), shown, difference])
    others = f"Scores that did not move: {same}." if same else ""
    return Changes(
        f"Changes since the run of {old.date}" + f" in {old.folder}" * (old.folder != new.folder),
        causes or ["none in the settings, the inputs, the packages or the code"],
        moved and [["score", "metric", "old -> new", "difference"], *moved],
        others if moved else "No score moved.",
    )


def _values(old: Any, new: Any, keys: tuple[str, ...] = ()) -> Iterator[str]:
    """Yield a line for each value that differs between two nested mappings."""
    name = ".".join(keys)
    if isinstance(old, dict) and isinstance(new, dict):
        for key in new | old:
            yield from _values(old.get(key, _UNSET), new.get(key, _UNSET), (*keys, key))
    elif keys[:-1] == ("tasks",):  # a task that is null is switched off
        if isinstance(old, dict) or isinstance(new, dict):
            yield f"{name}: {'added' if isinstance(new, dict) else 'removed'}"
    elif _are_names(old) and _are_names(new) and set(old) != set(new):
        yield f"{name}: {_listed(old, new)}"
    elif old != new:
        yield f"{name}: {_shown(old)} -> {_shown(new)}"


def _checksums(what: str, old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[str]:
    if old != new:
        edited = [name for name in new if old.get(name, new[name]) != new[name]]
        yield f"{what}: {_listed(old, new, edited=edited)}"


def _listed(old: Collection[str], new: Collection[str], **more: list[str]) -> str:
    added = [name for name in new if name not in old]
    removed = [name for name in old if name not in new]
    lists = more | {"added": added, "removed": removed}
    return "; ".join(f"{how} {some(names)}" for how, names in lists.items() if names)


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


def _shown(value: Any) -> str:
    return "(not set)" if value is _UNSET else json.dumps(value, ensure_ascii=False)
