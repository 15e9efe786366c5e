"""`auto`'s learnt word weights: the kernel, the search, and the held-out rows that judge them."""

import numpy as np
import pytest
from explanations import assert_explains
from made_up import cued, sentences
from scipy.optimize import approx_fprime
from scipy.special import expit

from treekernels import Encoder, TextClassifier, TextRegressor, audit, load_model, suggest
from treekernels.kernels import weighted_words
from treekernels.kernels.algebra import by_node
from treekernels.kernels.weighted_words import WeightedWordPairs, word_traits
from treekernels.kernels.word_matrices import WordMatrices
from treekernels.learning.validation import GroundTruth
from treekernels.learning.word_weights import Layer, WordWeightSearch
from treekernels.models import word_weights
from treekernels.trees.forms import TOKENS, forest_of
from treekernels.utils.vectors import unit_rows

(TEXTS, LABELS), (NEW, NEW_LABELS) = cued(24), cued(90, 1)


@pytest.fixture
def auto(tiny_encoder):
    def model(kind=TextClassifier, changes=None, **parameters):
        config = {"auto": changes or {}, "encoder": {"model": str(tiny_encoder)}}
        return kind("auto_treeless", config=config, **parameters)

    return model


@pytest.mark.parametrize("power", [2, 3, 4])
def test_the_kernel_is_the_weighted_sum_over_all_pairs_of_words(tiny_encoder, monkeypatch, power):
    monkeypatch.setattr(weighted_words, "BLOCK", 4)  # so that texts straddle blocks
    texts = [TEXTS[0], "one", "two words", "\u200b", TEXTS[1]]
    trees = forest_of(zip(texts, texts, strict=True), TOKENS, False)
    space, cues = (Encoder(tiny_encoder, layer).centred(trees) for layer in (-1, 1))
    traits = list(map(word_traits, cues._vectors(trees)))
    coefficients = np.random.default_rng(0).normal(size=traits[0].shape[1])
    kernel = WeightedWordPairs(space, power, cues, tuple(coefficients))
    each = zip(traits, space._vectors(trees), strict=True)
    words = [[*zip(expit(own @ coefficients - 1), vectors, strict=True)] for own, vectors in each]

    def value(a, b):
        return sum(g * h * max(u @ v, 0) ** power for g, u in a for h, v in b)

    lengths = [value(a, a) ** 0.5 or 1 for a in words]
    expected = [[value(a, b) for a in words] for b in words] / np.outer(lengths, lengths)
    np.testing.assert_allclose(kernel(trees), expected, atol=1e-5)
    np.testing.assert_allclose(kernel.diag(trees), expected.diagonal(), atol=1e-5)
    by_word = by_node(kernel.against(trees), trees[0])
    np.testing.assert_allclose(by_word.sum(axis=0), expected[0], atol=1e-5)
    pairs = kernel._by_node_pair(trees[0], trees[4])
    np.testing.assert_allclose(pairs.sum(axis=1), by_word[:-1, 4], atol=1e-5)


def test_the_search_follows_its_objectives_gradient():
    random, lengths = np.random.default_rng(0), [3, 1, 5, 4] * 3

    def vectors(size):
        return [unit_rows(random.normal(size=(length, size))) for length in lengths]

    groups, importance = np.arange(12) % 9, random.uniform(0.5, 2, 12)
    truth = GroundTruth(np.arange(12) % 2, groups, False, 5, 0, weights=importance)
    layers = [Layer(0.5, vectors(3)), Layer(0.3, vectors(4))]
    search = WordWeightSearch(vectors(5), layers, 0.2 * np.eye(12), truth, 0.1)
    point = random.normal(size=5)
    expected = approx_fprime(point, lambda x: search.objective(x)[0], 1e-2)
    np.testing.assert_allclose(search.objective(point)[1], expected, atol=0.02)
    assert abs(expected - point).max() > 0.2  # or only the prior would have been checked


def test_they_win_where_one_word_decides_and_the_explanation_shows_it(auto, tiny_encoder):
    plain, model = (auto(changes={"word_weights": on}).fit(TEXTS, LABELS) for on in (False, True))
    assert "word_weights" not in plain.best_params_ and "word_weights = 1" in model.report()
    assert model.score(NEW, NEW_LABELS) > plain.score(NEW, NEW_LABELS) + 0.05
    model.save("model")
    stored = load_model("model", encoder_folder=tiny_encoder)
    np.testing.assert_allclose(*(m.predict_proba(NEW) for m in (stored, model)), atol=1e-4)
    contrast = assert_explains(stored, NEW[0]).contrast
    assert max(contrast.words, key=lambda part: part.contribution).word == "who"
    assert len(set(suggest(stored, NEW, 3))) == 3


def test_noise_gets_no_flattering_score_even_if_the_weights_are_kept(auto, monkeypatch):
    monkeypatch.setattr(word_weights, "_error", lambda *_: 0)
    models = [auto().fit(sentences(40, seed), [0, 1] * 20) for seed in range(4)]
    assert all(model.best_params_["word_weights"] for model in models)
    assert np.mean([model.cv_score_ for model in models]) < 0.62


