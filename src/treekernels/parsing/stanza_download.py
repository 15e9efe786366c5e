"""Downloading Stanza's files.

`stanza.download` has no timeouts and does not try again. It keeps an error page as a model, and
takes a damaged file from the hub's cache for ever.
"""

import os
from collections.abc import Callable
from pathlib import Path

from treekernels.parsing.faults import Unavailable
from treekernels.utils.downloads import RETRIES, from_url
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import atomic
from treekernels.utils.offline import is_offline, require_online

HUB = "https://huggingface.co"  # as Stanza's index has it
ASKING_SECONDS = 10


def status_of(url: str) -> int | None:
    """None without an answer, and when offline."""
    import requests
    from huggingface_hub import constants

    if is_offline() or constants.HF_HUB_OFFLINE:
        return None
    try:
        return requests.head(url, timeout=ASKING_SECONDS, allow_redirects=True).status_code
    except requests.RequestException:
        return None


def check_hub(missing: str, version: str) -> None:
    """Fail at once if no download can succeed. The index is on another host, so it cannot tell."""
    from huggingface_hub import constants

    repository = "stanfordnlp/stanza-en"  # for any language: the hub refuses names that it lacks
    url = _on_mirror(f"{HUB}/{repository}/resolve/v{version}/models/default.zip")
    try:
        require_online(missing)
        if constants.HF_HUB_OFFLINE:
            raise InputError(f"{missing} is not on this machine; run once without $HF_HUB_OFFLINE")
    except InputError as error:
        raise Unavailable(str(error), url, passing=True) from None
    if "STANZA_MODEL_URL" not in os.environ and (status := status_of(url)) in (401, 403):
        raise Unavailable(f"the model hub answered {status} for {repository}", url)


def download(url: str, target: Path, is_whole: Callable[[Path], bool]) -> None:
    """Whole or not at all. An OSError is a fault of the disk."""
    import requests

    url = _on_mirror(url)
    try:
        with atomic(target) as partial:
            for _ in range(1 + RETRIES):
                from_url(url, partial)  # which tries again after a fault of the connection
                if is_whole(partial):
                    return
            raise InputError("it arrived damaged")
    except SetupError:  # of the cache
        raise
    except (InputError, requests.HTTPError) as error:
        advice = "check the connection, and run again"
        raise Unavailable(f"{url}: {error}; {advice}", url, passing=True) from None
    except OSError as error:
        if error.errno:
            raise
        raise Unavailable(f"{url}: {error}", url) from None


def _on_mirror(url: str) -> str:
    """The one that $HF_ENDPOINT names."""
    from huggingface_hub import constants

    return constants.ENDPOINT + url.removeprefix(HUB) if url.startswith(f"{HUB}/") else url
