from collections.abc import Mapping
from typing import Any

from treekernels.data.landmarks import landmark_rows
from treekernels.kernels.bag_of_words import bag_vectors, bands, paired
from treekernels.kernels.values import write_matrix, write_values
from treekernels.parsing.stored import stream_sources


def run(
    output: str, *, parses: str, pairs: bool, landmarks: Mapping[str, Any] | None = None
) -> None:
    bags = bag_vectors(stream_sources(parses))
    if pairs:
        write_values(output, paired(bags))
    else:
        rows = landmark_rows(landmarks)
        columns = bags if rows is None else bags[rows]
        write_matrix(output, bands(bags, columns), columns.shape[0], rows)
