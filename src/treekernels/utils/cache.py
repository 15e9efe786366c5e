"""The user's cache of parsers, inputs and word spaces."""

import os
from pathlib import Path

import platformdirs

from treekernels.utils.errors import SetupError

VARIABLE = "TREEKERNELS_CACHE"


def cache_folder() -> Path:
    return Path(os.environ.get(VARIABLE) or platformdirs.user_cache_dir("treekernels"))


def cache_fault(error: OSError, folder: Path | None = None, variable: str = VARIABLE) -> SetupError:
    """Make the error for a cache that cannot be written: ours, or another library's `folder`."""
    folder = folder or cache_folder()
    cause = "it is a file" if os.path.isfile(folder) else error.strerror  # noqa: PTH113
    return SetupError(
        f"the cache folder {folder} cannot be written ({cause}); mend that, or set ${variable} to "
        "another folder"
    )
