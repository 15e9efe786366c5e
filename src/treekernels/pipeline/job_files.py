"""A job's input files as the model layer's objects."""

from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from treekernels.data.datasets import Dataset
from treekernels.encoders.shards import use_encodings
from treekernels.models.registry import KernelSpec, NamedCode, Part
from treekernels.models.values import fitted
from treekernels.pipeline.user_files import file_behind
from treekernels.pipeline.value_files import read_tuned
from treekernels.space.word_space import WordSpace
from treekernels.trees.forest import Forest
from treekernels.trees.tree_file import read_trees
from treekernels.utils.vectors import draw_rows


class JobInputs:
    """The `Inputs` of a kernel, from those of a rule."""

    def __init__(self, input: Any, threads: int, encoder: str | None = None) -> None:
        self._input, self.threads, self._encoder = input, threads, encoder

    @cached_property
    def space(self) -> WordSpace:
        return WordSpace.load(self._input.space)

    @cached_property
    def encoder(self) -> str:
        """Register the stored encodings as an encoder, and return its name."""
        name = self._encoder or str(Path(self._input.encodings).absolute())
        use_encodings(self._input.encodings, name)
        return name

    @property
    def matrices(self) -> str:
        return self._input.matrices

    def file(self, code: NamedCode) -> str:
        link, key, inside, _ = code.file
        return file_behind(link or next(f for f in self._input.code_files if key in f), inside)


def open_kernel(
    input: Any, spec: KernelSpec, landmarks: tuple[int, int] | None, threads: int = 1
) -> tuple[Part, Forest, int, np.ndarray | None]:
    """The tuned and fitted kernel, all trees, how many are for training, and the landmarks."""
    part, trees = spec.build(JobInputs(input, threads)), read_trees(input.trees)
    part = part.with_options(read_tuned(input.tuned)) if spec.tuning else part
    training = sum(len(row.texts) for row in Dataset.load(input.dataset).train)
    return (
        fitted(part, trees[:training]),
        trees,
        training,
        landmarks and draw_rows(training // spec.width, *landmarks),
    )
