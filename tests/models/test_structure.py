"""Relations, ordered pairs, ranking, numbers and sets of labels, from Python and the commands."""

import io
import pickle
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from explanations import assert_explains
from made_up import sentences, words
from samples import NEW_PAIRS, PAIRS, SCORES
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.preprocessing import MultiLabelBinarizer
from structured_rows import (
    NEW,
    TRAINING,
    both,
    candidates,
    entailments,
    label_sets,
    prices,
    relations,
    write,
)

from treekernels import (
    PTK,
    InputError,
    PairClassifier,
    PairRanker,
    PairRegressor,
    RelationClassifier,
    TextClassifier,
    TextRegressor,
    cli,
    load_model,
)
from treekernels.parsing import parsers

ESTIMATORS = {
    relations: RelationClassifier(),
    entailments: PairClassifier(),
    candidates: PairRanker(),
    prices: TextRegressor(),
    label_sets: TextClassifier(),
}


@pytest.fixture
def run(small_parser):
    def output(*arguments, status=0):
        arguments = [*map(str, arguments), f"--parser-folder={small_parser.folder}"]
        result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return output


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", keep_default_na=False)


@pytest.mark.parametrize("landmarks", ["auto", 20])
@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_default_learns_is_saved_and_explains_exactly(kind, landmarks, small_parser):
    model = clone(ESTIMATORS[kind]).set_params(parser=small_parser, landmarks=landmarks)
    X, y = both(kind, NEW)
    assert model.fit(*both(kind)).score(X, y) > (0.8 if landmarks == "auto" else 0.6)
    model.save("model")
    loaded = load_model("model")
    assert type(loaded) is type(model)
    decide = "decision_function" if hasattr(model, "decision_function") else "predict"
    decisions = getattr(model, decide)(X)
    np.testing.assert_allclose(getattr(loaded, decide)(X), decisions, rtol=1e-3, atol=1e-3)
    assert clone(loaded).fit(*both(kind)).best_params_ == pytest.approx(model.best_params_, 1e-2)

    np.testing.assert_allclose(getattr(pickle.loads(pickle.dumps(model)), decide)(X), decisions)

    assert "<e1>" not in assert_explains(loaded, X[1]).to_html()


def test_a_sentence_is_parsed_once_and_its_rows_leave_together(small_parser, monkeypatch):
    parsed, parse = [], parsers.parse_texts
    monkeypatch.setattr(parsers, "parse_texts", lambda *a: parsed.extend(a[1]) or parse(*a))
    X, y = both(relations, [("elk", "yak"), ("yak", "ant"), ("ant", "elk")])
    model = RelationClassifier(parser=small_parser).fit(X, y)
    assert len(parsed) == len(X) / 2 == model._model.record.folds
    assert parsed[0] == "The elk chases the yak."
    spans = [("The elk chases the yak.", (4, 7), (19, 22))]
    for given in spans, pd.DataFrame(spans), pd.DataFrame([(spans[0][0], 4, 7, 19, 22)]):
        np.testing.assert_array_equal(model.predict_proba(given), model.predict_proba(X[:1]))
    with pytest.raises(InputError, match="text 2: the tag <e1> is missing"):
        model.predict([X[0], "no tags"])
    with pytest.raises(InputError, match=r"X\[0\]: the entity from 2 to 9"):
        model.predict([("a b", (0, 1), (2, 9))])


def test_other_models_leave_the_tags_out(caplog):
    model = TextClassifier("tfidf").fit(["a b", "a c", "d b", "d c"], [0, 0, 1, 1])
    tagged, plain = model.decision_function(["<e1>a</e1> <e2>b</e2>", "a b"])
    assert tagged == plain and "are left out" in caplog.text


def test_groups_take_away_what_a_document_gives_away(run):
    documents = np.repeat(np.arange(20), 4)
    texts = [
        f"{words(20)[at]} {own}" for at, own in zip(documents, sentences(80, 1, 2), strict=True)
    ]
    for name in "ridge_ngrams", "tfidf":
        assert TextClassifier(name).fit(texts, documents % 2).cv_score_ > 0.9
        assert TextClassifier(name).fit(texts, documents % 2, groups=documents).cv_score_ < 0.7
    pd.DataFrame({"text": texts, "label": documents % 2, "doc": documents}).to_csv("rows.csv")
    run("train", "rows.csv", "--out", "model", "--model", "ridge_ngrams", "--group", "doc")
    assert load_model("model").cv_score_ < 0.7


def test_relations_from_the_shell(run):
    assert "Cross-validated F1" in run("train", write("a.csv", relations), "--out", "model")
    Path("new.csv").write_text("text,a,b,c,d\nThe  owl chases the pig.,20,23,5,8\n")
    offsets = "--e1-start", "a", "--e1-end", "b", "--e2-start", "c", "--e2-end", "d"
    found = table(run("predict", "model", "new.csv", *offsets, "--confidence"))
    assert found.text.item()[20:23] == "pig"
    assert found.predicted.item() == "Chase(e2,e1)" and found.confidence.item() > 0.5
    assert "new.csv, line 2: the tag <e1> is missing" in run(
        "predict", "model", "new.csv", status=1
    )

    text = "The <e1>owl</e1> chases the <e2>pig</e2>."
    printed = run("explain", "model", text, "--html", "why.html")
    path = printed.split("\n\n")[2].splitlines()[1:]
    steps = [line.split() for line in path]
    assert [step[1:] for step in steps] == [["owl", "<-nsubj-"], ["chases", "-dobj->"], ["pig"]]
    drawn = re.search("<svg.*</svg>", Path("why.html").read_text())[0]
    assert {"e1", "e2", *(step[0] for step in steps)} <= {*ElementTree.fromstring(drawn).itertext()}


