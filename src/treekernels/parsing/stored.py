"""What a task's trees are made from."""

from collections.abc import Iterable
from pathlib import Path

from treekernels.data.datasets import Dataset
from treekernels.trees.conllu_file import stream_conllu
from treekernels.trees.sources import Source
from treekernels.utils.files import StrPath


def stream_sources(path: StrPath) -> Iterable[Source]:
    """From stored parses, or from a data set that came with its parses or trees."""
    return Dataset.load(path).items if Path(path).suffix == ".json" else stream_conllu(path)
