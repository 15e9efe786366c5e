"""Progress bars."""

import sys
from collections.abc import Iterable
from typing import Any


def progress(items: Iterable[Any] | None, what: str, **options: Any) -> Any:
    """A bar on standard error that shows only once a step proves long."""
    from tqdm import tqdm

    interval = 0.5 if sys.stderr.isatty() else 20  # a log file keeps every update
    return tqdm(items, desc=what, delay=5, mininterval=interval, maxinterval=60, **options)
