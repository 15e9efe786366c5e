"""SPTK on Penn brackets, against the literal kernel on the same trees with LEX leaves."""

import numpy as np
import pytest
import reference

from treekernels import CSPTK, SPTK, Encoder, InputError, Tree, WordSpace
from treekernels.kernels.algebra import by_node
from treekernels.kernels.distributed_trees import Distributed
from treekernels.space.word_space import penn_key

KNOWN = ["cat::n", "dog::n", "saw::n", "see::v", "chase::v", "the::d"]
SPACE = WordSpace(KNOWN, np.random.default_rng(0).normal(0.5, 1, (len(KNOWN), 5)))
# Each template, its words as written, and their keys.
SAMPLES = [
    ("(S (NP-SBJ (NNS {})) (VP (VBD {}) (NP (DT {}) (NN {}))))",
     "Dogs saw the saw", "dog::n see::v the::d saw::n"),
    ("(S (NP (NNS-HLN {})) (VP (VBZ {}) (NP (-NONE- *T*-1))))", "cats chases", "cat::n chase::v"),
    ("(NP (NN {}) (X two words) (POS##NN dog) (NN (LEX##cat::n)))", "Zzz", "zzz::n"),
    ("(NN (MARK##e1) {})", "cat", "cat::n"),
]  # fmt: skip
PENN = [Tree.parse(shape.format(*words.split())) for shape, words, _ in SAMPLES]
TYPED = [Tree.parse(s.format(*(f"(LEX##{k})" for k in keys.split()))) for s, _, keys in SAMPLES]


@pytest.mark.parametrize("same_pos", [True, False])
@pytest.mark.parametrize("formula", ["kelp", "paper"])
def test_a_word_under_a_tag_counts_as_its_lex_node(same_pos, formula):
    smoothing = {"same_pos": same_pos, "syntax_weight": 0.5}
    options = {"lam": 0.7, "mu": 0.5, "terminal_factor": 2, "formula": formula, "threshold": 0.01}
    sigma = reference.algorithm_1(dict(SPACE), **smoothing)
    for penn_leaves, meant in ((True, TYPED), (False, PENN)):
        kernel = SPTK(SPACE, penn_leaves=penn_leaves, normalize=False, **smoothing, **options)
        expected = [[reference.kernel(x, y, sigma, **options) for y in meant] for x in meant]
        np.testing.assert_allclose(kernel(PENN), expected, rtol=1e-5)


@pytest.mark.parametrize("make", [SPTK, CSPTK, lambda *a, **k: Distributed(SPTK(*a, **k), 64)])
def test_explanations_are_those_of_the_lex_trees(make):
    kernel = make(SPACE, penn_leaves=True)
    for penn, typed in zip(PENN, TYPED, strict=True):
        rows = by_node(kernel.against(PENN), penn)
        np.testing.assert_allclose(rows, by_node(make(SPACE).against(TYPED), typed), atol=1e-6)
        np.testing.assert_allclose(rows.sum(axis=0), kernel([penn], PENN)[0], atol=1e-6)


def test_a_marked_word_is_still_smoothed():
    penn, typed = (trees[0].mark({3: "e1"}) for trees in (PENN, TYPED))
    np.testing.assert_allclose(
        SPTK(SPACE, penn_leaves=True)([penn], PENN), SPTK(SPACE)([typed], TYPED)
    )


@pytest.mark.parametrize(
    ("form", "tag", "words", "key"),
    [
        ("dogs", "NNS", ["dog", "dogs"], "dog::n"),
        ("dogs", "NNS", ["dogs"], "dogs::n"),
        ("dogs", "NNS", ["cat"], "dog::n"),
        ("saw", "NN", ["see", "saw"], "saw::n"),
        ("dogs", "NOUN", ["dog"], "dog::n"),
        ("Hunde", "NN", ["Hunde"], "hunde::n"),
    ],
)
def test_the_lemma_and_the_form_stand_in_for_each_other(form, tag, words, key):
    assert penn_key(form, tag, WordSpace(words, np.eye(len(words)))) == key


def test_an_encoder_is_refused():
    with pytest.raises(InputError, match="penn_leaves needs a word space"):
        SPTK(Encoder("any"), penn_leaves=True)
