"""The stronger baseline: TF-IDF vectors of word and character n-grams."""

from collections.abc import Sequence

from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize


def tfidf(texts: Sequence[str], training: int, *, words: int, characters: int) -> sparse.csr_array:
    """Unit rows, with up to so many words, and two up to so many characters, in an n-gram.

    The first `training` texts give the n-grams and their weights.
    """
    kinds = [TfidfVectorizer(ngram_range=(1, words), token_pattern=r"\w+|[^\w\s]")]
    if characters > 1:
        kinds.append(TfidfVectorizer(ngram_range=(2, characters), analyzer="char_wb"))
    fitted = (kind.set_params(sublinear_tf=True).fit(texts[:training]) for kind in kinds)
    return sparse.csr_array(normalize(sparse.hstack([kind.transform(texts) for kind in fitted])))
