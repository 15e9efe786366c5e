"""A config's word space and matrices outside the workflow: built once, in the user's cache."""

import logging
import os
from collections.abc import Callable, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from treekernels.encoders.onnx_bert import PINNED, pinned_folder
from treekernels.kernels.composition.full_additive import FullAdditive
from treekernels.models.config import Config, default_config
from treekernels.models.kernels import KERNELS, check_kernel_settings, kernel_spec
from treekernels.models.parser import (
    Parser,
    configured_parser,
    description,
    parse_distinct,
    resolved,
)
from treekernels.models.recipe import Recipe
from treekernels.models.references import Reference, corpus_files, locate
from treekernels.models.specs import ModelSpec, auto_section, auto_spec, model_spec
from treekernels.models.tasks import PAIR_SCORES, Task
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import UNPARSED
from treekernels.utils.downloads import cache_folder, made_once
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import digest, scratch_beside, sha256
from treekernels.utils.progress import step
from treekernels.utils.threads import usable_threads

log = logging.getLogger(__name__)

SHARD_MEMORY = 4 * 10**9  # bytes that a shard of a corpus may take

_opened = cache(WordSpace.load)


def default_space() -> WordSpace:
    """The default run's English word space, or the one that `$TREEKERNELS_SPACE` names.

    The first call downloads 500 MB and builds it in the user's cache, which takes minutes.

    Returns
    -------
    WordSpace

    Examples
    --------
    >>> import os, tempfile
    >>> from unittest.mock import patch
    >>> from treekernels import WordSpace, default_space
    >>> with tempfile.TemporaryDirectory() as mine, patch.dict(os.environ, TREEKERNELS_SPACE=mine):
    ...     WordSpace(["dog::n", "cat::n"], [[1, 0], [1, 1]]).save(mine)
    ...     list(default_space())
    ['dog::n', 'cat::n']
    """
    return ConfigInputs(default_config()).space


