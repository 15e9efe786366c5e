"""The default model, and what every classifier offers: probabilities, weights and metrics."""

import io
import logging
import os
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from explanations import assert_explains
from samples import FOLDER, LABELS, NEW_LABELS, NEW_PAIRS, NEW_TEXTS, PAIRS, SCORES, TEXTS
from sklearn.base import clone

from treekernels import PTK, InputError, PairClassifier, Parser, TextClassifier, cli, load_model
from treekernels.data.datasets import label_texts
from treekernels.encoders.onnx_bert import ENGLISH, MULTILINGUAL
from treekernels.learning.calibration import Softmax
from treekernels.models.config import default_config
from treekernels.models.resolve import resolve
from treekernels.models.tasks import TEXT_CLASSES
from treekernels.models.values import encoders_of

QUESTIONS, NEW = FOLDER / "questions_train.label", FOLDER / "questions_test.label"
NO_TREES = {"candidates": {"trees": 0}}


@pytest.fixture
def tiny(tiny_encoder, small_parser):
    """`auto` on the tiny encoder, with changes to its section of the config."""

    def model(changes=NO_TREES, rows=2000, **parameters):
        config = {"auto": changes, "encoder": {"model": str(tiny_encoder)}, "ridge": {"rows": rows}}
        return TextClassifier("auto", config=config, parser=small_parser, **parameters)

    return model


@pytest.fixture
def reopen(tiny_encoder):
    return lambda: load_model("model", encoder_folder=tiny_encoder)


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", keep_default_na=False)


def in_a_new_process(*arguments, without=(), status=0, **variables):
    """Run a command where importing any of the packages `without` fails."""
    code = f"import sys; sys.modules.update(dict.fromkeys({without!r}))"
    code += "; from treekernels.cli import main; main()"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == status, result.stderr
    return result


def test_train_learns_it_and_predict_needs_neither_pytorch_nor_a_parser(small_parser):
    printed = run("train", QUESTIONS, "--out", "model", "--parser-folder", small_parser.folder)
    score, shares, classes, _ = (part.splitlines() for part in printed.split("\n\n"))
    model = load_model("model")
    assert score[1].split()[:2] == ["auto", f"{100 * model.cv_score_:.1f}"]
    assert score[1].endswith("{:.1f} to {:.1f})".format(*np.multiply(100, model.cv_interval_)))
    settings = "alpha", "label_names", "word_weights"
    assert {line.split()[0]: float(line.split()[1]) for line in shares[1:]} == pytest.approx(
        {k: v for k, v in model.best_params_.items() if k not in settings}, abs=0.01
    )
    assert [line.split()[0] for line in classes] == ["class", *model.classes_]
    assert model.best_params_["trees"] == 0
    without = "torch", "transformers", "spacy", "stanza"
    found = table(in_a_new_process("predict", "model", NEW, without=without).stdout)
    assert list(found.predicted) == list(model.predict(NEW_TEXTS)) == NEW_LABELS


def test_without_its_encoder_it_is_an_error_that_names_a_model_which_needs_none(server, tmp_path):
    variables = {"HF_ENDPOINT": server.url, "HF_HUB_CACHE": str(tmp_path / "hub")}
    variables |= {"TREEKERNELS_OFFLINE": "0", "HF_HUB_OFFLINE": "0"}
    error = in_a_new_process("train", QUESTIONS, "--out", "model", status=1, **variables).stderr
    assert ENGLISH in error and server.asked and not (tmp_path / "model").exists()
    name = re.search(r"The model (\S+) needs no encoder", error)[1]
    run("train", QUESTIONS, "--out", "model", "--model", name)
    assert not any(map(encoders_of, load_model("model")._model.parts))


def test_another_language_gets_the_multilingual_encoder():
    spec = resolve(None, TEXT_CLASSES, default_config(), parser=Parser(language="de"))
    assert spec.inputs.encoder == MULTILINGUAL


