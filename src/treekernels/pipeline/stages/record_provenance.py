import platform
from collections.abc import Mapping
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from treekernels.parsing.choice import read_choice
from treekernels.space.word_space import WordSpace
from treekernels.utils.files import write_json
from treekernels.utils.store import Format

FORMAT = Format("results", 1)
PACKAGES = (
    *("treekernels", "snakemake", "numpy", "scipy", "numba", "scikit-learn", "pandas"),
    *("simplemma", "spacy", "stanza", "torch", "transformers"),
)


def run(
    output: str,
    *,
    config: Mapping[str, Any],
    checksums: Mapping[str, str],
    results: list[str],
    parser: str | None,
    space: str | None,
    encoder: str | None,
) -> None:
    choice = read_choice(parser) if parser else None
    record = {
        "parser": choice and {key: choice[key] for key in ("name", "description", "passed_over")},
        "space": _describe(space) if space else None,
        "encoder": encoder and {"model": config["encoder"]["model"], "path": encoder},
        "results": results,
        "sha256": checksums,
        "versions": _versions(),
        "config": config,
    }
    write_json(output, FORMAT.header() | record)


def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for name in PACKAGES:
        with suppress(PackageNotFoundError):  # the parser that is not in use
            versions[name] = version(name)
    return versions


def _describe(space: str) -> dict[str, Any]:
    vectors = WordSpace.load(space)
    size = {"words": len(vectors), "dim": vectors.dim}
    return {"path": space, **size, "tokens": None, "warnings": [], **vectors._corpus}
