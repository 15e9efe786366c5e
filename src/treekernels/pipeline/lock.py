"""One run at a time in a folder.

Snakemake's own lock is a file that outlives `kill -9`, and says nothing of its owner. This one is
held by the operating system for just as long as the process lives, so nothing is ever unlocked.
"""

import atexit
import os
import socket
import time
from contextlib import suppress
from threading import Thread
from typing import Any

from filelock import FileLock, Timeout

from treekernels.pipeline.checksums import STATE
from treekernels.utils.errors import InputError
from treekernels.utils.files import read_json, write_json

OWNER = STATE / "owner.json"
PULSE_SECONDS, SILENCE_SECONDS = 10, 120


def acquire() -> dict[str, Any]:
    """Lock until the process ends. Return what the last owner said of itself, if it was killed."""
    STATE.mkdir(parents=True, exist_ok=True)
    lock = FileLock(STATE / "lock", thread_local=False)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(_busy(_owner())) from None
    atexit.register(lock.release)
    last = _owner()
    # Some cluster file systems lock within one machine only. There the owner's pulse decides.
    if last and last["host"] != socket.gethostname():
        silence = time.time() - OWNER.stat().st_mtime
        if silence < SILENCE_SECONDS:
            wait = SILENCE_SECONDS - silence
            raise InputError(f"{_busy(last)}, or for {wait:.0f} seconds if it was killed")
    return last


def sign(cluster: bool) -> None:
    """Become the owner."""

    def pulse() -> None:
        while True:
            time.sleep(PULSE_SECONDS)
            with suppress(OSError):
                os.utime(OWNER)

    write_json(OWNER, {"pid": os.getpid(), "host": socket.gethostname(), "cluster": cluster})
    atexit.register(OWNER.absolute().unlink, missing_ok=True)
    Thread(target=pulse, daemon=True).start()


def _owner() -> dict[str, Any]:
    with suppress(FileNotFoundError):
        return read_json(OWNER)
    return {}


def _busy(owner: dict[str, Any]) -> str:
    who = f" (process {owner['pid']} on {owner['host']})" if owner else ""
    return f"another run is at work in this folder{who}; wait for it"