@pytest.mark.parametrize("landmarks", [None, 20], ids=["exact", "linear"])
def test_weights_that_raise_the_held_out_error_leave_the_plain_model(auto, monkeypatch, landmarks):
    best, rows = WordWeightSearch.best, cued(36)
    monkeypatch.setattr(WordWeightSearch, "best", lambda self: -best(self))
    plain, model = (
        auto(changes={"word_weights": on}, landmarks=landmarks).fit(*rows) for on in (False, True)
    )
    assert model.best_params_ == plain.best_params_ | {"word_weights": 0}
    np.testing.assert_array_equal(model.predict_proba(NEW), plain.predict_proba(NEW))


@pytest.mark.parametrize("landmarks", [20, 1000], ids=["streamed", "whole"])
def test_the_linear_form_has_them_too(auto, tiny_encoder, landmarks):
    texts, labels = cued(48, 2)
    plain, model = (
        auto(changes={"word_weights": on}, landmarks=landmarks).fit(texts, labels)
        for on in (False, True)
    )
    assert "Form: linear" in model.report() and model.best_params_["word_weights"] == 1
    gold = np.equal.outer(NEW_LABELS, model.classes_) - 1 / 3
    before, after = (np.square(gold - m.decision_function(NEW)).mean() for m in (plain, model))
    assert after < 0.8 * before
    model.save("model")
    stored = load_model("model", encoder_folder=tiny_encoder)
    np.testing.assert_allclose(*(m.predict_proba(NEW) for m in (stored, model)), atol=1e-4)
    contrast = assert_explains(stored, NEW[0]).contrast
    assert max(contrast.words, key=lambda part: part.contribution).word == "who"


def test_no_row_or_copy_is_trained_on_under_weights_that_saw_it(auto, monkeypatch):
    """The searches are told apart by their results, and the sample lacks most copies."""
    searched, sizes, embedded = [], iter([1.0, 3.0]), {}
    search, vectors = word_weights.Words.search, WordMatrices.vectors

    def noted_search(self, rows):
        searched.append(set(self._truth.gold[rows]))
        return search(self, rows)

    def noted_vectors(self, trees):
        embedded.update({" ".join(tree.context): self.coefficients[:1] for tree in trees})
        return vectors(self, trees)

    monkeypatch.setattr(WordWeightSearch, "error", lambda self, own: -own.sum())
    monkeypatch.setattr(word_weights, "SEARCHED_ROWS", 30)
    monkeypatch.setattr(word_weights.Words, "search", noted_search)
    monkeypatch.setattr(WordWeightSearch, "best", lambda self: np.full(19, next(sizes)))
    monkeypatch.setattr(WordMatrices, "vectors", noted_vectors)
    texts = sentences(60)
    copies = [f"{text} {end}" for text in texts for end in ("thanks", "please")]
    auto(landmarks=20).fit(copies, np.arange(60).repeat(2))
    for number, text in enumerate(copies):
        first, second = (number // 2 in labels for labels in searched)
        assert embedded[text] == ((3,) if first else (1,) if second else (2,))
    assert len(set(embedded.values())) == 3


def test_audit_finds_a_wrong_label(auto):
    texts, labels = cued(60)
    assert audit(auto(), texts, ["c1", *labels[1:]]).index[0] == 0


@pytest.mark.parametrize("familiar", [{}, {"words_top": 0, "sentence": 0}], ids=str)
def test_abstention_keeps_its_own_kernels_and_changes_no_decision(auto, tiny_encoder, familiar):
    auto(changes={"familiar": familiar}, abstain=0.1).fit(TEXTS, LABELS).save("model")
    model, always = load_model("model", encoder_folder=tiny_encoder), auto().fit(TEXTS, LABELS)
    names = [{part.name for part in each._model.parts} for each in (model, always)]
    assert names[0] - names[1] == (set() if familiar else {"words_top"})
    np.testing.assert_allclose(*(m.decision_function(NEW) for m in (model, always)), atol=1e-4)
    assert np.equal(model.predict(NEW), None).mean() < 0.3
    assert_explains(model, NEW[int(np.not_equal(model.predict(NEW), None).argmax())])


def test_only_classes_of_enough_rows_get_them(auto):
    models = [
        auto().fit(TEXTS[:15], LABELS[:15]),
        auto(landmarks=10).fit(TEXTS, LABELS),
        auto().fit(TEXTS, [{label, "any"} for label in LABELS]),
        auto(TextRegressor).fit(TEXTS, np.arange(24.0) % 3),
    ]
    assert not any("word_weights" in model.best_params_ for model in models)


def test_a_long_text_is_explained_by_its_passages(auto):
    model = auto().fit(NEW, NEW_LABELS)
    assert any(isinstance(part.kernel, WeightedWordPairs) for part in model._model.parts)
    assert len(assert_explains(model, ". ".join(NEW[::3])).contrast.words) > 120
