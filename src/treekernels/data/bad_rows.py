"""The one rule for bad rows: name the first of each kind, and count the others."""

import logging
import re
from collections import Counter

from treekernels.data.table import Record, Table
from treekernels.utils.errors import InputError

log = logging.getLogger(__name__)

_SHOWN_KINDS = 5
_PARTICULARS = re.compile(r"""(?<!\w)['"].*['"]|\b\d+""")  # in which like faults differ


class BadRows:
    """Counts a table's rows, and the bad ones by the kind of their fault."""

    def __init__(self, table: Table) -> None:
        self._table, self._all = table, 0
        self._firsts: dict[str, str] = {}
        self._counts = Counter[str]()

    def count(self, record: Record) -> None:
        self._all += 1
        if record.fault:
            self._counts[kind := _PARTICULARS.sub("", record.fault)] += 1
            self._firsts.setdefault(kind, f"{self._table.place(record.line)}: {record.fault}")

    def refuse(self) -> None:
        """Raise an error if any row is bad."""
        if self._counts:
            in_all = f", {self._counts.total():,} in all" * (len(self._counts) > 1)
            way_out = f"; --skip-incomplete (skip_incomplete) skips such rows{in_all}"
            if self._counts.total() == self._all:
                way_out = "; no row can be used" * (self._all > 1)
            raise InputError(self._described(next(iter(self._counts))) + way_out)

    def report(self, outcome: str) -> None:
        """Warn of the bad rows, and say what becomes of them. If none is good, that is an error."""
        if (bad := self._counts.total()) == self._all:
            self.refuse()
        for kind in list(self._counts)[:_SHOWN_KINDS]:
            log.warning("%s", self._described(kind))
        if bad:
            log.warning("%s", f"{self._table.source}: {bad:,} of {self._all:,} row(s) {outcome}")

    def _described(self, kind: str) -> str:
        count = self._counts[kind]
        return self._firsts[kind] + f" (the first of {count:,} such rows)" * (count > 1)
