"""ADD, RADD, FADD and RFADD, and the paper's claim that they are convolution kernels."""

import numpy as np
import pytest
from explanations import assert_explains
from hypothesis import given
from hypothesis import strategies as st
from samples import random_trees

from treekernels import (
    ADD,
    CSPTK,
    FADD,
    RADD,
    RFADD,
    FullAdditive,
    InputError,
    TextClassifier,
    Tree,
    WordSpace,
    load_model,
)
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import Word

WORDS = ["cows", "chickens", "eat", "animal", "beef", "extracts"]
_random = np.random.default_rng(0)
SPACE = WordSpace(WORDS, _random.normal(size=(6, 5)))
(A_VN, B_VN), (A_NN, B_NN), FALLBACK = _random.normal(size=(3, 2, 5, 5))
MATRICES = FullAdditive({"VN": (A_VN, B_VN), "NN": (A_NN, B_NN)}, FALLBACK)
COWS, CHICKENS, EAT, ANIMAL, BEEF, EXTRACTS = SPACE.values()
MODELS = [ADD(SPACE, 0.3), RADD(SPACE, 0.7), FADD(SPACE, MATRICES), RFADD(SPACE, MATRICES)]


def sentence(text, form="grct"):
    links = (1, "VN"), (-1, "root"), (3, "NN"), (1, "VN")
    both = zip(text.split(), links, strict=True)
    return build_tree([Word(word, word, "X", *link) for word, link in both], form)


FIRST, SECOND = sentence("cows eat animal extracts"), sentence("chickens eat beef extracts")


@pytest.mark.parametrize("form", ["grct", "cgrct", "lct", "clct"])
def test_the_papers_example(form):
    def chains(subject, modifier):
        return 2 * A_VN @ EAT, B_VN @ subject, B_VN @ A_NN @ EXTRACTS, B_VN @ B_NN @ modifier

    model, first = (
        RFADD(SPACE, MATRICES, normalize=False),
        sentence("cows eat animal extracts", form),
    )
    np.testing.assert_allclose(model.vectors([first])[0], sum(chains(COWS, ANIMAL)), rtol=1e-4)
    terms = model.terms(first, SECOND)
    assert sorted(term.first for term in terms[::5]) == [
        *("A_VN eat::x", "A_VN eat::x"),
        *("B_VN A_NN extracts::x", "B_VN B_NN animal::x", "B_VN cows::x"),
    ]
    [crossed] = (t for t in terms if t[:2] == ("B_VN cows::x", "B_VN B_NN beef::x"))
    assert crossed.value == pytest.approx((B_VN @ COWS) @ (B_VN @ B_NN @ BEEF), rel=1e-4)
    by_hand = sum(x @ y for x in chains(COWS, ANIMAL) for y in chains(CHICKENS, BEEF))
    assert sum(term.value for term in terms) == pytest.approx(by_hand, rel=1e-4)
    assert model([first], [SECOND]).item() == pytest.approx(by_hand, rel=1e-4)


def test_the_other_formulas():
    def vector(model, tree):
        return pytest.approx(model.vectors([tree])[0], abs=1e-5)

    phrase = Tree.parse("(SYNT##root(SYNT##x(POS##N(LEX##animal)))(POS##N(LEX##extracts)))")
    for make in (ADD, RADD):
        assert vector(make(SPACE, 0.3, normalize=False), phrase) == 0.7 * ANIMAL + 0.3 * EXTRACTS
    for make in (FADD, RFADD):
        expected = FALLBACK[0] @ EXTRACTS + FALLBACK[1] @ ANIMAL
        assert vector(make(SPACE, MATRICES, normalize=False), phrase) == expected
    assert vector(ADD(SPACE, normalize=False), FIRST) == (COWS + EAT + ANIMAL + EXTRACTS) / 2
    recursive = 0.4 * COWS + 0.6 * (0.4 * EAT + 0.6 * (0.4 * ANIMAL + 0.6 * EXTRACTS))
    assert vector(RADD(SPACE, 0.6, normalize=False), FIRST) == recursive
    links = 2 * A_VN @ EAT + B_VN @ (COWS + EXTRACTS) + A_NN @ EXTRACTS + B_NN @ ANIMAL
    assert vector(FADD(SPACE, MATRICES, normalize=False), FIRST) == links


@given(st.sampled_from(MODELS), st.integers(0, 1000))
def test_a_dot_product_is_the_sum_over_pairs_of_substructures(model, seed):
    a, b = random_trees(2, "grct", [*WORDS, "unknown"], ["VN", "NN", "rare"], seed)
    x, y = model.vectors([a, b])
    assert sum(term.value for term in model.terms(a, b)) == pytest.approx(x @ y, abs=1e-5)
    assert model.paired([a], [b]) == pytest.approx(x @ y, abs=1e-5)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_a_lone_word_and_unknown_ones(model):
    np.testing.assert_allclose(model.vectors([Tree("eat", kind="LEX")]), [EAT], atol=1e-6)
    unknown = sentence("a b c d")
    assert model([unknown, FIRST]) == pytest.approx(np.diag([0, 1]))
    assert {term.value for term in model.terms(unknown, FIRST)} == {0}
    with pytest.raises(InputError, match="needs dependency trees"):
        model([Tree.parse("(S (A x))")])


def test_matrices_of_a_wrong_shape_are_refused():
    for relations in ({"a": (np.eye(4), np.eye(5))}, {"a": (np.eye(5),)}, {"a": ([1], [2])}):
        with pytest.raises(InputError, match="two square matrices"):
            FullAdditive(relations, FALLBACK)


def test_matrices_must_fit_the_space():
    narrow = WordSpace(["a"], [[1, 0]])
    for make in (FADD, lambda space, matrices: CSPTK(space, composition=matrices)):
        with pytest.raises(InputError, match="5 dimensions, but the space has 2"):
            make(narrow, MATRICES)


def test_a_form_that_lacks_what_the_model_needs_is_refused():
    with pytest.raises(InputError, match="only GRCT and CGRCT keep"):
        RADD(SPACE)([sentence("cows eat animal extracts", "lct")])
    with pytest.raises(InputError, match="which LOCT lacks"):
        FADD(SPACE, MATRICES)([sentence("cows eat animal extracts", "loct")])


def test_an_alpha_out_of_range_is_refused():
    with pytest.raises(InputError, match="alpha must be a finite number from 0 to 1"):
        RADD(SPACE, 2)


def test_a_vector_that_overflows_names_its_tree():
    deep = Tree.parse("(LEX##eat(SYNT##VN)" * 1000 + ")" * 1000)
    with pytest.raises(InputError, match="tree 1 .* too large"):
        RFADD(SPACE, MATRICES).vectors([FIRST, deep])


def test_matrices_are_saved(tmp_path):
    MATRICES.save(tmp_path / "matrices")
    assert FullAdditive.load(tmp_path / "matrices") == MATRICES


def test_a_model_with_matrices_is_saved_and_explained(tmp_path):
    trees = random_trees(30, "cgrct", WORDS, ["VN", "NN", "rare"])
    kernel = RFADD(SPACE, MATRICES) + RADD(SPACE) * CSPTK(SPACE, composition=MATRICES)
    model = TextClassifier(kernel).fit(trees, [0, 1, 2] * 10)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert np.array_equal(loaded.decision_function(trees), model.decision_function(trees))
    assert_explains(loaded, trees[0])
