from collections.abc import Mapping

import pandas as pd

from treekernels.space.evaluate import word_similarity
from treekernels.space.word_space import WordSpace
from treekernels.utils.tsv import write_tsv


def run(output: str, *, space: str, ratings: Mapping[str, str]) -> None:
    vectors = WordSpace.load(space)
    rows = [
        {"ratings": name, **word_similarity(vectors, path)._asdict()}
        for name, path in ratings.items()
    ]
    write_tsv(output, pd.DataFrame(rows))
