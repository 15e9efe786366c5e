"""What a command or a job may do to its process, and a library must not do to its caller's."""

import atexit
import gc

_claimed = False


def claim_process() -> None:
    """Call it early, in a process that does nothing but our work."""
    global _claimed
    if not _claimed:
        # Modules and trees are many objects without cycles, so searching them finds nothing.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    _claimed = True


def is_claimed() -> bool:
    return _claimed
