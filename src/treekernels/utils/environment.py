"""What holds for a whole process: its cache folder, offline mode and garbage collection."""

import atexit
import gc
import os
import tempfile
from functools import cache
from pathlib import Path

import platformdirs

from treekernels.utils.errors import SetupError

# Environment variables, so that workers and jobs inherit them.
_CACHE, _OFFLINE = "TREEKERNELS_CACHE", "TREEKERNELS_OFFLINE"


def cache_folder() -> Path:
    """The user's cache of parsers, inputs and word spaces."""
    return Path(os.environ.get(_CACHE) or platformdirs.user_cache_dir("treekernels"))


def cache_fault(error: OSError, folder: Path | None = None, variable: str = _CACHE) -> SetupError:
    """Make the error for a cache that cannot be written: ours, or another library's `folder`."""
    folder = folder or cache_folder()
    cause = "it is a file" if os.path.isfile(folder) else error.strerror  # noqa: PTH113
    return SetupError(
        f"the cache folder {folder} cannot be written ({cause}); mend that, or set ${variable} to "
        "another folder"
    )


def temporary_fault(cause: object) -> SetupError:
    """Make the error for a temporary folder that is full, or cannot be written."""
    folder = tempfile.tempdir or os.getenv("TMPDIR")  # the first is unset if no folder was usable
    named = f"the temporary folder {folder}" if folder else "the temporary folder"
    return SetupError(
        f"{named} cannot be written ({cause}); make room there, or set $TMPDIR to another folder"
    )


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
    os.environ[_OFFLINE] = "1" if offline else "0"


def is_offline() -> bool:
    return os.environ.get(_OFFLINE, "").lower() not in ("", "0", "false")


def require_online(missing: str) -> None:
    """Refuse to download the `missing` thing if downloads are off."""
    if is_offline():
        raise SetupError(
            f"{missing} is not on this machine, and downloads are off; run once without --offline "
            f"(set_offline in Python, offline in a config, or ${_OFFLINE})"
        )


@cache
def claim_process() -> None:
    """Make garbage collection rarer, as a command or a job may do, but a library must not."""
    # Modules and trees are many objects without cycles, so searching them finds nothing.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
