"""What a task's trees are made from."""

from collections.abc import Iterable
from pathlib import Path

from treekernels.data.datasets import Dataset
from treekernels.files import StrPath
from treekernels.parsing.conllu_file import stream_conllu
from treekernels.trees.sources import Source


def stream_sources(path: StrPath) -> Iterable[Source]:
    """From stored parses, or from a data set that came with its parses or trees."""
    return Dataset.load(path).items if Path(path).suffix == ".json" else stream_conllu(path)
