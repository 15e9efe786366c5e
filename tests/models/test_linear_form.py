"""`auto`'s linear form: when it is chosen, what it stores, and that it can do all the same."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from explanations import assert_explains
from made_up import topics, words
from scipy.special import expit

from treekernels import (
    Encoder,
    Parser,
    RelationClassifier,
    TextClassifier,
    TextRegressor,
    audit,
    evaluate,
    load_model,
    suggest,
)
from treekernels.kernels import word_matrices
from treekernels.kernels.ngrams import Tfidf
from treekernels.kernels.weighted_words import word_traits
from treekernels.kernels.word_matrices import SUM_SHARE, WordMatrices
from treekernels.learning import features
from treekernels.models import sizing, values
from treekernels.trees.forms import TOKENS, forest_of
from treekernels.utils.vectors import draw_rows

(TEXTS, LABELS), (NEW, NEW_LABELS) = (topics([60] * 3, seed, noise=0.3) for seed in (0, 1))
FORMS = {"whole": {"landmarks": 1000}, "streamed": {"landmarks": 50}}


def flat(texts):
    return forest_of(zip(texts, texts, strict=True), TOKENS, False)


@pytest.fixture
def auto(tiny_encoder, small_parser, monkeypatch):
    monkeypatch.setattr(features, "BLOCK", 50)

    def model(kind=TextClassifier, changes=None, spread=1, **parameters):
        changes = {"candidates": {"trees": 0}} | (changes or {})
        config = {"auto": changes, "encoder": {"model": str(tiny_encoder)}}
        config["ridge"] = {"spread": spread}
        return kind(config=config, parser=small_parser, **parameters)

    return model


@pytest.mark.parametrize("weighted", [False, True])
def test_word_matrices_are_the_sum_over_all_pairs_of_words(tiny_encoder, monkeypatch, weighted):
    monkeypatch.setattr(word_matrices, "AXES", 5)
    space = Encoder(tiny_encoder).centred(trees := flat([*TEXTS[::30], "one"]))
    kernel = WordMatrices.of(space, trees)
    whole = space._vectors(trees)
    reduced = [[u / np.linalg.norm(u) for u in own @ kernel.axes] for own in whole]
    weights = [np.ones(len(own)) for own in whole]
    if weighted:
        traits = list(map(word_traits, whole))
        coefficients = np.random.default_rng(0).normal(size=traits[0].shape[1])
        kernel = replace(kernel, cues=space, coefficients=tuple(coefficients))
        weights = [expit(own @ coefficients - 1) for own in traits]

    def normalised(vectors, power):
        texts = [[*zip(*each, strict=True)] for each in zip(weights, vectors, strict=True)]
        sums = [
            [sum(g * h * (u @ v) ** power for g, u in a for h, v in b) for a in texts]
            for b in texts
        ]
        return sums / np.sqrt(np.outer(np.diag(sums), np.diag(sums)))

    expected = (1 - SUM_SHARE) * normalised(reduced, 2) + SUM_SHARE * normalised(whole, 1)
    np.testing.assert_allclose(kernel(trees), expected, atol=1e-5)


def test_the_mean_and_the_axes_of_long_texts_come_from_many(auto, monkeypatch):
    monkeypatch.setattr(sizing, "SAMPLE_TOKENS", 10)
    monkeypatch.setattr(word_matrices, "ENOUGH_WORDS", 10)
    part = auto(landmarks=50).fit(TEXTS, LABELS)._model.parts[0]
    sample = flat([TEXTS[at] for at in draw_rows(len(TEXTS), word_matrices.ENOUGH_TEXTS, 0)])
    space = part.kernel.space
    np.testing.assert_allclose(space.mean, space.centred(sample).mean, atol=1e-5)
    projected = np.vstack(space._vectors(sample)) @ part.kernel.axes
    products = projected.T @ projected
    np.testing.assert_allclose(products, np.diag(products.diagonal()), atol=1e-3)


def test_tfidfs_vectors_give_its_values_on_the_terms_that_two_texts_have():
    trees = flat([*TEXTS[:20], *TEXTS[:20], "Unheard of"])
    kernel = Tfidf(characters=4)._fitted(trees[:40])._embedding(trees)
    vectors = kernel.vectors(trees).toarray()
    np.testing.assert_allclose(vectors @ vectors[:40].T, kernel(trees, trees[:40]), atol=1e-6)
    assert np.linalg.norm(vectors[-1]) < 0.5  # its unknown terms count for its length


def test_the_form_follows_the_work_and_is_reported(auto, monkeypatch):
    tokens = 10 * len(TEXTS)  # six words count as ten

    def form(texts=TEXTS, most=tokens, **parameters):
        report = auto(changes={"exact_tokens": most}, **parameters).fit(texts, LABELS).report()
        return report.partition("Form: ")[2].partition(",")[0]

    assert (form(), form(most=tokens - 1)) == ("exact", "linear")
    assert form(most=1, landmarks=None) == "exact"
    monkeypatch.setattr(sizing, "LONG", 20)
    longer = ([" ".join(words(length)), *TEXTS[1:]] for length in (100, 150))
    assert [form(texts, most=10**4) for texts in longer] == ["exact", "linear"]


@pytest.mark.parametrize("how", FORMS.values(), ids=FORMS)
def test_it_learns_and_stores_no_text(auto, tiny_encoder, how):
    model = auto(**how).fit(TEXTS, LABELS)
    exact = auto(landmarks=None).fit(TEXTS, LABELS).score(NEW, NEW_LABELS)
    assert model.score(NEW, NEW_LABELS) > exact - 0.04
    assert model.cv_score_ == pytest.approx(exact, abs=0.08)
    assert ("5 folds" in model.report()) == (how == FORMS["streamed"])
    model.save("model")
    stored = b"".join(file.read_bytes() for file in Path("model").iterdir())
    assert not any(text.encode() in stored for text in TEXTS)
    again = load_model("model", encoder_folder=tiny_encoder)
    assert not again._model.examples.trees
    np.testing.assert_allclose(again.predict_proba(NEW), model.predict_proba(NEW), atol=1e-4)
    why = assert_explains(again, f"{NEW[0]} and {NEW[-1]}")
    assert why.to_text() and why.to_html()


@pytest.mark.parametrize("how", FORMS.values(), ids=FORMS)
def test_the_words_of_a_class_speak_for_it(auto, how):
    own, other = (topics([1], first=first)[0][0].split()[0] for first in (0, 1))
    why = auto(**how).fit(TEXTS, LABELS).explain(f"{own} {other}", "c0", against="c1")
    assert [np.sign(word.contribution) for word in why.contrast.words] == [1, -1]


def test_two_classes_have_opposite_values(auto):
    assert_explains(auto(landmarks=50).fit(TEXTS[:120], LABELS[:120]), NEW[0])


def test_held_out_rows_are_not_seen(auto):
    noise = np.random.default_rng(0).permutation(LABELS)
    model = auto(landmarks=50).fit(TEXTS, noise)
    assert model.cv_score_ < 0.45 < model.score(TEXTS, noise)


@pytest.mark.parametrize("how", FORMS.values(), ids=FORMS)
def test_scores_and_sets_of_labels(auto, how):
    def scores(labels):
        return [1000 + 50.0 * int(label[1]) for label in labels]

    regressor = auto(TextRegressor, **how).fit(TEXTS, scores(LABELS))
    assert np.median(abs(regressor.predict(NEW) - scores(NEW_LABELS))) < 25  # a constant has 50
    assert_explains(regressor, NEW[0])
    sets = [[label, "any"] if label < "c2" else [label] for label in LABELS]
    classifier = auto(**how).fit(TEXTS, sets)
    found = classifier.predict(NEW)
    assert (
        np.mean([("any" in a) == (b < "c2") for a, b in zip(found, NEW_LABELS, strict=True)]) > 0.8
    )
    assert_explains(classifier, NEW[0])


@pytest.mark.parametrize("how", FORMS.values(), ids=FORMS)
def test_evaluate_audit_suggest_and_abstention(auto, tiny_encoder, how):
    texts, labels = topics([60] * 3)
    assert audit(auto(**how), texts, ["c2", *labels[1:]]).index[0] == 0
    changes = {"familiar": {"ngrams": 4}}
    auto(changes=changes, abstain=0.1, **how).fit(texts, labels).save("model")
    model, (new, gold) = load_model("model", encoder_folder=tiny_encoder), topics([100] * 3, 1)
    others = topics([50] * 2, 2, 3)[0]
    assert (
        0.02
        < np.mean(model.withheld(new) != "")
        < 0.2
        < 0.8
        < np.mean(model.withheld(others) != "")
    )
    assert "ccuracy" in str(evaluate(model, new, gold))
    assert suggest(model, [*new[::10], *others[::10]], 1)[0] >= 30


def test_small_batches_change_nothing(auto, monkeypatch):
    expected = auto(landmarks=50).fit(TEXTS, LABELS).decision_function(NEW)
    monkeypatch.setattr(values, "BATCH_CHARACTERS", 700)
    found = auto(landmarks=50).fit(TEXTS, LABELS).decision_function(NEW)
    np.testing.assert_allclose(found, expected, atol=0.01)


def test_an_encoder_that_does_not_earn_its_time_is_dropped(auto, monkeypatch):
    """The tiny encoder has random weights, and none of these words."""
    texts, labels = topics([100] * 3)
    assert auto(landmarks=150, spread=0).fit(texts, labels).best_params_["words_middle"] > 0
    monkeypatch.setattr(sizing, "COSTLY_TOKENS", 100)
    auto(landmarks=150, spread=0).fit(texts, labels).save("model")
    assert [part.name for part in load_model("model")._model.parts] == ["ngrams"]


def test_a_relations_word_kernel_still_tells_the_entities_apart(auto):
    """Word matrices have no roles, and these two classes have the same words."""
    pairs = [text.split()[:2] for text in TEXTS[::3]]
    rows = [f"<e1>{a}</e1> <e2>{b}</e2>" for a, b in pairs]
    rows += [f"<e2>{a}</e2> <e1>{b}</e1>" for a, b in pairs]
    labels = ["forth"] * len(pairs) + ["back"] * len(pairs)
    model = auto(RelationClassifier, landmarks=100).set_params(kernel="ridge_span_words")
    assert model.fit(rows, labels).score(rows, labels) > 0.8


def test_the_sample_may_have_no_label(auto):
    sets = [[]] * (len(TEXTS) - 2) + [["a"], ["b"]]
    model = auto(landmarks=10).fit(TEXTS, sets)
    assert model.classes_.tolist() == ["a", "b"] and "Form: linear" in model.report()


def test_the_parser_is_spelt_out_though_no_step_parses_all_rows(auto, small_parser, monkeypatch):
    monkeypatch.setattr(sizing, "SAMPLE_TOKENS", 100)
    model = auto(changes={"shares": {"trees": 1}}, spread=0, landmarks=20)
    model.set_params(parser=Parser(folder=os.path.relpath(small_parser.folder)))
    model.fit(TEXTS[::3], LABELS[::3]).save("model")
    parser = model._model.spec.parser
    assert parser.library == "spacy" and Path(parser.folder).is_absolute()


def test_suggest_encodes_a_few_texts_at_a_time(auto, monkeypatch):
    model, sizes, words_of = auto(landmarks=50).fit(TEXTS, LABELS), [], WordMatrices._words
    expected = suggest(model, NEW, 3)
    monkeypatch.setattr(values, "BATCH_CHARACTERS", 10 * values.LEAST_CHARACTERS)
    monkeypatch.setattr(
        WordMatrices, "_words", lambda self, x: sizes.append(len(x)) or words_of(self, x)
    )
    assert suggest(model, NEW, 3).tolist() == expected.tolist()
    assert max(sizes) == 10
