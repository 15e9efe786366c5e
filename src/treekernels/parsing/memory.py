"""A cache of parses, which a process shares with its workers.

A search fits many clones on the same texts, often in several processes. The parses are kept in a
private temporary folder, which goes when the process that made it ends.
"""

import atexit
import json
import os
import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from threading import Lock

from treekernels.trees.sentence import Sentence, Word
from treekernels.utils.environment import temporary_fault
from treekernels.utils.signals import at_sigterm

KEPT = 500_000  # parses; the oldest are dropped
TIMEOUT_SECONDS = 3600  # for another process, which may be downloading a parser

_folders: list[str] = []
_lock = Lock()


def folder() -> str:
    """Return the cache's folder, making it on first use."""
    with _lock:
        if not (_folders and Path(_folders[-1]).is_dir()):
            try:
                _folders.append(tempfile.mkdtemp(prefix="treekernels-parses-"))
            except OSError as error:
                raise temporary_fault(error.strerror) from None
            at_sigterm(atexit.register(partial(_remove, _folders[-1], os.getpid())))
        return _folders[-1]


def _remove(path: str, owner: int) -> None:
    if os.getpid() == owner:  # a forked child must leave it to its parent and its siblings
        shutil.rmtree(path, ignore_errors=True)


def join(other: str) -> None:
    """Share the cache of the process that sent this worker its work, unless it has its own."""
    with _lock:
        if not _folders and Path(other).is_dir():
            _folders.append(other)


@contextmanager
def _transaction() -> Iterator[sqlite3.Connection]:
    path = Path(folder(), "parses.sqlite")
    try:
        with closing(sqlite3.connect(path, TIMEOUT_SECONDS, isolation_level=None)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute("BEGIN IMMEDIATE")
            yield db
    except sqlite3.OperationalError as error:
        raise temporary_fault(error) from None


def recall_or_parse(
    parser: str, texts: Sequence[str], parse: Callable[[list[str]], list[Sentence]]
) -> list[Sentence]:
    """Return cached parses, and make the rest. Processes take turns, so none is made twice."""
    with _transaction() as db:
        db.execute("CREATE TABLE IF NOT EXISTS parses (parser, text, words, UNIQUE (parser, text))")
        query = "SELECT words FROM parses WHERE parser = ? AND text = ?"
        stored = {text: db.execute(query, (parser, text)).fetchone() for text in texts}
        missing = [text for text, row in stored.items() if not row]
        parses = dict(zip(missing, parse(missing) if missing else [], strict=True))
        rows = [(parser, text, json.dumps(words)) for text, words in parses.items()]
        db.executemany("INSERT INTO parses VALUES (?, ?, ?)", rows)
        db.execute("DELETE FROM parses WHERE rowid <= (SELECT max(rowid) FROM parses) - ?", (KEPT,))
    return [parses.get(t) or [Word(*word) for word in json.loads(stored[t][0])] for t in texts]
