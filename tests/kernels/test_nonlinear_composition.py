"""The multiplicative model, the tensor product and the lexical function, term by term."""

from dataclasses import replace

import numpy as np
import pytest
from explanations import assert_explains
from samples import random_trees

from treekernels import (
    CSPTK,
    FADD,
    LEXFUNC,
    MULT,
    TENSOR,
    DistributedTrees,
    FullAdditive,
    InputError,
    LexicalFunction,
    TensorProduct,
    TextClassifier,
    Tree,
    WordSpace,
    load_model,
)
from treekernels.kernels import nonlinear_models
from treekernels.kernels.algebra import by_node
from treekernels.trees.forms import build_tree
from treekernels.trees.sentence import Word

WORDS = ["cows", "chickens", "eat", "animal", "beef", "extracts"]
_random = np.random.default_rng(0)
SPACE = WordSpace(WORDS, _random.normal(size=(6, 5)))
COWS, CHICKENS, EAT, ANIMAL, BEEF, EXTRACTS = SPACE.values()
A, B = _random.normal(size=(2, 5, 5))
BASE = FullAdditive({}, (A, B))
F_EAT, F_ANIMAL = _random.normal(size=(2, 5, 6))
FUNCTIONS = LexicalFunction(
    {("dobj", "eat::x"): (np.eye(5), F_EAT), ("nn", "animal::x"): (F_ANIMAL.T, np.eye(6))}, BASE
)
MODELS = [MULT(SPACE), TENSOR(SPACE), LEXFUNC(SPACE, FUNCTIONS)]
each_model = pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)

# The substructures of "cows eat animal extracts" and of "chickens eat beef extracts".
LISTED = {
    MULT: (
        {
            "eat::x ⊙ cows::x": EAT * COWS,
            "eat::x ⊙ extracts::x": EAT * EXTRACTS,
            "extracts::x ⊙ animal::x": EXTRACTS * ANIMAL,
        },
        {
            "eat::x ⊙ chickens::x": EAT * CHICKENS,
            "eat::x ⊙ extracts::x": EAT * EXTRACTS,
            "extracts::x ⊙ beef::x": EXTRACTS * BEEF,
        },
    ),
    TENSOR: (
        {
            "eat::x ⊗ cows::x": np.kron(EAT, COWS),
            "eat::x ⊗ extracts::x": np.kron(EAT, EXTRACTS),
            "extracts::x ⊗ animal::x": np.kron(EXTRACTS, ANIMAL),
        },
        {
            "eat::x ⊗ chickens::x": np.kron(EAT, CHICKENS),
            "eat::x ⊗ extracts::x": np.kron(EAT, EXTRACTS),
            "extracts::x ⊗ beef::x": np.kron(EXTRACTS, BEEF),
        },
    ),
    LEXFUNC: (
        {
            "nsubj(eat::x, cows::x)": A @ EAT + B @ COWS,
            "obj(eat::x, extracts::x)": A @ EAT + B @ EXTRACTS + F_EAT @ [*EXTRACTS, 1],
            "nn(extracts::x, animal::x)": A @ EXTRACTS + B @ ANIMAL + F_ANIMAL @ [*EXTRACTS, 1],
        },
        {
            "nsubj(eat::x, chickens::x)": A @ EAT + B @ CHICKENS,
            "obj(eat::x, extracts::x)": A @ EAT + B @ EXTRACTS + F_EAT @ [*EXTRACTS, 1],
            "nn(extracts::x, beef::x)": A @ EXTRACTS + B @ BEEF,
        },
    ),
}


def sentence(text, form="grct"):
    links = (1, "nsubj"), (-1, "root"), (3, "nn"), (1, "obj")
    both = zip(text.split(), links, strict=True)
    words = [Word(word, word, "X", *link) for word, link in both]
    return build_tree(words, form, collapsed=False)


FIRST, SECOND = sentence("cows eat animal extracts"), sentence("chickens eat beef extracts")


@each_model
@pytest.mark.parametrize("form", ["grct", "cgrct", "lct", "clct"])
@pytest.mark.parametrize("normalize", [False, True])
def test_the_terms(model, form, normalize):
    (mine, theirs), model = LISTED[type(model)], replace(model, normalize=normalize)
    norms = np.linalg.norm(sum(mine.values())) * np.linalg.norm(sum(theirs.values()))
    scale = 1 / norms if normalize else 1
    expected = {(a, b): scale * x @ y for a, x in mine.items() for b, y in theirs.items()}
    first, total = sentence("cows eat animal extracts", form), sum(expected.values())
    terms = model.terms(first, SECOND)
    assert len(terms) == 9
    assert {term[:2]: term.value for term in terms} == pytest.approx(expected, rel=1e-4, abs=1e-6)
    assert model([first], [SECOND]).item() == pytest.approx(total, rel=1e-4)
    assert model.paired([first], [SECOND]).item() == pytest.approx(total, rel=1e-4)


