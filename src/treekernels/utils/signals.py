"""Ending a command or a job soon after Ctrl-C, SIGTERM or SIGHUP, without leaving scratch files."""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Thread

from treekernels.utils.files import remove_scratch

GRACE = 2.0  # seconds in which the main thread may end the process in the usual way

_ENDING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]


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
                        remove_scratch()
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