def test_in_another_language_it_has_no_tree_kernel_unless_a_parser_is_named():
    printed = run("train", QUESTIONS, "--out", "model", "--language", "de", "--encoder", ENGLISH)
    config = {"language": "de", "encoder": {"model": ENGLISH}}
    model = TextClassifier(config=config).fit(TEXTS, LABELS)
    assert "trees" not in printed and model.report() + "\n" == printed
    named = resolve(None, TEXT_CLASSES, default_config(), parser=Parser("stanza", language="de"))
    assert "trees" in [kernel.name for kernel in named.kernels]


def test_a_named_parser_that_lacks_the_language_is_an_error(small_parser):
    options = "--language", "de", "--encoder", ENGLISH, "--parser-folder", small_parser.folder
    cause = "is not for the language 'de'"
    assert cause in run("train", QUESTIONS, "--out", "model", *options, status=1)
    config = {"language": "de", "encoder": {"model": ENGLISH}}
    with pytest.raises(InputError, match=cause):
        TextClassifier(parser=small_parser, config=config).fit(TEXTS, LABELS)


@pytest.mark.parametrize("how", [{}, {"rows": 12}, {"landmarks": 15}], ids=str)
def test_the_explanation_adds_up_also_with_trees_and_after_saving(tiny, reopen, how):
    model = tiny({"shares": {"trees": 1}, **NO_TREES}, **how).fit(TEXTS, LABELS)
    assert model.best_params_["trees"] > 0
    model.save("model")
    decisions = model.decision_function(NEW_TEXTS)
    for same in (reopen(), clone(reopen()).fit(TEXTS, LABELS)):
        np.testing.assert_allclose(same.decision_function(NEW_TEXTS), decisions, atol=1e-4)
    assert_explains(reopen(), NEW_TEXTS[0])


def test_landmarks_on_every_row_give_the_exact_model_of_kernels_without_vectors(tiny):
    none = dict.fromkeys(["words_low", "words_middle", "words_top", "sentence", "ngrams"], 0)
    changes = {"label_names": False, "shares": none | {"trees": 1}, **NO_TREES}
    exact, mapped = (
        tiny(changes, landmarks=count).fit(TEXTS, LABELS).decision_function(NEW_TEXTS)
        for count in (None, len(TEXTS))
    )
    np.testing.assert_allclose(mapped, exact, atol=2e-3)


def test_the_classes_names_count_where_they_are_words():
    texts = ["I lost my card", "My card was stolen", "Where is my parcel?", "It has not come yet"]
    texts += ["Send the money back", "I want to be repaid"]
    names = np.repeat(["lost_card", "lateDelivery", "refund"], 2)
    named, numbered = (
        TextClassifier("auto", config={"auto": NO_TREES}).fit(texts, labels)
        for labels in (names, np.repeat([0, 1, 2], 2))
    )
    assert named.best_params_["label_names"] > 0 and "label_names" not in numbered.best_params_
    assert named.explain("A refund, please").contrast.examples[0].text == "refund"
    assert label_texts(names)["lateDelivery"] == "late delivery"
    for labels in (["0", "1"], ["LABEL_0", "LABEL_1"], ["yes", "1"], [True, False]):
        assert label_texts(labels) == {}


def test_emoticons_are_told_apart(tiny):
    texts = [f"{text} {face}" for text in ("well", "it came", "look") for face in (":)", ":(")]
    model = tiny().fit(texts, [1, 0] * 3)
    assert list(model.predict(["so there :(", "so there :)"])) == [0, 1]


