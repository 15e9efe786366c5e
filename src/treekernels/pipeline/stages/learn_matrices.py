from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from treekernels.learning.ridge import learn_matrices
from treekernels.space.corpus import Corpus
from treekernels.space.phrase_vectors import phrase_vectors, phrases_in
from treekernels.space.reduce import Folding
from treekernels.space.word_space import WordSpace
from treekernels.trees.conllu_file import stream_conllu


def run(
    output: str,
    *,
    parses: str,
    collapsed: bool,
    corpus: str,
    space: str,
    window: int,
    min_count: int,
    min_phrases: int,
    seed: int,
) -> None:
    vectors, seen = WordSpace.load(space), phrases_in(stream_conllu(parses), collapsed)
    phrases, targets = phrase_vectors(
        seen, Corpus(corpus), vectors, Folding.load(space), window=window, min_count=min_count
    )
    words = np.array([np.append(vectors[p.head], vectors[p.modifier]) for p in phrases])
    relations, groups = [p.relation for p in phrases], [p.lemmas for p in phrases]
    with threadpool_limits(1):  # BLAS rounds differently with other numbers of threads
        matrices, errors = learn_matrices(
            relations, words, targets, groups, min_phrases=min_phrases, seed=seed
        )
    matrices._probes = {key: vectors[key].tolist() for key in islice(vectors, 5)}
    matrices._save(output, errors=errors)
