"""The printed score, its interval and the probabilities, against new rows from the same source."""

import numpy as np
import pytest
from made_up import sentences, topics, words
from sklearn.metrics import f1_score

from treekernels import (
    InputError,
    PairClassifier,
    RelationClassifier,
    TextClassifier,
    TextRegressor,
    evaluate,
    load_model,
)

LEARNERS = [TextClassifier("ridge_ngrams"), TextClassifier("tfidf")]


def coins(count, seed=0):
    return np.random.default_rng(seed).permutation(np.arange(count) % 2)


@pytest.mark.parametrize(
    "model", [*LEARNERS, TextClassifier("ridge_ngrams", landmarks=60)], ids=str
)
def test_copies_do_not_make_coin_flips_look_learnt(model):
    texts = sentences(60)
    model.fit(texts + [f"{text} today" for text in texts], np.tile(coins(60), 2))
    low, high = model.cv_interval_
    assert low < 0.5 < high and "120 rows are held out in 60 groups" in model.report()


def test_copies_do_not_make_random_scores_look_learnt():
    texts, scores = sentences(60), np.random.default_rng(0).normal(size=60)
    model = TextRegressor("ridge_ngrams").fit(texts + [t[1:] for t in texts], np.tile(scores, 2))
    assert model.cv_interval_[0] < 0 < model.cv_interval_[1]


def test_nor_do_pairs_that_share_a_text():
    rows = list(zip(np.repeat(sentences(30), 4).tolist(), sentences(120, 1), strict=True))
    model = PairClassifier("ridge_word_edits").fit(rows, coins(30).repeat(4))
    assert model.cv_interval_[0] < 0.5 and "in 30 groups" in model.report()


def test_pairs_with_fixed_hypotheses_are_validated_and_the_report_says_how():
    premises, labels = topics([10, 10])
    rows = [(premise, hypothesis) for premise in premises for hypothesis in sentences(2)]
    report = PairClassifier("ridge_word_edits").fit(rows, np.repeat(labels, 2)).report()
    assert "in 20 groups" in report and "40 rows still share a text" in report


def test_exact_copies_change_nothing():
    (texts, labels), (new, _) = topics([30, 30, 6], noise=0.6), topics([20] * 3, 1, noise=0.6)
    once = TextClassifier("ridge_ngrams").fit(texts, labels)
    often = TextClassifier("ridge_ngrams").fit(texts * 3, labels * 3)
    assert often.cv_score_ == pytest.approx(once.cv_score_, abs=0.02)
    assert often.cv_interval_ == pytest.approx(once.cv_interval_, abs=0.02)
    assert often.best_params_["alpha"] == pytest.approx(once.best_params_["alpha"], rel=0.2)
    np.testing.assert_allclose(often.predict_proba(new), once.predict_proba(new), atol=0.1)


@pytest.mark.parametrize("model", LEARNERS, ids=str)
def test_many_copies_of_some_easy_rows_do_not_raise_the_score(model):
    texts, labels = topics([50, 50], noise=0.7)
    plain = model.fit(texts, labels).cv_score_
    easy = np.flatnonzero(np.equal(model._model.record.held_out, labels))[::12].repeat(30)
    more = [f"{texts[at]} #{1000 + n}" for n, at in enumerate(easy)]
    model.fit(texts + more, labels + [labels[at] for at in easy])
    assert 0.55 < model.cv_score_ < plain + 0.05 < 0.8


@pytest.mark.parametrize("model", LEARNERS, ids=str)
def test_texts_that_differ_in_the_deciding_word_are_both_learnt(model):
    things = ["it", *sentences(12, length=3)]
    texts = [f"turn {thing} {state}" for thing in things for state in ("on", "off")]
    model.fit(texts, labels := ["on", "off"] * len(things))
    assert model.predict(texts).tolist() == labels and model.cv_score_ == 1
    assert model.predict(["turn the fan on", "turn the fan off"]).tolist() == ["on", "off"]


