"""The stronger baseline: TF-IDF vectors of word and character n-grams."""

from collections.abc import Sequence

from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.preprocessing import normalize


def tfidf(texts: Sequence[str], training: int, *, words: int, characters: int) -> sparse.csr_array:
    """Unit rows, with up to so many words, and two up to so many characters, in an n-gram.

    The first `training` texts give the weights. An n-gram that they lack counts as the rarest:
    without it, two texts that differ only in new words would be equal.
    """
    kinds = [CountVectorizer(ngram_range=(1, words), token_pattern=r"\w+|[^\w\s]")]
    if characters > 1:
        kinds.append(CountVectorizer(ngram_range=(2, characters), analyzer="char_wb"))
    weighted = [
        TfidfTransformer(sublinear_tf=True).fit(counts[:training]).transform(counts)
        for counts in (kind.fit_transform(texts) for kind in kinds)
    ]
    return sparse.csr_array(normalize(sparse.hstack(weighted)))
