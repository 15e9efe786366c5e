"""Process-wide tuning that a command or a job may apply, but a library must not."""

import atexit
import gc

_claimed = False


def claim_process() -> None:
    """Declare that this process does only our work, and make garbage collection rarer."""
    global _claimed
    if not _claimed:
        # Modules and trees are many objects without cycles, so searching them finds nothing.
        gc.set_threshold(100_000)
        atexit.register(gc.freeze)
    _claimed = True
