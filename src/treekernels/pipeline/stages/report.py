from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from treekernels.data.datasets import Dataset
from treekernels.files import read_json, write_json, write_text
from treekernels.learning.models import load_model
from treekernels.parsing.conllu_file import read_conllu
from treekernels.report.tables import as_text
from treekernels.tsv import read_tsv

PACKAGES = ("treekernels", "snakemake", "numpy", "scipy", "numba", "scikit-learn", "simplemma")


def record_provenance(
    output: str,
    *,
    config: Mapping[str, Any],
    parser: str,
    counts: str | None = None,
    space: str | None = None,
) -> None:
    from treekernels.space.counts import Counts
    from treekernels.space.word_space import WordSpace

    choice = read_json(parser)
    record = {
        "parser": {key: choice[key] for key in ("name", "description", "passed_over")},
        "space": None,
        "versions": {package: version(package) for package in PACKAGES},
        "config": config,
    }
    if counts and space:
        tokens, vectors = Counts.load(counts).tokens, WordSpace.load(space)
        record["space"] = {"path": space, "tokens": tokens, "words": len(vectors)}
    write_json(output, record)


def write_tables(
    output: str, *, scores: Mapping[str, str], provenance: str, space_scores: str | None
) -> None:
    tables = {task: read_tsv(path) for task, path in scores.items()}
    agreement = read_tsv(space_scores) if space_scores else None
    write_text(output, as_text(tables, agreement, read_json(provenance)))


def write_report(
    output: str, *, tasks: Mapping[str, Any], provenance: str, space_scores: str | None
) -> None:
    from treekernels.report.page import TaskResults, render

    results = [
        TaskResults(
            name=name,
            dataset=Dataset.load(task["dataset"]),
            parses=read_conllu(task["parses"]),
            scores=read_tsv(task["scores"]),
            models={m: load_model(made["model"])[1] for m, made in task["models"].items()},
            predictions={
                m: read_tsv(made["predictions"], as_text=True) for m, made in task["models"].items()
            },
        )
        for name, task in tasks.items()
    ]
    agreement = read_tsv(space_scores) if space_scores else None
    write_text(output, render(results, agreement, read_json(provenance)))
