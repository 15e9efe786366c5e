from collections.abc import Mapping
from typing import Any

import pandas as pd

from treekernels.space.corpus import PlainText
from treekernels.space.counts import Counts, count
from treekernels.space.evaluate import word_similarity
from treekernels.space.reduce import reduce
from treekernels.space.word_space import WordSpace
from treekernels.tsv import write_tsv


def count_corpus(output: str, *, files: list[str], language: str, **settings: int) -> None:
    count(PlainText(files, language), **settings).save(output)


def build_space(output: str, *, counts: str, **settings: Any) -> None:
    reduce(Counts.load(counts), **settings).save(output)


def score_space(output: str, *, space: str, ratings: Mapping[str, str]) -> None:
    vectors = WordSpace.load(space)
    rows = [
        {"ratings": name, **word_similarity(vectors, path)._asdict()}
        for name, path in ratings.items()
    ]
    write_tsv(output, pd.DataFrame(rows))