@pytest.mark.parametrize("model", LEARNERS, ids=str)
def test_a_text_that_was_labelled_several_times_keeps_its_majority(model):
    (texts, labels), disputed = topics([15, 15]), sentences(6)
    votes = [f"c{(at + (n == 0)) % 2}" for at in range(6) for n in range(8)]
    model.fit(texts + np.repeat(disputed, 8).tolist(), labels + votes)
    assert model.predict(disputed).tolist() == ["c0", "c1"] * 3


def test_the_interval_covers_the_score_on_new_rows():
    new, covered = topics([150, 150], 500, noise=0.5), []
    for seed in range(25):
        model = TextClassifier("ridge_ngrams").fit(*topics([8, 8], seed, noise=0.5))
        covered.append(model.cv_interval_[0] <= model.score(*new) <= model.cv_interval_[1])
    assert sum(covered) >= 23


@pytest.mark.parametrize(
    "model",
    [
        TextClassifier("ridge_ngrams"),
        TextClassifier("tfidf", metric="macro_f1"),
        TextClassifier("ridge_ngrams", class_weight="balanced"),
    ],
    ids=str,
)
def test_a_rare_class_is_found_and_its_probability_is_its_precision(model):
    model.fit(*topics([570, 30], noise=0.6))
    texts, labels = topics([1900, 100], 1, noise=0.6)
    said, chances = model.predict(texts), model.predict_proba(texts)
    found = said == "c1"
    assert chances[found, 1].mean() == pytest.approx(
        np.mean(said[found] == np.array(labels)[found]), abs=0.1
    )
    assert chances[:, 1].mean() == pytest.approx(0.05, abs=0.015)
    by_rule, likeliest = (
        f1_score(labels, own, pos_label="c1")
        for own in (said, model.classes_[chances.argmax(axis=1)])
    )
    assert by_rule > likeliest


def test_a_report_shows_the_ten_worst_classes():
    texts, labels = topics([5] * 14)
    texts[-10:] = sentences(10, 7)
    lines = TextClassifier("ridge_ngrams").fit(texts, labels).report().splitlines()
    shown = [line.split()[0] for line in lines if line[:1] == "c" and line[1].isdigit()]
    assert "The 10 worst of the 14 classes" in lines
    assert len(shown) == 10 and {*shown[:2]} == {"c12", "c13"}


def test_two_classes_of_relations_have_an_f1():
    texts = [
        f"<e1>{a}</e1> {verb} <e2>{b}</e2>"
        for (a, b), verb in zip(np.reshape(words(24), (12, 2)), ["causes", "near"] * 6, strict=True)
    ]
    model = RelationClassifier("ridge_ptk_spans").fit(texts, labels := ["cause", "Other"] * 6)
    assert model.report().startswith("Cross-validated F1 in %")
    assert next(iter(evaluate(model, texts, labels).metrics)) == "f1"


def test_f1_needs_to_know_the_positive_class():
    texts, labels = topics([8, 8])
    model = TextClassifier("ridge_ngrams", metric="f1")
    assert model.fit(texts, np.equal(labels, "c1")).report().startswith("Cross-validated F1")
    with pytest.raises(InputError, match="needs a negative class"):
        model.fit(texts, labels)


def test_a_stored_model_knows_copies_and_groups_of_its_rows(tmp_path):
    (texts, labels), (new, _) = topics([10, 10]), topics([10, 10], 1)
    TextClassifier("tfidf").fit(texts, labels, groups=np.arange(20) // 2).save(tmp_path / "m")
    new[3], new[15] = f"{texts[3]} thanks", texts[15][2:]
    result = evaluate(load_model(tmp_path / "m"), new, labels, groups=["9", *range(20, 39)])
    assert result.in_training.rows == [3, 15]
    assert "the group of 1 of these 20 rows (the first is row 0)" in result.notices[1]
    assert "trained with groups" in evaluate(load_model(tmp_path / "m"), new, labels).notices[-1]
