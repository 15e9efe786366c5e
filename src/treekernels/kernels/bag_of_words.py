"""The baseline: a linear kernel on binary word vectors, normalised."""

from collections.abc import Sequence

from scipy import sparse
from sklearn.preprocessing import MultiLabelBinarizer, normalize

from treekernels.trees.sentence import Sentence


def bag_vectors(sentences: Sequence[Sentence]) -> sparse.csr_array:
    """A unit vector over the lemmas of each sentence, punctuation apart."""
    bags = [{w.lemma.lower() for w in sentence if w.relation != "punct"} for sentence in sentences]
    return sparse.csr_array(normalize(MultiLabelBinarizer(sparse_output=True).fit_transform(bags)))
