"""Cleaning up at SIGTERM, which by default ends Python without running any `finally`."""

import os
import signal
from collections.abc import Callable
from contextlib import suppress
from typing import Any

CleanUp = Callable[[], object]

_owners: dict[CleanUp, int] = {}  # a forked child must leave its parent's files


def at_sigterm(clean_up: CleanUp) -> None:
    """A program that handles the signal itself keeps its handler."""
    _owners[clean_up] = os.getpid()
    _replace_handler(signal.SIG_DFL, _terminate)


def forget(clean_up: CleanUp) -> None:
    _owners.pop(clean_up, None)
    if not _owners:  # a handler in Python has to wait for compiled code to return
        _replace_handler(_terminate, signal.SIG_DFL)


def _replace_handler(old: Any, new: Any) -> None:
    if signal.getsignal(signal.SIGTERM) is old:
        with suppress(ValueError):  # only the main thread may
            signal.signal(signal.SIGTERM, new)


def _terminate(*_: object) -> None:
    try:
        for clean_up, owner in reversed(list(_owners.items())):
            if owner == os.getpid():
                clean_up()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        os._exit(128 + signal.SIGTERM)  # a container's first process ignores the signal
