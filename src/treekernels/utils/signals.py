"""Ending a process soon after Ctrl-C, SIGTERM or SIGHUP, without leaving scratch files."""

import os
import signal
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread
from typing import Any

CleanUp = Callable[[], object]

GRACE = 2.0  # seconds in which the main thread may end the process in the usual way

_ENDING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_owners: dict[CleanUp, int] = {}  # process ids: a forked child must leave its parent's files


@contextmanager
def always_after(finish: CleanUp) -> Iterator[None]:
    """Call `finish` when the block ends, also at SIGTERM, and again if the call is interrupted."""
    at_sigterm(finish)
    try:
        yield
    finally:
        try:
            finish()
        except BaseException:
            finish()
            raise
        finally:
            _owners.pop(finish, None)
            if not _owners:  # a handler in Python has to wait for compiled code to return
                _replace_handler(_terminate, signal.SIG_DFL)


def at_sigterm(clean_up: CleanUp) -> None:
    """Call `clean_up` at SIGTERM, which would otherwise end Python without any `finally`.

    A program that handles the signal itself keeps its handler.
    """
    _owners[clean_up] = os.getpid()
    _replace_handler(signal.SIG_DFL, _terminate)


def _replace_handler(old: Any, new: Any) -> None:
    if signal.getsignal(signal.SIGTERM) is old:
        with suppress(ValueError):  # only the main thread may
            signal.signal(signal.SIGTERM, new)


def _clean_up() -> None:
    """Make the calls that `at_sigterm` has noted, for a process that ends without unwinding."""
    for clean_up, owner in reversed(list(_owners.items())):
        if owner == os.getpid():
            clean_up()


def _terminate(*_: object) -> None:
    try:
        _clean_up()
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.raise_signal(signal.SIGTERM)
        os._exit(128 + signal.SIGTERM)  # a container's first process ignores the signal


def exit_on_signals() -> None:
    """Turn SIGTERM and SIGHUP into exceptions, as Ctrl-C is, unless they are ignored (nohup)."""
    for number in _ENDING:
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))


@contextmanager
def prompt_exit() -> Iterator[None]:
    """End the process from another thread, if a signal has not ended this block in time.

    Python calls a handler only in the main thread, and only once compiled code has returned, which
    a solver may take minutes to do. But it writes the signal's number to a socket at once.
    """
    reader, writer = socket.socketpair()
    writer.setblocking(False)
    ended = Event()

    def watch() -> None:
        with reader:
            while received := reader.recv(1):
                if received[0] in _ENDING and not ended.wait(GRACE):
                    try:
                        _clean_up()
                    finally:
                        os._exit(128 + received[0])

    with writer:
        before = signal.set_wakeup_fd(writer.fileno())
        try:
            with suppress(RuntimeError):  # the process may start no more threads
                Thread(target=watch, name="signals", daemon=True).start()
            yield
        finally:
            ended.set()
            signal.set_wakeup_fd(before)
