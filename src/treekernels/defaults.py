"""The space and the kernels that are used when the user names none."""

import logging
import os
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from treekernels.kernels.algebra import Kernel
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.packaged import default_config
from treekernels.pipeline.model_names import (
    KERNELS,
    Spec,
    is_between_pairs,
    kernel_spec,
    make_kernel,
    needs_encoder,
    needs_matrices,
    needs_space,
)
from treekernels.space.encoder import Encoder
from treekernels.space.word_space import WordSpace
from treekernels.utils.digests import digest
from treekernels.utils.downloads import cache_folder
from treekernels.utils.errors import InputError
from treekernels.utils.files import scratch_beside

log = logging.getLogger(__name__)

Comparing = tuple[Kernel, str]  # a kernel, and the form of its trees


def default_space() -> WordSpace:
    """The default run's English word space, or the one that `$TREEKERNELS_SPACE` names.

    The first call downloads 500 MB and builds it in the user's cache, which takes minutes.
    """
    if named := os.environ.get("TREEKERNELS_SPACE"):
        return _opened(Path(named).expanduser().absolute())
    config = default_config()
    name, _, file = config["corpus"]["files"][0].partition("://")
    settings = {k: v for k, v in config["space"].items() if k not in ("vectors", "ratings")}
    settings |= {"seed": config["seed"], "language": config["language"]}
    folder = cache_folder() / f"space-{digest([config['inputs'][name]['sha256'], file, settings])}"
    if not folder.exists():
        from filelock import FileLock

        with FileLock(f"{folder}.lock"):  # the workers of a search all come here at once
            if not folder.exists():
                _build(folder, name, config["inputs"][name], file, settings)
    return _opened(folder)


_opened = cache(WordSpace.load)


def _build(folder: Path, name: str, source: Any, file: str, settings: Mapping[str, Any]) -> None:
    from treekernels.data.inputs import unpack_input
    from treekernels.space.build import build_space
    from treekernels.utils.threads import usable_threads

    log.warning("Building the default word space as %s. This takes minutes, once.", folder)
    with scratch_beside(folder) as scratch:
        unpack_input(name, scratch / name, threads=usable_threads(4), **source)
        build_space([scratch / name / file], folder, jobs=1, **settings)


def named_kernels(
    names: Sequence[str],
    language: str,
    *,
    space: Path | None = None,
    encoder: Encoder | None = None,
    matrices: Path | None = None,
    threads: int | None = None,
    **options: float,
) -> list[Comparing]:
    """The kernels of the workflow's names, with its settings apart from `options`.

    An `encoder` takes the place of the word space.
    """
    config = default_config()
    config["kernel"] |= options
    specs = [kernel_spec(name, config) for name in names]
    for name, spec in zip(names, specs, strict=True):
        if spec["type"] not in KERNELS or is_between_pairs(spec):
            raise InputError(f"{name} is a model of the workflow, but no kernel on trees")
    if not matrices and any(map(needs_matrices, specs)):
        raise InputError(
            "FADD needs --matrices: the folder full_additive in the results of a workflow run "
            "that has such a model, on the same word space"
        )
    learnt = FullAdditive.load(matrices) if matrices else None

    @cache
    def static() -> WordSpace:
        if not (space or language == "en" or os.environ.get("TREEKERNELS_SPACE")):
            raise InputError(
                f"the default word space is English; give one for {language!r} (--space), or "
                "take a PTK, which needs none"
            )
        return WordSpace.load(space) if space else default_space()

    def space_for(spec: Spec) -> WordSpace | Encoder | None:
        if needs_encoder(spec):
            return encoder or Encoder(config["encoder"]["model"], config["encoder"]["layer"])
        return (encoder or static()) if needs_space(spec) else None

    return [(make_kernel(spec, space_for(spec), threads, learnt), spec["form"]) for spec in specs]
