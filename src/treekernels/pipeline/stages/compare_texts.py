from typing import Any

from treekernels.data.landmarks import landmark_rows
from treekernels.kernels.values import write_matrix, write_values
from treekernels.measures.texts import Texts
from treekernels.pipeline.model_names import is_between_pairs, with_tuned


def run(
    output: str,
    *,
    kernel: Any,
    threads: int,
    tuned: str | None = None,
    landmarks: Any = None,
    **files: Any,
) -> None:
    texts, spec = Texts(**files, threads=threads), with_tuned(kernel, tuned)
    rows = range(len(texts.data.train + texts.data.test))
    if is_between_pairs(spec):
        write_matrix(output, texts.between_pairs(spec), len(texts.data.train), None)
    elif texts.training > len(texts.data.train):
        write_values(output, texts.paired(spec, rows))
    else:
        columns = landmark_rows(landmarks)
        write_matrix(
            output, texts.bands(spec, rows, columns or rows), len(columns or rows), columns
        )
