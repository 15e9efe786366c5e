"""Building a spec outside the workflow. Word spaces and matrices are kept in the user's cache."""

import logging
import os
from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from treekernels.encoders.hub import without_encoder
from treekernels.encoders.onnx_bert import PINNED, pinned_folder
from treekernels.kernels.pooled import Pooled
from treekernels.models.config import (
    Config,
    Reference,
    corpus_files,
    corpus_language,
    default_config,
    locate,
)
from treekernels.models.kernel_names import check_kernel_settings, kernel_spec
from treekernels.models.model import ModelSpec, NamedInputs
from treekernels.models.parser import parse_distinct, resolved
from treekernels.models.registry import KERNELS, NamedCode, Part
from treekernels.models.resolve import resolve
from treekernels.models.tasks import PAIR_SCORES, TEXT_CLASSES, Task
from treekernels.space.word_space import WordSpace
from treekernels.trees.forms import OF_RELATIONS, TOKENS
from treekernels.utils.downloads import cache_folder, made_once
from treekernels.utils.errors import InputError, SetupError
from treekernels.utils.files import digest, scratch_beside, sha256
from treekernels.utils.languages import is_english, language_code
from treekernels.utils.progress import step
from treekernels.utils.threads import usable_threads

log = logging.getLogger(__name__)

READERS = 2  # the version of the corpus readers; a new one renews the cached spaces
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


def prepare(
    model: Any, task: Task, config: Config, example: Any, threads: int | None = None, **options: Any
) -> ModelSpec:
    """Resolve a request, and build its kernels. The arguments are those of `resolve`."""
    spec = resolve(model, task, config, example, **options)
    return spec.built(ConfigInputs(config, spec, threads))


def named_kernels(
    name: str, threads: int | None, words: bool = False, **options: Any
) -> list[Part]:
    """Build the kernels of `A+B`, to use without a learner. `words` allows the baselines."""
    config = default_config()
    if relational := [term for term in name.split("+") if term.endswith(OF_RELATIONS)]:
        raise InputError(
            f"{relational[0]} is only for train, on texts with <e1>...</e1> and <e2>...</e2>; "
            "take another form, such as lct"
        )
    for term in name.split("+"):
        kernel = kernel_spec(term, PAIR_SCORES, config)
        is_plain = kernel.output == "features" and not (kernel.is_several_features or kernel.tuning)
        if not is_plain or KERNELS[kernel.type].baseline and not words:
            what = "single texts" if words else "trees"
            raise InputError(f"{term} is a model for train, but no kernel on {what}")
    parts = prepare(name, TEXT_CLASSES, config, "", threads, **options).parts
    return [_on_its_own(replace(part, output="matrix")) for part in parts]


def _on_its_own(part: Part) -> Part:
    """Compare whole sentences' vectors by their cosine, which needs no parse."""
    if type(part.kernel) is not Pooled:
        return part
    return replace(part, kernel=replace(part.kernel, gamma=0), form=TOKENS)


class ConfigInputs:
    """The word space, encoder and matrices that a spec names, or else those of its config."""

    def __init__(
        self, config: Config, spec: ModelSpec | None = None, threads: int | None = None
    ) -> None:
        check_kernel_settings(config)
        self._spec = spec or resolve(None, TEXT_CLASSES, config)
        self._named = self._spec.inputs or NamedInputs(language_code(config["language"]), "")
        self.config: Config = config | {"language": self._named.language}
        self.threads = threads

    @cached_property
    def encoder(self) -> str:
        """The encoder's name. A pinned one is fetched now, so that its absence shows at once."""
        if (name := self._named.encoder) in PINNED:
            try:
                pinned_folder(name)
            except (OSError, SetupError) as error:
                raise without_encoder(name, error, self._spec.training.task.row.on_words) from None
        return name

    def file(self, code: NamedCode) -> str:
        return str(self._path(locate(code.file, code.key, self.config)))

    @cached_property
    @step("Getting the word space")
    def space(self) -> Any:
        config, default = self.config, default_config()
        if self._named.space:
            return WordSpace.load(self._named.space)
        if vectors := config["space"]["vectors"]:
            return WordSpace.load(self._path(locate(vectors, "space.vectors", config, Path.exists)))
        if config["corpus"]["files"] == default["corpus"]["files"]:
            named = os.environ.get("TREEKERNELS_SPACE")
            if named and _settings(config | {"language": None}) == _settings(default):
                if not is_english(config["language"]):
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
            if not is_english(config["language"]):
                raise InputError(
                    f"the default word space is English; give one for {config['language']!r} "
                    "(--space), or take a PTK, which needs none"
                )
        return _opened(self._cached(f"space-{digest(self._space_identity)}", self._build_space))

    @cached_property
    @step("Getting the matrices")
    def matrices(self) -> Path:
        config, parser = self.config, resolved(self._spec.parser)
        if self._named.matrices:
            return Path(self._named.matrices)
        if self._named.space or config["space"]["vectors"]:
            raise InputError(
                "FADD's matrices are learnt from a corpus, and a given word space has none; name "
                "as --matrices the folder full_additive of the run that built that space"
            )
        settings = dict(config["full_additive"], seed=config["seed"], **config["trees"])
        size = settings.pop("sentences")

        def learn(folder: Path) -> None:
            from treekernels.learning.full_additive import write_matrices
            from treekernels.space.corpus import sample_sentences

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
        return self._cached(f"composition-{digest(identity)}", learn)

    @cached_property
    def _space_identity(self) -> list[Any]:
        identity: list[Any] = []
        for path, name in corpus_files(self.config):
            identity += (
                [self.config["inputs"][name]["sha256"], str(path)] if name else [sha256(path)]
            )
        # Every version of the readers counts the default corpus alike.
        is_default = self.config["corpus"]["files"] == default_config()["corpus"]["files"]
        return [*identity, _settings(self.config), *([] if is_default else [READERS])]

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
    return own | {"seed": config["seed"], "language": corpus_language(config)}