@each_model
def test_every_call_sums_the_terms(model, monkeypatch):
    monkeypatch.setattr(nonlinear_models, "AT_ONCE", 100)
    trees = random_trees(12, "grct", [*WORDS, "unknown"], ["nn", "dobj", "rare"])
    trees[0] = Tree("text", trees[:3], kind="FOREST")
    sums = np.array([[sum(t.value for t in model.terms(a, b)) for b in trees] for a in trees])
    np.testing.assert_allclose(gram := model(trees), sums, atol=1e-5)
    assert np.array_equal(gram, gram.T)
    np.testing.assert_allclose(
        model.paired(trees, trees[::-1]), sums[:, ::-1].diagonal(), atol=1e-5
    )
    nodes, pairs = by_node(model.against(trees), trees[0]), model._by_node_pair(*trees[:2])
    np.testing.assert_allclose(nodes.sum(axis=0), sums[0], atol=1e-5)
    np.testing.assert_allclose(pairs.sum(axis=1), nodes[:-1, 1], atol=1e-5)
    kinds = np.array([node.kind for node in trees[0].nodes()])
    assert set(kinds[abs(nodes[:-1]).max(axis=1) > 1e-5]) == {"LEX"}


def test_lone_words_and_unknown_ones():
    lone = [Tree(word, kind="LEX") for word in ("cows", "eat", "unknown")]
    for model, power in zip(MODELS, (1, 2, 1), strict=True):
        expected = [[1, (COWS @ EAT) ** power, 0], [(COWS @ EAT) ** power, 1, 0], [0, 0, 0]]
        np.testing.assert_allclose(model(lone), expected, atol=1e-6)


def test_each_is_an_operator_of_csptk():
    labels = "obj<eat::x,extracts::x>", "nn<extracts::x,animal::x>", "nsubj<eat::x,cows::x>"
    nodes = [Tree(label, kind="COMP") for label in labels]
    sigma = {"lam": 1, "mu": 1, "threshold": None, "same_relation": False}
    for operator, model in ("product", MULT), (TensorProduct(), TENSOR), (FUNCTIONS, LEXFUNC):
        vectors = np.roll(list(LISTED[model][0].values()), -1, axis=0)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        kernel = CSPTK(SPACE, composition=operator, **sigma)
        np.testing.assert_allclose(kernel(nodes), vectors @ vectors.T, atol=1e-5)


def test_a_model_of_them_is_saved_and_explained(tmp_path):
    trees = [sentence(" ".join(_random.choice(WORDS, 4)), "cgrct") for _ in range(30)]
    kernel = sum(MODELS) + FADD(SPACE, BASE)
    kernel += CSPTK(SPACE, composition=FUNCTIONS) + CSPTK(SPACE, composition=TensorProduct())
    model = TextClassifier(kernel).fit(trees, [0, 1, 2] * 10)
    model.save(tmp_path / "model")
    loaded = load_model(tmp_path / "model")
    assert loaded.kernel == kernel
    assert np.array_equal(loaded.decision_function(trees), model.decision_function(trees))
    assert_explains(loaded, trees[0])


def test_one_folder_holds_the_functions_and_their_base(tmp_path):
    FUNCTIONS.save(tmp_path / "both")
    assert LexicalFunction.load(tmp_path / "both") == FUNCTIONS != LexicalFunction({}, BASE)
    assert FullAdditive.load(tmp_path / "both") == BASE
    BASE.save(tmp_path / "base")
    with pytest.raises(InputError, match="base: these matrices have no lexical functions"):
        LexicalFunction.load(tmp_path / "base")


def test_bad_arguments():
    with pytest.raises(InputError, match="factors need 5 and 6 columns"):
        LexicalFunction({("nn", "beef"): (np.eye(5), np.eye(5))}, BASE)
    with pytest.raises(TypeError, match="must be a LexicalFunction"):
        LEXFUNC(SPACE, BASE)
    with pytest.raises(InputError, match="need a vector for each node"):
        DistributedTrees(CSPTK(SPACE, composition="tensor")).transform([FIRST])