class ConfigInputs:
    """What a config's kernels need. Assign to an attribute to use something else."""

    def __init__(self, config: Config, threads: int | None = None) -> None:
        check_kernel_settings(config)
        self.config, self.threads, self.encoder = config, threads, config["encoder"]["model"]

    def recipe(self, name: str, task: Task) -> Recipe:
        spec = model_spec(name, task, self.config)
        spec = self._available(spec) if spec.kernels[0].sample else spec
        self.encoder = spec.encoder or self.config["encoder"]["model"]
        return Recipe.of(spec, self, self.parser, self.config["trees"]["collapsed"])

    def _available(self, spec: ModelSpec) -> ModelSpec:
        """`auto` without the kernels whose default encoder, parser or word space cannot be had."""
        auto = auto_section(task := spec.training.task, self.config)
        sections = [auto["shares"], auto["candidates"]]
        if spec.encoder in PINNED and not self.config["auto"]["encoder"]:
            try:
                pinned_folder(spec.encoder)
            except OSError:
                log.warning(
                    "The encoder %s cannot be fetched from the Hugging Face hub. The model is "
                    "trained without one, and will be weaker.",
                    spec.encoder,
                )
                sections = [auto["without_encoder"], {}]
                spec = auto_spec(spec.name, task, self.config, *sections)
        own = self.parser.folder or self.config["space"]["vectors"]
        for kernel in spec.kernels:
            try:
                if kernel.form not in UNPARSED:
                    description(self.parser)
                    self.parser = resolved(self.parser)
                if kernel.needs_space:
                    len(self.space)
            except InputError as error:
                if own:
                    raise
                log.warning("The kernel %s is left out: %s", kernel.name, error)
                sections = [section | {kernel.name: 0} for section in sections]
        return auto_spec(spec.name, task, self.config, *sections)

    def kernels(self, names: Sequence[str]) -> list[tuple[Any, str]]:
        """Kernels on trees, as they are before any training, with their forms."""
        specs = [kernel_spec(name, PAIR_SCORES, self.config) for name in names]
        for spec in specs:
            if KERNELS[spec.type].baseline or spec.tuning or spec.output != "features":
                raise InputError(
                    f"{spec.name} is a model for train --model, but no kernel on trees"
                )
        return [(spec.build(self).kernel, spec.form) for spec in specs]

    def file(self, reference: str) -> str:
        return str(self._path(locate(reference, "composition", self.config)))

    @cached_property
    def parser(self) -> Parser:
        return configured_parser(self.config)

    @cached_property
    @step("Getting the word space")
    def space(self) -> Any:
        config, default = self.config, default_config()
        if vectors := config["space"]["vectors"]:
            return WordSpace.load(self._path(locate(vectors, "space.vectors", config, Path.exists)))
        if config["corpus"]["files"] == default["corpus"]["files"]:
            named = os.environ.get("TREEKERNELS_SPACE")
            if named and _settings(config | {"language": "en"}) == _settings(default):
                if config["language"] != "en":
                    log.warning(
                        "$TREEKERNELS_SPACE stands for the English space, but the language is %r. "
                        "Unless it is for that language, give one that is (--space)",
                        config["language"],
                    )
                if not (path := Path(named).expanduser().absolute()).exists():
                    raise SetupError(
                        f"$TREEKERNELS_SPACE names {path}, which is not there; name a word space, "
                        "or unset it for the default one"
                    )
                return _opened(path)
            if config["language"] != "en":
                raise InputError(
                    f"the default word space is English; give one for {config['language']!r} "
                    "(--space), or take a PTK, which needs none"
                )
        return _opened(self._cached(f"space-{digest(self._space_identity)}", self._build_space))

    @cached_property
    @step("Getting the matrices")
    def matrices(self) -> FullAdditive:
        config, parser = self.config, resolved(self.parser)
        if config["space"]["vectors"]:
            raise InputError("FADD's matrices are learnt from a corpus, and space.vectors has none")
        settings = dict(config["full_additive"], seed=config["seed"], **config["trees"])
        size = settings.pop("sentences")

        def learn(folder: Path) -> None:
            from treekernels.learning.full_additive import write_matrices
            from treekernels.space.sample import sample_sentences

            drawn = sample_sentences(self._corpus, size, config["seed"])
            parses = parse_distinct(sample := [" ".join(text.split()) for text in drawn], parser)
            with scratch_beside(folder) as scratch:
                self._build_space(scratch / "space", keep_corpus=scratch / "corpus")
                write_matrices(
                    folder,
                    (parses[text] for text in sample),
                    *(scratch / "corpus", scratch / "space"),
                    window=config["space"]["window"],
                    **settings,
                )

        identity = [self._space_identity, size, settings, repr(parser)]
        return FullAdditive.load(self._cached(f"matrices-{digest(identity)}", learn))

    @cached_property
    def _space_identity(self) -> list[Any]:
        identity: list[Any] = []
        for path, name in corpus_files(self.config):
            identity += (
                [self.config["inputs"][name]["sha256"], str(path)] if name else [sha256(path)]
            )
        return [*identity, _settings(self.config)]

    @cached_property
    def _corpus(self) -> list[Path]:
        return list(map(self._path, corpus_files(self.config)))

    def _cached(self, name: str, build: Callable[[Path], None]) -> Path:
        # The corpus is fetched first, or the notice could come before a refusal.
        if not (folder := cache_folder() / name).exists() and self._corpus:
            log.warning("Building %s. This takes minutes, once.", folder)
        return made_once(folder, build)

    def _build_space(self, folder: Path, **more: Any) -> None:
        import psutil

        from treekernels.space.build import build_space
        from treekernels.space.chunks import counting_shards

        jobs = usable_threads(self.threads or -1)
        at_once = max(1, psutil.virtual_memory().available // SHARD_MEMORY)
        jobs = min(jobs, at_once) if counting_shards(self._corpus) > at_once else jobs
        build_space(self._corpus, folder, jobs=jobs, **_settings(self.config), **more)

    def _path(self, reference: Reference) -> Path:
        from treekernels.data.inputs import unpacked_input

        if not (name := reference.input):
            return reference.path
        declared = self.config["inputs"][name]
        return unpacked_input(name, **declared) / reference.path


def _settings(config: Config) -> dict[str, Any]:
    own = {
        key: value for key, value in config["space"].items() if key not in ("vectors", "ratings")
    }
    return own | {
        "seed": config["seed"],
        "language": config["corpus"]["language"] or config["language"],
    }
