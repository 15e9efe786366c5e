"""What all tasks share: the word space, the encoder, the parser and the learnt matrices.

Each is planned when a model first needs it.
"""

import re
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from treekernels.pipeline.config import Config
from treekernels.pipeline.references import References
from treekernels.pipeline.steps import Steps
from treekernels.space.work import counting_shards, reading_shards
from treekernels.utils.errors import InputError


class Ingredients:
    def __init__(self, config: Config, steps: Steps, named: References) -> None:
        self._config, self.steps, self.named = config, steps, named

    def used(self, name: str) -> str | None:
        """The file of one of the properties below, if it has been asked for."""
        return vars(self).get(name)

    def shards(self, section: str, files: list[str], worth: Callable[[Sequence[str]], int]) -> int:
        """A declared input has no size here: it may not be fetched yet, and plans must agree."""
        count = self._config[section]["shards"]
        return worth([f for f in files if f in self.steps.checksums]) if count == "auto" else count

    @cached_property
    def space(self) -> str:
        settings = self._config["space"]
        if settings["vectors"]:
            vectors = self.named.file(settings["vectors"], "space.vectors", Path.exists)
            return self.steps.shared("import_space", "imported", vectors=vectors)
        counts = self.steps.sharded(
            ("count_shard", "merge_counts"),
            f"window{settings['window']}",
            self.shards("corpus", self._corpus_files, counting_shards),
            {"corpus": self._corpus},
            corpus=self._corpus,
            **{key: settings[key] for key in ("window", "min_count", "features")},
        )
        return self.steps.shared(
            "build_space",
            f"dim{settings['dim']}",
            counts=counts,
            seed=self._config["seed"],
            **{key: settings[key] for key in ("dim", "context_power", "singular_power")},
        )

    @property
    def layers(self) -> list[int]:
        """The encoder's that are stored."""
        return sorted(
            {self._config["encoder"]["layer"], *self._config["tuning"]["kernel"]["layer"]}
        )

    @cached_property
    def encoder(self) -> str:
        model = self._config["encoder"]["model"]
        if (folder := Path(model).expanduser()).is_dir():
            return self.steps.user_file(folder)
        label = re.sub(r"[^\w-]", "-", model.rpartition("/")[2])
        return self.steps.shared("fetch_encoder", label, model=model)

    @cached_property
    def parser(self) -> str:
        config = self._config
        names: list[Any] = (
            [config["parser"]] if isinstance(config["parser"], str) else config["parser"]
        )
        language = {"language": config["stanza"]["language"] or config["language"]}
        candidates = [[name, config[name] | language] for name in names]
        for _, settings in candidates:
            if settings["folder"] and (folder := Path(settings["folder"]).expanduser()).is_dir():
                settings["folder"] = self.steps.user_file(folder)
        return self.steps.shared("choose_parser", "-".join(names), candidates=candidates)

    @cached_property
    def matrices(self) -> str:
        config, steps = self._config, self.steps
        if config["space"]["vectors"]:
            raise InputError(
                "FADD's matrices are learnt from the corpus that made the space, so they cannot "
                "be had with space.vectors"
            )
        settings, seed = dict(config["full_additive"]), config["seed"]
        size = settings.pop("sentences")
        label = f"sample{size}"
        sample = steps.shared(
            "sample_corpus", label, files=self._corpus_files, sentences=size, seed=seed
        )
        return steps.shared(
            "learn_matrices",
            label,
            parses=steps.shared("parse_dataset", label, dataset=sample, parser=self.parser),
            corpus=self._corpus,
            space=self.space,
            window=config["space"]["window"],
            seed=seed,
            **settings,
            **config["trees"],
        )

    @cached_property
    def _corpus_files(self) -> list[str]:
        return self.named.corpus()

    @cached_property
    def _corpus(self) -> str:
        return self.steps.sharded(
            ("read_corpus", "merge_corpus"),
            "corpus",
            self.shards("corpus", self._corpus_files, reading_shards),
            files=self._corpus_files,
            language=self._config["corpus"]["language"] or self._config["language"],
        )
