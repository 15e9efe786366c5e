"""The baseline: a linear kernel on binary word vectors, normalised."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from treekernels.trees.sentence import Sentence

BAND_CELLS = 4_000_000


def bag_vectors(sentences: Sequence[Sentence]) -> sparse.csr_array:
    """A unit vector over the lemmas of each sentence, punctuation apart."""
    bags = [{w.lemma.lower() for w in sentence if w.relation != "punct"} for sentence in sentences]
    return sparse.csr_array(normalize(MultiLabelBinarizer(sparse_output=True).fit_transform(bags)))


def bands(rows: sparse.csr_array, columns: sparse.csr_array) -> Iterator[np.ndarray]:
    """The kernel between two sets of bags, a few rows at a time."""
    step, by_word = BAND_CELLS // columns.shape[0] + 1, columns.T.tocsr()
    for top in range(0, rows.shape[0], step):
        yield (rows[top : top + step] @ by_word).toarray()
