"""The vectors that head-modifier phrases have in a corpus, in the space of its words.

A parsed sample says which pairs of words are phrases. The whole corpus, unparsed, gives their
contexts: wherever the two stand in that order and close together, the window around them counts.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy import sparse

from treekernels.space.build import Folding
from treekernels.space.corpus import Corpus
from treekernels.space.corpus_files import BREAK
from treekernels.space.counts import total
from treekernels.space.word_space import WordSpace
from treekernels.trees.collapsing import collapse
from treekernels.trees.sentence import ROOT, Sentence, split_key, word_key
from treekernels.utils.progress import progress

REACH = 3  # tokens from one word of a phrase to the other, as in "capital of the country"
BATCH_TOKENS = 2_000_000


class Phrase(NamedTuple):
    """A head and its modifier, as `lemma::p` keys, with their relation and their order."""

    relation: str
    head: str
    modifier: str
    head_first: bool

    @property
    def lemmas(self) -> str:
        """The two lemmas, sorted so that word order makes no difference."""
        return " ".join(sorted(split_key(key)[0] for key in (self.head, self.modifier)))


def phrases_in(sentences: Iterable[Sentence], collapsed: bool) -> list[Phrase]:
    """List the phrases of parses: each word pair once per order, with its commonest relation."""
    seen: dict[tuple[str, str, bool], Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        words = collapse(sentence) if collapsed else dict(enumerate(sentence))
        for index, word in words.items():
            if word.head != ROOT and abs(word.head - index) <= REACH:
                head, modifier = (word_key(w.lemma, w.tag) for w in (words[word.head], word))
                seen[head, modifier, word.head < index][word.relation] += 1
    return [Phrase(relations.most_common(1)[0][0], *pair) for pair, relations in seen.items()]


def phrase_vectors(
    phrases: list[Phrase],
    corpus: Corpus,
    space: WordSpace,
    folding: Folding,
    *,
    window: int,
    min_count: int,
) -> tuple[list[Phrase], np.ndarray]:
    """Return the frequent phrases whose words have vectors, and the phrases' unit vectors."""
    ranks = {word: rank for rank, word in enumerate(corpus.words()) if word in space._rows}
    by_words: dict[int, Phrase] = {}
    for phrase in phrases:
        keys = (phrase.head, phrase.modifier)[:: 1 if phrase.head_first else -1]
        first, second = (ranks.get(key, ranks.get(split_key(key)[0])) for key in keys)
        if first is not None and second is not None:
            by_words.setdefault(first << 32 | second, phrase)
    pairs = np.array(sorted(by_words), np.int64)
    if not len(pairs):
        return [], np.empty((0, space.dim), np.float32)
    counts = _contexts(corpus, pairs, window, len(folding.contexts) // 2)
    frequent = np.flatnonzero(counts[:, [-1]].toarray() >= min_count)
    vectors = folding.vectors(counts[frequent][:, :-1])
    norms = np.linalg.norm(vectors, axis=1)
    kept = [by_words[pair] for pair in pairs[frequent][norms > 0].tolist()]
    return kept, vectors[norms > 0] / norms[norms > 0, None]


def _contexts(corpus: Corpus, pairs: np.ndarray, window: int, features: int) -> sparse.csr_array:
    """Count each pair's contexts in the columns of `Counts`, and its occurrences in a last one."""
    shape, margin = (len(pairs), 2 * features + 1), REACH + window

    def batch(start: int) -> sparse.csr_array:
        stop = min(start + BATCH_TOKENS, len(corpus))
        ranks = corpus.padded(start, stop, margin).astype(np.int64)
        at = np.arange(margin, len(ranks) - margin)
        rows, columns = [], []
        for distance in range(1, REACH + 1):
            at = at[ranks[at + distance] != BREAK]
            keys = ranks[at] << 32 | ranks[at + distance]  # negative if it starts at a break
            row = np.minimum(pairs.searchsorted(keys), len(pairs) - 1)
            found = pairs[row] == keys
            rows.append(row[found])
            columns.append(np.full(found.sum(), 2 * features))
            for edge, step, first_column in ((0, -1, 0), (distance, 1, features)):
                place, owner = at[found] + edge, row[found]
                for _ in range(window):
                    inside = ranks[place + step] != BREAK
                    place, owner = place[inside] + step, owner[inside]
                    known = ranks[place] < features
                    rows.append(owner[known])
                    columns.append(first_column + ranks[place[known]])
        cells = np.concatenate(rows), np.concatenate(columns)
        return sparse.coo_array((np.ones(len(cells[0]), np.uint32), cells), shape=shape).tocsr()

    starts = progress(range(0, len(corpus), BATCH_TOKENS), "Counting phrases", unit=" batches")
    return total(map(batch, starts))
