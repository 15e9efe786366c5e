"""Scoring a space against people's ratings of word pairs: MEN, SimLex-999, WordSim-353."""

import math
from typing import NamedTuple

from scipy.stats import spearmanr

from treekernels.space.word_space import WordSpace
from treekernels.trees.sentence import split_key
from treekernels.utils.errors import InputError, located
from treekernels.utils.files import StrPath
from treekernels.utils.streams import numbered_lines
from treekernels.utils.text import parse_score


class Agreement(NamedTuple):
    """How well a space's cosines agree with people's ratings."""

    spearman: float  # over the covered pairs
    covered: int  # pairs whose words both have a vector
    pairs: int


def word_similarity(space: WordSpace, path: StrPath) -> Agreement:
    """Correlate the space's cosines with a file whose lines are `word word rating`."""
    # Ratings have no tags, so a word stands for its most frequent key, which comes first.
    keys = {split_key(key)[0]: key for key in reversed(list(space))}
    cosines, ratings, pairs = [], [], 0
    for number, line in numbered_lines(path, encoding=None):
        with located(path, number):
            fields = line.lower().strip().split("\t" if "\t" in line.strip() else None)
            if len(fields) != 3:
                raise InputError(f"expected two words and a rating, got {line[:60]!r}")
            rating = parse_score(fields[2])
        pairs += 1
        words = (word.strip() for word in fields[:2])
        first, second = (space.get(word if word in space else keys.get(word, "")) for word in words)
        if first is not None and second is not None:
            cosines.append(float(first @ second))
            ratings.append(rating)
    if not pairs:
        raise InputError(f"{path}: no ratings")
    spearman = spearmanr(cosines, ratings).statistic if len(ratings) > 1 else math.nan
    return Agreement(float(spearman), len(ratings), pairs)
