"""The baseline: a linear kernel on binary word vectors, normalised."""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from treekernels.trees.phrases import words_of
from treekernels.trees.sources import Source, any_tree

BAND_CELLS = 4_000_000


def bag_vectors(sources: Iterable[Source]) -> sparse.csr_array:
    """A unit vector over the lemmas of each sentence, punctuation apart, or over a tree's words."""
    bags = [set(map(str.lower, _words(source))) for source in sources]
    return sparse.csr_array(normalize(MultiLabelBinarizer(sparse_output=True).fit_transform(bags)))


def _words(source: Source) -> list[str]:
    if not isinstance(source, list):
        return words_of(any_tree(source))
    return [word.lemma for word in source if word.relation != "punct"]


def paired(bags: sparse.csr_array) -> np.ndarray:
    """The kernel of the first two bags, of the next two, and so on."""
    return (bags[0::2] * bags[1::2]).sum(axis=1)


def bands(rows: sparse.csr_array, columns: sparse.csr_array) -> Iterator[np.ndarray]:
    """The kernel between two sets of bags, a few rows at a time."""
    step, by_word = BAND_CELLS // columns.shape[0] + 1, columns.T.tocsr()
    for top in range(0, rows.shape[0], step):
        yield (rows[top : top + step] @ by_word).toarray()
