from collections.abc import Mapping
from typing import Any

from treekernels.data.datasets import Dataset
from treekernels.kernels.composition.full_additive import held_out_errors
from treekernels.learning.models import load_model
from treekernels.parsing.stored import stream_sources
from treekernels.report.page import TaskResults, render
from treekernels.utils.files import read_json, write_text
from treekernels.utils.tsv import read_tsv


def run(
    output: str,
    *,
    tasks: Mapping[str, Any],
    provenance: str,
    space_scores: str | None,
    matrices: str | None,
) -> None:
    results = [
        TaskResults(
            name=name,
            dataset=Dataset.load(task["dataset"]),
            parses=stream_sources(task["parses"]),
            scores=read_tsv(task["scores"]),
            curves=read_tsv(task["curves"]) if task["curves"] else None,
            models={m: load_model(made["model"])[1] for m, made in task["models"].items()},
            predictions={
                m: read_tsv(made["predictions"], as_text=True) for m, made in task["models"].items()
            },
        )
        for name, task in tasks.items()
    ]
    agreement = read_tsv(space_scores) if space_scores else None
    write_text(output, render(results, agreement, held_out_errors(matrices), read_json(provenance)))