@pytest.mark.parametrize("options", [(), ("--model", "csptk_sum_clct")], ids=["auto", "SVM"])
def test_a_class_with_one_example(options, tiny_encoder, small_parser, reopen, caplog):
    rows = pd.DataFrame({"text": [*TEXTS, "Thanks a lot"], "label": [*LABELS, "thanks"]})
    rows.to_csv("train.csv", index=False)
    options += "--encoder", tiny_encoder, "--parser-folder", small_parser.folder
    with caplog.at_level(logging.WARNING):
        printed = run("train", "train.csv", "--out", "model", *options)
    assert "'thanks' has 1 distinct example" in caplog.text
    assert "Never predicted for a held-out row: 'thanks'" in caplog.text
    assert ["thanks", "1", "-", "0.0"] in [line.split()[:4] for line in printed.splitlines()]
    assert reopen().predict_proba(["Thanks a lot"]).argmax() == 3


def test_one_example_neither_takes_over_nor_makes_the_model_sure():
    model = TextClassifier("tfidf", metric="mcc").fit([*TEXTS, "Thanks a lot"], [*LABELS, "thanks"])
    assert "thanks" not in model.predict([*NEW_TEXTS, "unknown words"])
    lopsided = TextClassifier("ridge_tfidf").fit(TEXTS, ["odd", *["usual"] * (len(TEXTS) - 1)])
    assert lopsided._trained.record.calibration == Softmax()


def test_one_example_of_each_class(tiny):
    model = tiny().fit(texts := ["a dog barks", "the rain falls", "who won"], [0, 1, 2])
    assert list(model.predict(texts)) == [0, 1, 2] and np.isfinite(model.predict_proba(texts)).all()


@pytest.fixture(params=["auto", "svm", "pairs"])
def classifier(request, tiny, small_parser):
    """With its rows, their classes, and new rows."""
    if request.param == "pairs":
        model = PairClassifier([PTK()], parser=small_parser)
        return model, PAIRS, np.array(SCORES) > 2.5, NEW_PAIRS
    model = tiny() if request.param == "auto" else TextClassifier(PTK(), parser=small_parser)
    return model, TEXTS, np.array(LABELS), NEW_TEXTS


def test_probabilities(classifier, reopen):
    model, X, y, new = classifier
    model.set_params(metric="mcc", class_weight={y[0].item(): 2}).fit(X, y).save("model")
    chances = model.predict_proba(new)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    said, likeliest = model.predict(new), model.classes_[chances.argmax(axis=1)]
    assert set(said[said != likeliest]) <= {y[0]}  # only the weighted class may beat the likeliest
    assert np.mean(said == likeliest) > 0.5
    np.testing.assert_allclose(reopen().predict_proba(new), chances, atol=1e-5)
    assert reopen().class_weight == model.class_weight


def test_two_classes_are_told_apart_by_the_sign(tiny):
    model = tiny().fit(TEXTS, np.array(LABELS) == "HUM")
    predicted = model.predict(NEW_TEXTS)
    assert 0 < predicted.mean() < 1
    assert list(model.decision_function(NEW_TEXTS) > 0) == list(predicted)


def test_more_weight_never_makes_a_rare_class_less_likely():
    labels = ["1" if label == "HUM" else "0" for label in LABELS]
    models = (TextClassifier("ridge_ngrams", class_weight={"1": w}) for w in (0.2, 1, 1.5, 2, 9))
    values = [model.fit(TEXTS, labels).decision_function(NEW_TEXTS).mean() for model in models]
    assert (np.diff(values) > -1e-9).all() and values[0] < values[1] < values[-1]


def test_weights(classifier):
    model, X, y, new = classifier

    def fitted(*rows, **parameters):
        return clone(model).set_params(**parameters).fit(*rows)

    def chances(*rows, **parameters):
        return fitted(*rows, **parameters).predict_proba(new)

    first = np.unique(y)[0].item()
    plain, light = fitted(X, y), fitted(X, y, class_weight={first: 0.02})
    before, after = (each._decisions(new)[:, 0].mean() for each in (plain, light))
    assert after < before - 0.05
    # A weight moves the decision, and leaves a probability what it is.
    shifts = (light.predict_proba(new) - plain.predict_proba(new)).mean(axis=0)
    assert abs(shifts).max() < 0.05
    np.testing.assert_allclose(
        chances(X, y, np.where(y == first, 0.02, 1)), light.predict_proba(new)
    )
    np.testing.assert_allclose(chances(X, y, np.arange(len(y)) > 3), chances(X[4:], y[4:]))


