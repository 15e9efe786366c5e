"""From a config to the keys of the stages that it needs. The rules make file names of them."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from treekernels.models.config import Config, Reference, corpus_files, corpus_language, locate
from treekernels.models.kernel_names import check_kernel_settings
from treekernels.models.parser import configured_parser, resolved, settings_of
from treekernels.pipeline import stages
from treekernels.pipeline.stages import File, Key
from treekernels.pipeline.user_files import STATE, Checksums, display_name, link_to
from treekernels.space.chunks import counting_shards, reading_shards
from treekernels.utils.errors import InputError
from treekernels.utils.files import StrPath, digest, read_json, write_json
from treekernels.utils.progress import progress

_SHARDS = STATE / "shards.json"


def results_name(config: Config, default: Config, files: Sequence[StrPath]) -> str | None:
    """The name of a config's folder under results/, or None for the default config.

    Without a `name`, it is the file's name and a digest of the settings, so it replaces no results.
    """
    config = config | {"offline": False}  # it changes no result
    if config["name"] or config == default:
        return config["name"]
    stem = re.sub(r"[^\w-]", "-", Path(files[-1]).stem) if files else "custom"
    return f"{stem}-{digest(config)}"


class Plan(dict[Key, Any]):
    """Maps keys to stages. What all tasks share is planned when a model first needs it.

    `files` has the checksum and the link of each of the user's files. A cluster's job is given the
    run's, so that it plans as the run did.
    """

    def __init__(self, config: Config, files: dict[str, Any]) -> None:
        check_kernel_settings(config)
        self.config, self.files, self.checksums = config, files, Checksums()
        self.shards: dict[Key, int] = {}
        self.encoders: dict[str, tuple[Key | None, File | None]] = {}

    def add(self, label: str, stage: Any) -> Key:
        self[key := f"{label}-{digest([type(stage).__name__, stage])}"] = stage
        return key

    def before(self, key: Key) -> list[Key]:
        """The stages that this one reads."""
        return [each for each in _strings(self[key]) if each in self]

    def used(self, name: str) -> Any:
        """The key of the parser, space or matrices, or None if nothing has asked for that stage."""
        return vars(self).get(name)

    def file(self, reference: str, key: str, exists: Callable[[Path], bool] = Path.is_file) -> File:
        return self._file(locate(reference, key, self.config, exists))

    def set_shards(self, key: Key, section: str, worthwhile: int) -> None:
        """Give a stage the number of shards in that section of the config, unless that is auto."""
        count = self.config[section]["shards"]
        self.shards[key] = worthwhile if count == "auto" else count

    def keep_shards(self, is_merged: Callable[[Key], bool]) -> None:
        """Keep a merged stage's number of shards, or Snakemake would see new inputs and redo it."""
        self.shards |= {k: n for k, n in _last_shards().items() if k in self and is_merged(k)}

    def record_shards(self) -> None:
        write_json(_SHARDS, _last_shards() | self.shards)

    @property
    def sha256(self) -> Mapping[str, str]:
        fetched = (stage for stage in self.values() if isinstance(stage, stages.Input))
        own = {name: checksum for name, (checksum, _) in self.files.items()}
        return {f"{each.name}://": each.sha256 for each in fetched} | own

    @property
    def model_folders(self) -> list[str]:
        """The user's own parser and encoder, which a stored model names by their place."""
        folders = [configured_parser(self.config).folder, *self.encoders]
        paths = (Path(folder).expanduser() for folder in folders if folder)
        return [str(path.absolute()) for path in paths if path.is_dir()]

    @cached_property
    def corpus(self) -> Key:
        language = corpus_language(self.config)
        key = self.add("corpus", stages.ReadCorpus(self._corpus_files, language))
        self.set_shards(key, "corpus", reading_shards(links_of(self._corpus_files)))
        return key

    @cached_property
    def space(self) -> Key:
        settings = self.config["space"]
        if settings["vectors"]:
            file = self.file(settings["vectors"], "space.vectors", Path.exists)
            return self.add("imported", stages.Vectors(file))
        counting = (settings[key] for key in ("window", "min_count", "features"))
        counts = self.add(f"window{settings['window']}", stages.WordCounts(self.corpus, *counting))
        self.set_shards(counts, "corpus", counting_shards(links_of(self._corpus_files)))
        svd = {key: settings[key] for key in ("dim", "context_power", "singular_power")}
        space = stages.Space(counts, svd | {"seed": self.config["seed"]})
        return self.add(f"dim{settings['dim']}", space)

    def encoder(self, model: str) -> tuple[Key | None, File | None]:
        """Plan an encoder. Return the stage that fetches it, or else the user's folder."""
        if (folder := Path(model).expanduser()).is_dir():
            self.encoders[model] = None, self._file(Reference(folder))
        else:
            label = re.sub(r"[^\w-]", "-", model.rpartition("/")[2])
            self.encoders[model] = self.add(label, stages.HubEncoder(model)), None
        return self.encoders[model]

    @cached_property
    def parser(self) -> Key:
        library = resolved(configured_parser(self.config)).library or ""
        return self.add(library, stages.FetchedParser(library, *self.parser_settings))

    @cached_property
    def parser_settings(self) -> tuple[dict[str, Any], File | None]:
        """The parser's settings, and the user's folder, if any, which they name by its link."""
        settings = settings_of(configured_parser(self.config))
        if settings["folder"] and (folder := Path(settings["folder"]).expanduser()).is_dir():
            file = self._file(Reference(folder))
            return settings | {"folder": file.link}, file
        return settings, None

    @cached_property
    def matrices(self) -> Key:
        config = self.config
        if config["space"]["vectors"]:
            raise InputError("FADD's matrices are learnt from a corpus, and space.vectors has none")
        settings = config["full_additive"] | config["trees"] | {"seed": config["seed"]}
        label = f"sample{(size := settings.pop('sentences'))}"
        sample = self.add(label, stages.Sample(self._corpus_files, size, config["seed"]))
        parses = self.add(label, stages.Parses(None, sample, self.parser))
        settings["window"] = config["space"]["window"]
        return self.add(label, stages.Matrices(parses, self.corpus, self.space, settings))

    @cached_property
    def _corpus_files(self) -> list[File]:
        files = progress(corpus_files(self.config), "The corpus's checksums", unit=" files")
        return list(map(self._file, files))

    def _file(self, reference: Reference) -> File:
        path, name = reference
        if name:
            declared = self.config["inputs"][name]
            fetched = stages.Input(name, declared["sha256"], declared["unpack"])
            return File(None, self.add(name, fetched), path.as_posix())
        if (name := display_name(path)) not in self.files:
            self.files[name] = (checksum := self.checksums.of(name)), link_to(path, checksum)
        checksum, link = self.files[name]
        return File(link, sha256=checksum)


def links_of(files: Sequence[File]) -> list[str]:
    """The user's own files among these. Only they count towards a stage's size.

    A declared input may not be fetched yet, and the plans before and after must agree.
    """
    return [file.link for file in files if file.link]


def _strings(value: Any) -> list[str]:
    if isinstance(value, tuple | list):
        return [each for item in value for each in _strings(item)]
    return [value] if isinstance(value, str) else []


def _last_shards() -> dict[Key, int]:
    return read_json(_SHARDS) if _SHARDS.exists() else {}
