"""Forbidding downloads, through the environment, so that workers and jobs inherit it."""

import os

from treekernels.utils.errors import InputError

VARIABLE = "TREEKERNELS_OFFLINE"


def is_offline() -> bool:
    return os.environ.get(VARIABLE, "").lower() not in ("", "0", "false")


def require_online(missing: str) -> None:
    """Call it before any download."""
    if is_offline():
        raise InputError(
            f"{missing} is not on this machine, and downloads are off; run once without --offline "
            f"(offline in Python or a config, or ${VARIABLE})"
        )