def test_pairs_from_the_shell(run):
    run("train", write("a.csv", entailments), "--out", "model")
    found = table(run("predict", "model", write("b.csv", entailments, NEW)))
    assert list(found.predicted) == list(found.label)
    printed = run("explain", "model", "A small owl chases a pig", "An owl chases a pig")
    assert re.search(r"(?m)^ +[01]\.\d\d  owl +owl$", printed) and "cover" in printed
    assert "give 2 text(s)" in run("explain", "model", "An owl", status=1)


def test_the_released_pair_classifier_still_ignores_order(small_parser):
    model = PairClassifier([PTK()], parser=small_parser).fit(*both(entailments))
    forwards, backwards = model.decision_function(both(entailments, NEW)[0][:2])
    np.testing.assert_allclose(forwards, backwards, atol=1e-6)
    with pytest.raises(InputError, match="cannot be explained; auto can"):
        model.explain(("a dog", "a cat"))


def test_ranking_from_the_shell(run):
    printed = run("train", write("a.csv", candidates), "--rank", "--out", "model")
    assert f"to 1.000), on the {len(TRAINING)} queries" in printed
    pd.read_csv(write("b.csv", candidates, NEW)).sample(frac=1, random_state=0).to_csv("b.csv")
    found = table(run("predict", "model", "b.csv", "--confidence"))
    assert list(found["rank"]) == list(found.groupby("text_a").predicted.rank(ascending=False))
    assert list(found["rank"] == 1) == list(found.label == 1) == list(found.confidence > 0.5)
    assert list(load_model("model").rank(found[["text_a", "text_b"]])) == list(found["rank"])
    assert "not for" in run("train", "a.csv", "--rank", "--metric", "mcc", "--out", "m", status=1)


def test_numbers_from_the_shell(run):
    assert "Pearson's r" in run("train", write("a.csv", prices), "--out", "model")
    found = table(run("predict", "model", write("b.csv", prices, NEW), "--confidence"))
    np.testing.assert_allclose(found.predicted, found.score, atol=2000)
    assert (found.low < found.predicted).all() and (found.predicted < found.high).all()
    assert "--top is not for" in run("predict", "model", "b.csv", "--top", 2, status=1)


def test_sets_of_labels_from_the_shell(run):
    printed = run("train", write("a.csv", label_sets), "--label-separator", ";", "--out", "model")
    assert "micro-F1" in printed
    found = table(run("predict", "model", write("b.csv", label_sets, NEW), "--confidence"))
    assert list(found.predicted) == list(found.label)
    assert all(float(p) > 0.5 for p in found.confidence[2].split(";"))
    assert table(run("predict", "model", "b.csv", "--label-separator", "+")).predicted[2] == (
        "money+post"
    )
    assert "holds 'o'" in run("predict", "model", "b.csv", "--label-separator", "o", status=1)


def test_sets_of_labels_as_scikit_learn_has_them():
    X, y = both(label_sets)
    matrix = MultiLabelBinarizer(classes=["money", "unseen", "post"]).fit_transform(y)
    model = TextClassifier("ridge_ngrams")
    assert cross_val_score(model, X, matrix, cv=2, scoring="f1_micro").min() > 0.9
    assert model.fit(X, matrix.tolist()).score(X, matrix) == 1
    with pytest.raises(InputError, match="y must have a column for each label"):
        model.score(X, y)
    model.save("model")
    np.testing.assert_array_equal(load_model("model").predict(X), matrix)
    np.testing.assert_array_equal(model.predict_proba(X) > 0.5, matrix)


def test_pair_regressors_defaults_adapt_to_the_unit_also_after_loading(small_parser):
    model = PairRegressor([PTK()], parser=small_parser)
    expected, small = model.fit(PAIRS, SCORES).predict(NEW_PAIRS), np.divide(SCORES, 500)
    model.save("model")
    for each in model, load_model("model"):
        found = clone(each).fit(PAIRS, small).predict(NEW_PAIRS)
        np.testing.assert_allclose(500 * found, expected, atol=0.02)
    given = model.set_params(epsilon=(0.1, 0.3, 0.6)).fit(PAIRS, small)
    assert given.best_params_["epsilon"] in (0.1, 0.3, 0.6) and not np.ptp(given.predict(NEW_PAIRS))


def test_candidates_may_be_queries_too():
    texts = [f"{a} {b}" for a, b in TRAINING]
    pairs = [(a, b) for a in texts for b in texts if a != b]
    share_a_word = [a[:3] in b or a[4:] in b for a, b in pairs]
    model = PairRanker("ridge_word_edits").fit(pairs, share_a_word)
    assert model.cv_score_ > 0.9 and model._model.record.folds == len(texts)


@pytest.mark.parametrize(("name", "blind"), [("ptk_lct", True), ("ptk_path", False)])
def test_a_kernel_that_does_not_see_the_entities_gets_a_warning(run, caplog, name, blind):
    options = "--out", "model", "--model", name, "--folds", 3
    assert "F1 in %, 3 folds" in run("train", write("a.csv", relations), *options)
    assert type(load_model("model")) is RelationClassifier
    assert ("does not see the entities" in caplog.text) == blind
