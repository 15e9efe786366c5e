"""Encoders in the Hugging Face hub's cache, and why one could not be fetched."""

import errno
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from treekernels.utils.downloads import certificate_fault
from treekernels.utils.environment import cache_fault
from treekernels.utils.errors import SetupError
from treekernels.utils.files import NO_ROOM
from treekernels.utils.text import printable

COMMIT = re.compile("[0-9a-f]{40}")

_DISK_FAULTS = *NO_ROOM, errno.EACCES, errno.EROFS, errno.EEXIST, errno.ENOTDIR


class StoredName(str):
    """An encoder's name from a stored model: never a folder, and downloaded only if pinned."""


class BundledName(StoredName):
    """A pinned encoder's name, with the folder in which a bundle has its checked files."""

    folder: Path

    @classmethod
    def of(cls, name: str, folder: Path) -> "BundledName":
        (bundled := cls(name)).folder = folder
        return bundled


def is_hub_name(name: str) -> bool:
    from huggingface_hub.errors import HFValidationError
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(name)
    except HFValidationError:
        return False
    return True


def cached_folder(name: str, revision: str | None) -> Path | None:
    """Find a revision in the hub's cache, or else the latest there, without asking a server."""
    from huggingface_hub import try_to_load_from_cache

    for each in (revision, None) if is_hub_name(name) else ():
        if isinstance(found := try_to_load_from_cache(name, "config.json", revision=each), str):
            return Path(found).parent
    return None


def optional_file(name: str, file: str, revision: str | None) -> Path | None:
    """Fetch a file that not every encoder has. A hub that fails does not count as a no."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    if (known := try_to_load_from_cache(name, file, revision=revision)) is not None:
        return Path(known) if isinstance(known, str) else None
    with downloading(name):
        try:
            return Path(hf_hub_download(name, file, revision=revision))
        except errors.EntryNotFoundError as error:
            cause = error.__cause__
            failed = isinstance(cause, errors.HfHubHTTPError) and cause.response.status_code != 404
            if failed or _is_transport_fault(cause):
                raise
    return None


def snapshot_file(name: str, file: str, revision: str) -> Path:
    """Return the path that a revision's file has in the hub's cache.

    This follows the hub's documented layout, since its own look-up imports its HTTP client.
    """
    from huggingface_hub import constants

    repository = f"models--{name.replace('/', '--')}"
    return Path(constants.HF_HUB_CACHE, repository, "snapshots", revision, file)


def not_allowed(name: str) -> SetupError:
    """Make the error for a stored model whose encoder is neither pinned nor cached."""
    shown = printable(name[:300])
    if is_hub_name(name):
        return SetupError(
            f"the model needs the encoder {shown}, which is not on this machine, and not one that "
            "treekernels pins; if you trust it, add --allow-download (allow_download=True in "
            "load_model), or name a folder with --encoder-folder (encoder_folder)"
        )
    return SetupError(
        f"the model names a folder for its encoder, which only you can allow; if you trust it, add "
        f"--encoder-folder {shlex.quote(shown)} (encoder_folder={shown!r} in load_model), or name "
        "where it is now"
    )


def without_encoder(name: str, cause: Exception, model: str) -> SetupError:
    """The error for an encoder that cannot be had, which names a `model` that needs none."""
    place = "" if name in str(cause) else f"the encoder {name}: "
    return SetupError(f"{place}{cause}. The model {model} needs no encoder, but is weaker")


@contextmanager
def downloading(name: str) -> Iterator[None]:
    """Turn a failed download into a short error that says whether the cache or the hub failed."""
    from huggingface_hub import constants, errors

    try:
        yield
    except Exception as error:  # the hub's transport errors share no narrower base
        causes: list[BaseException] = [error]
        while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
            causes.append(cause)
        for cause in causes:
            if isinstance(cause, OSError) and cause.errno in _DISK_FAULTS:
                raise cache_fault(cause, Path(constants.HF_HUB_CACHE), "HF_HUB_CACHE") from None
        if untrusted := next(filter(None, map(certificate_fault, causes)), None):
            raise ConnectionError(f"it could not be fetched from the hub: {untrusted}") from None
        if any(isinstance(cause, errors.RepositoryNotFoundError) for cause in causes):
            raise ConnectionError(
                f"there is no folder {name}, and the Hugging Face hub has no open model of that "
                "name; check the spelling, or set $HF_TOKEN"
            ) from None
        if any(
            _is_transport_fault(x) or isinstance(x, errors.LocalEntryNotFoundError) for x in causes
        ):
            raise ConnectionError(
                "it could not be fetched from the Hugging Face hub; check the network, its proxy "
                "and $HF_HUB_OFFLINE, and try again, or name a folder that holds it"
            ) from None
        # Xet's errors have no class of their own.
        if others := [x for x in causes if isinstance(x, RuntimeError | ConnectionError)]:
            raise ConnectionError(
                f"it could not be fetched from the Hugging Face hub ({others[-1]!s:.100}); if a "
                "proxy blocks Xet, its storage, set HF_HUB_DISABLE_XET=1, or name a folder that "
                "holds it"
            ) from None
        raise


def _is_transport_fault(error: BaseException | None) -> bool:
    return type(error).__module__.startswith("httpx")  # the hub's releases differ in which