@pytest.mark.parametrize(
    ("parameters", "weights", "message"),
    [
        ({"metric": "f2"}, None, "metric is one of accuracy, f1, macro_f1, mcc"),
        ({"class_weight": "even"}, None, "class_weight is 'balanced' or a dict"),
        ({"class_weight": {"HUM": -1}}, None, "each class_weight must be"),
        ({"class_weight": {"hum": 2}}, None, "class_weight has 'hum', which is no class"),
        ({}, np.zeros(len(TEXTS)), "zero for every row"),
        ({"C": 5}, None, "auto has no setting C"),
        ({}, [1, 2], "sample_weight must be"),
        ({}, np.array(LABELS) == "HUM", "only one class"),
    ],
)
def test_what_is_refused(tiny, parameters, weights, message):
    with pytest.raises(InputError, match=message):
        tiny(**parameters).fit(TEXTS, LABELS, weights)


def test_predict_with_confidence(tiny, tiny_encoder):
    (model := tiny().fit(TEXTS, LABELS)).save("model")
    chances = np.sort(model.predict_proba(NEW_TEXTS))[:, ::-1]
    pd.DataFrame({"text": NEW_TEXTS, "confidence": "mine"}).to_csv("new.csv", index=False)
    predict = "predict", "model", "new.csv", "--encoder-folder", tiny_encoder
    found = table(run(*predict, "--confidence", "--top", 2))
    added = ["predicted", "confidence", "predicted_2", "confidence_2"]
    assert list(found) == ["text", "earlier_confidence", *added]
    np.testing.assert_allclose(found[added[1::2]], chances[:, :2], atol=1e-4)
    assert (found.predicted != found.predicted_2).all()
    least = np.sort(chances[:, 0])[1:3].mean()
    doubtful = table(run(*predict, "--min-confidence", least, "--top", 9))
    assert list(doubtful.predicted) == list(found.predicted.where(chances[:, 0] > least, ""))
    assert list(doubtful)[2:] == ["predicted", "predicted_2", "predicted_3"]


@pytest.mark.parametrize("marks", [(":)", ":("), ("👍", "👎")])
def test_emoticons_and_emoji_are_told_apart(marks, small_parser, caplog):
    texts = [f"{text} {mark}" for text in TEXTS[:8] for mark in marks]
    model = TextClassifier("auto", parser=small_parser).fit(texts, [1, 0] * 8)
    assert model.cv_score_ == 1 and "cannot tell apart" not in caplog.text
    assert list(model.predict([f"It is here {mark}" for mark in marks])) == [1, 0]


@pytest.mark.parametrize("name", ["tfidf", "ridge_ngrams"])
def test_rows_that_look_the_same_and_differ_in_their_labels_get_a_warning(name, caplog):
    TextClassifier(name).fit(["a b", "US", "a c", "d c", "d c", "us"], [0, 0, 0, 1, 1, 1])
    assert "cannot tell apart 2 rows whose labels differ, such as 'US' and 'us'" in caplog.text


def test_a_repeated_key_in_a_config_is_refused(tmp_path):
    (config := tmp_path / "a.yaml").write_text("svm:\n  C: [1]\n  folds: 3\n  'C': [2]\n")
    with pytest.raises(InputError, match="a.yaml, lines 2 and 4: the key 'C' occurs twice"):
        TextClassifier("tfidf", config=config).fit(TEXTS, LABELS)


def test_the_english_space_for_another_language_gets_a_warning(small_space, monkeypatch, caplog):
    monkeypatch.setenv("TREEKERNELS_SPACE", str(small_space))
    TextClassifier("sptk_tokens", config={"language": "de"}).fit(TEXTS, LABELS)
    assert "stands for the English space, but the language is 'de'" in caplog.text
