from collections.abc import Mapping

from treekernels.kernels.composition.full_additive import held_out_errors
from treekernels.report.tables import as_text
from treekernels.utils.files import read_json, write_text
from treekernels.utils.tsv import read_tsv


def run(
    output: str,
    *,
    scores: Mapping[str, str],
    without_test: list[str],
    provenance: str,
    space_scores: str | None,
    matrices: str | None,
) -> None:
    tables = {task: read_tsv(path) for task, path in scores.items()}
    agreement = read_tsv(space_scores) if space_scores else None
    write_text(
        output,
        as_text(tables, without_test, agreement, held_out_errors(matrices), read_json(provenance)),
    )
