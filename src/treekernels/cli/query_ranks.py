"""Each candidate's rank within its query, for more rows than memory holds."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

_IN_ORDER = """
    SELECT score, row_number() OVER (PARTITION BY query ORDER BY score DESC, rowid)
    FROM candidates ORDER BY rowid
"""


def with_ranks(candidates: Iterable[tuple[str, float]]) -> Iterator[tuple[float, int]]:
    """From each row's query and score to its score and its rank, as `ranks` counts them."""
    try:
        with closing(sqlite3.connect("")) as scratch:  # on disk, and without a name
            scratch.execute("CREATE TABLE candidates (query, score)")
            scratch.executemany("INSERT INTO candidates VALUES (?, ?)", candidates)
            yield from scratch.execute(_IN_ORDER)
    except sqlite3.OperationalError as error:
        raise OSError(f"the ranks need a temporary file ({error}); set TMPDIR") from None
