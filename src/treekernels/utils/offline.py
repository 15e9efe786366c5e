"""Forbidding downloads, through the environment, so that workers and jobs inherit it."""

import os

from treekernels.utils.errors import SetupError

VARIABLE = "TREEKERNELS_OFFLINE"


def set_offline(offline: bool = True) -> None:
    """Forbid every download, in this process and in those that it starts from now on.

    A parser, an encoder or an input that is not on this machine is then an error that names it.

    Parameters
    ----------
    offline : bool, default=True
        False allows downloads again.

    Examples
    --------
    >>> from treekernels import set_offline
    >>> set_offline()
    >>> set_offline(False)
    """
    os.environ[VARIABLE] = "1" if offline else "0"


def is_offline() -> bool:
    return os.environ.get(VARIABLE, "").lower() not in ("", "0", "false")


def require_online(missing: str) -> None:
    """Refuse to download the `missing` thing if downloads are off."""
    if is_offline():
        raise SetupError(
            f"{missing} is not on this machine, and downloads are off; run once without --offline "
            f"(set_offline in Python, offline in a config, or ${VARIABLE})"
        )
