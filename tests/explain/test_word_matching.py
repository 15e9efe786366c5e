"""From a tree's nodes to a text's words, and which of two texts' words match."""

import numpy as np
import pytest
import reference

from treekernels import PTK, SPTK, SSTK, Tree, WordSpace
from treekernels.encoders.encoder import SentenceEncoder
from treekernels.explain.matches import matched_words, node_shares, word_pairs, word_places
from treekernels.kernels.algebra import by_node
from treekernels.kernels.ngrams import Tfidf
from treekernels.kernels.pooled import Pooled
from treekernels.trees.forms import FORMS, LEMMAS, TOKENS, WORDS, tree_of
from treekernels.trees.sentence import Word

TEXT = "The dogs were chasing a cat."
PARSE = [
    Word("The", "the", "DT", 1, "det"),
    Word("dogs", "dog", "NNS", 3, "nsubj"),
    Word("were", "be", "VBD", 3, "aux"),
    Word("chasing", "chase", "VBG", -1, "root"),
    Word("a", "a", "DT", 5, "det"),
    Word("cat", "cat", "NN", 3, "dobj"),
    Word(".", ".", ".", 3, "punct"),
]


def words(text):
    return [text[start:end] for start, end in word_places(text)]


def pairs(first, second, compared):
    matches = matched_words(first, second, compared)
    return [(first[slice(*match.first)], second[slice(*match.second)]) for match in matches]


def test_words_are_as_a_reader_sees_them():
    assert words("I can’t top-up -- 'now'!") == [
        "I",
        "can’t",
        "top-up",
        "-",
        "-",
        "'",
        "now",
        "'",
        "!",
    ]
    assert words("<e1>A cat</e1>'s <e2>fur</e2>") == ["A", "cat", "'", "s", "fur"]
    assert words("猫が好き") == [*"猫が好き"]


@pytest.mark.parametrize("brackets", [False, True])
@pytest.mark.parametrize("form", [*FORMS, LEMMAS])
def test_a_lemma_finds_its_word_with_or_without_positions(form, brackets):
    tree = tree_of(PARSE, form, collapsed=True)
    shares = node_shares(tree := Tree.parse(str(tree)) if brackets else tree, TEXT).toarray()
    found = {
        node.label.split("::")[0]: words(TEXT)[shares[:, at].argmax()]
        for at, node in enumerate(tree.nodes())
        if node.kind in ("LEX", "WORD")
    }
    assert found == {word.lemma: word.form for word in PARSE[:-1]}
    assert shares.sum() == pytest.approx(tree.size - (form == LEMMAS))


def test_a_stored_relation_finds_the_words_outside_its_entities():
    tree = Tree.parse("(TEXT##text(WORD##now::l)(LEX##dog::1)(LEX##sees::b)(LEX##cat::2))")
    shares = node_shares(tree, "Now <e1>dog</e1> sees <e2>cat</e2>")
    assert shares.toarray()[:, 1:].tolist() == np.eye(4).tolist()


def test_a_pair_of_words_gets_the_delta_of_the_definition():
    options = {"lam": 0.5, "mu": 0.3, "terminal_factor": 1, "formula": "kelp"}
    a = Tree.parse("(LEX##x::n(LEX##y::n(LEX##z::n))(LEX##w::n))")
    b = Tree.parse("(LEX##y::n(LEX##z::n)(LEX##x::n(LEX##w::n)))")

    def below(m, n):
        return reference.kernel(m, n, reference.equal_labels, **options)

    def of_node(m, n):
        return below(m, n) - sum(below(child, n) for child in m.children)

    delta = [
        [of_node(m, n) - sum(of_node(m, child) for child in n.children) for n in b.nodes()]
        for m in a.nodes()
    ]
    found, _, _ = word_pairs("x y z w", "y z x w", [(PTK(**options, normalize=False), a, b)])
    np.testing.assert_allclose(found, delta, atol=1e-12)


def test_the_pairs_add_up_to_the_kernels():
    other = [
        word._replace(form="fox", lemma="fox") if word.lemma == "cat" else word for word in PARSE
    ]
    text = TEXT.replace("cat", "fox")
    a, b = (tree_of(parse, "grct", collapsed=True) for parse in (PARSE, other))
    x, y = (tree_of(each, WORDS, collapsed=True) for each in (TEXT, text))
    compared = [(0.5 * PTK() + SSTK() * PTK(), a, b), (2 * Tfidf(characters=3), x, y)]
    expected = sum(kernel([first], [second]).item() for kernel, first, second in compared)
    assert word_pairs(TEXT, text, compared).values.sum() == pytest.approx(expected)


def test_similar_words_match_one_to_one():
    space = WordSpace(["cat", "dog", "car"], [[1, 0], [0.8, 0.6], [0, 1]])
    a, b = (
        Tree("s", [Tree(f"{w}::n", kind="LEX") for w in t.split()], kind="TEXT")
        for t in ("cat car", "car dog")
    )
    assert pairs("cats car", "car dogs", [(SPTK(space), a, b)]) == [
        ("car", "car"),
        ("cats", "dogs"),
    ]
    assert pairs("cats car", "car dogs", [(PTK(), a, b)]) == [("car", "car")]
    assert pairs("cats car", "car dogs", [(0 * PTK(), a, b)]) == []


def test_most_of_a_sentence_vector_goes_to_its_words():
    kernel = Pooled(SentenceEncoder("sentence-transformers/all-MiniLM-L6-v2"), gamma=0)
    texts = "my dog sleeps all day", "there is a puppy"
    a, b = (tree_of(text, TOKENS, collapsed=True) for text in texts)
    rows = by_node(kernel.against([b]), a)[:, 0]
    assert rows.sum() == pytest.approx(kernel([a], [b]).item()) and abs(rows[-1]) < rows.sum() / 5
    assert pairs(*texts, [(kernel, a, b)])[0] == ("dog", "puppy")


def test_a_tree_without_visible_words_matches_nothing():
    assert pairs(" ", " ", [(PTK(), Tree(" "), Tree(" "))]) == []
