"""Python and the shell give the same model, and an option changes only what it names."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from samples import FOLDER, LABELS, NEW_PAIRS, NEW_TEXTS, PAIRS, SCORES, TEXTS
from sklearn.base import clone
from structured_rows import NEW, both, entailments

from treekernels import (
    PTK,
    SSTK,
    InputError,
    PairClassifier,
    PairKernel,
    PairRanker,
    PairRegressor,
    Parser,
    RelationClassifier,
    TextClassifier,
    TextRegressor,
    Tree,
    TreeMaker,
    cli,
    load_model,
)
from treekernels.encoders.onnx_bert import ENGLISH
from treekernels.kernels.pairs.edits import WordEdits
from treekernels.kernels.pairs.symmetric import MarkedPairs

QUESTIONS = FOLDER / "questions_train.label"
SUM, KERNEL = "ptk_lct+sstk_lct", PTK() + SSTK()


@pytest.fixture
def run(small_parser):
    def output(*arguments):
        arguments = [*map(str, arguments), f"--parser-folder={small_parser.folder}"]
        result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return output


@pytest.fixture
def train(run):
    def trained(*options, data=QUESTIONS):
        run("train", data, "--out", "model", *options)
        return load_model("model")

    return trained


@pytest.fixture(scope="module")
def auto(small_parser):
    return TextClassifier(parser=small_parser).fit(TEXTS, LABELS)


@pytest.fixture(scope="module")
def trees(small_parser):
    return TreeMaker("lct", parser=small_parser).transform


def kernels_of(model):
    return {part.name: part.kernel for part in model._model.spec.parts}


@pytest.mark.parametrize(
    ("estimator", "X"),
    [
        *((each, ["a b", "a c", "d b", "d c"]) for each in (TextClassifier, TextRegressor)),
        (RelationClassifier, [f"<e1>{word}</e1> <e2>it</e2>" for word in "abcd"]),
        *((each, PAIRS[:4]) for each in (PairClassifier, PairRegressor, PairRanker)),
    ],
)
def test_a_bare_estimator_asks_for_auto(estimator, X):
    spec, *_ = estimator()._request(X, [0, 0, 1, 1], None, None)
    assert spec.name == "auto"


@pytest.mark.parametrize("options", [(), ("--encoder", ENGLISH), ("--lam", 0.4)], ids=str)
def test_train_gives_the_bare_estimators_model_even_if_its_defaults_are_named(train, auto, options):
    model = train(*options)
    assert model.best_params_ == auto.best_params_
    np.testing.assert_allclose(
        model.decision_function(NEW_TEXTS), auto.decision_function(NEW_TEXTS), atol=1e-6
    )


def test_lam_changes_the_kernels_of_auto_and_does_not_switch_models(train, auto):
    model = train("--lam", 0.9)
    assert model.report().splitlines()[1].startswith("auto")
    assert kernels_of(model).keys() == kernels_of(auto).keys()
    assert (kernels_of(model)["trees"].lam, kernels_of(auto)["trees"].lam) == (0.9, 0.4)


@pytest.mark.parametrize(
    ("name", "usual", "configured"),
    [("folds", 5, 2), ("random_state", 0, 7), ("collapsed", True, False), ("C", (1, 3), (9,))],
)
def test_a_parameter_beats_the_config_even_at_its_usual_value(name, usual, configured):
    config = {"svm": {"folds": 2, "C": [9]}, "seed": 7, "trees": {"collapsed": False}}
    for given, expected in ({name: usual}, usual), ({}, configured):
        TextClassifier("tfidf", config=config, **given).fit(TEXTS, LABELS).save("model")
        assert load_model("model").get_params()[name] == expected


def test_an_option_beats_the_config_even_at_its_usual_value(train, tmp_path):
    (tmp_path / "mine.yaml").write_text("{svm: {folds: 2}, seed: 7, kernel: {lam: 0.9, mu: 0.9}}")
    options = "--folds", 5, "--seed", 0, "--lam", 0.4
    model = train("--model", "ptk_lct", "--configfile", "mine.yaml", *options)
    [kernel] = kernels_of(model).values()
    assert (model.folds, model.random_state, kernel.lam, kernel.mu) == (5, 0, 0.4, 0.9)


def test_a_given_option_is_not_tuned_away(train, tmp_path):
    (tmp_path / "mine.yaml").write_text("tuning: {kernel: {lam: [0.1, 1], terminal_factor: []}}")
    model = train("--model", "tuned_ptk_lct", "--configfile", "mine.yaml", "--lam", 0.01)
    [part] = model._model.parts
    assert part.kernel.lam == 0.01 and part.tuned.keys() == {"mu"}


@pytest.mark.parametrize("name", ["ptk_lct", SUM])
def test_kernel_is_another_spelling_of_model(run, tmp_path, name):
    for flag in "kernel", "model":
        run("train", QUESTIONS, "--out", flag, f"--{flag}", name)
    headers = [(tmp_path / flag / "header.json").read_text() for flag in ("kernel", "model")]
    assert headers[0] == headers[1]


def test_a_sum_on_texts_with_classes_is_the_plain_sum(train, small_parser):
    expected = TextClassifier(KERNEL, form="lct", parser=small_parser).fit(TEXTS, LABELS)
    named = TextClassifier(SUM, parser=small_parser).fit(TEXTS, LABELS)
    for model in named, train("--model", SUM):
        np.testing.assert_allclose(
            model.decision_function(NEW_TEXTS), expected.decision_function(NEW_TEXTS), atol=1e-3
        )


def test_a_sum_on_texts_with_scores_is_the_plain_sum(train, small_parser):
    lengths = [len(text) + 0.5 for text in TEXTS]
    pd.DataFrame({"text": TEXTS, "score": lengths}).to_csv("rows.csv", index=False)
    given = TextRegressor(KERNEL, form="lct", parser=small_parser).fit(TEXTS, lengths)
    named = TextRegressor(SUM, parser=small_parser).fit(TEXTS, lengths)
    for model in named, train("--model", SUM, data="rows.csv"):
        np.testing.assert_allclose(model.predict(NEW_TEXTS), given.predict(NEW_TEXTS), atol=1e-3)


def test_a_sum_on_pairs_is_the_plain_sum(train, trees, small_parser):
    expected = KERNEL.paired(*map(trees, zip(*NEW_PAIRS, strict=True)))
    named = PairRegressor(SUM, parser=small_parser).fit(PAIRS, SCORES)
    for model in named, train("--model", SUM, data=FOLDER / "captions_train.tsv"):
        np.testing.assert_allclose(model.predict(NEW_PAIRS), expected, atol=1e-6)


def test_a_sum_in_similarity_and_gram_is_the_plain_sum(run, trees):
    expected = KERNEL(trees(TEXTS))
    found = float(run("similarity", *TEXTS[:2], "--kernel", SUM))
    assert found == pytest.approx(expected[0, 1], abs=1e-5)
    run("gram", QUESTIONS, "--kernel", SUM, "--out", "gram.npy")
    np.testing.assert_allclose(np.load("gram.npy"), expected, atol=1e-5)


@pytest.mark.parametrize("name", ["auto", "ptk_lct"])
def test_the_report_is_what_train_prints(run, small_parser, name):
    model = TextClassifier(name, parser=small_parser, baseline=True).fit(TEXTS, LABELS)
    assert run("train", QUESTIONS, "--out", "model", "--model", name) == model.report() + "\n"
    assert ("bag of words" in model.report()) == (name != "auto")


@pytest.mark.parametrize("name", ["ridge_ngrams", "tfidf"])
def test_python_gives_the_warnings_of_train_and_each_comes_once(train, small_parser, caplog, name):
    X, y = [*TEXTS, TEXTS[0].upper(), "Thanks a lot"], [*LABELS, LABELS[-1], "thanks"]
    pd.DataFrame({"text": X, "label": y}).to_csv("rows.csv", index=False)
    said = []
    for fit in (
        lambda: train("--model", name, data="rows.csv"),
        lambda: TextClassifier(name, parser=small_parser, baseline=True).fit(X, y),
    ):
        caplog.clear()
        fit()
        said.append([each.message for each in caplog.records if each.levelname == "WARNING"])
    assert said[0] == said[1]
    for warning in "has 1 distinct example", "model cannot tell apart", "Never predicted":
        assert sum(warning in message for message in said[1]) == 1


class SameGrowth(PairKernel):
    def __call__(self, X, Y=None):
        x = [second.size - first.size for first, second in X]
        y = x if Y is None else [second.size - first.size for first, second in Y]
        return np.equal.outer(x, y).astype(float)


def test_the_pair_estimators_take_a_pair_kernel(small_parser):
    (X, y), (new, expected) = both(entailments), both(entailments, NEW)
    classifier = PairClassifier(SameGrowth(), parser=small_parser).fit(X, y)
    assert classifier.predict(new[:1]).tolist() == expected[:1]
    [values] = classifier.decision_function(new[1:2])  # two classes grow alike, and so tie
    assert values[classifier.classes_ == expected[1]] == pytest.approx([values.max()], abs=1e-9)
    regressor = PairRegressor(SameGrowth(), parser=small_parser)
    follows, opens = regressor.fit(X, np.equal(y, "follows") * 5.0).predict(new[:2])
    assert follows > 4 and opens < 1


def test_a_pair_kernel_must_be_the_only_kernel():
    with pytest.raises(InputError, match="must be the only kernel"):
        PairRegressor([SameGrowth(), PTK()]).fit(PAIRS, SCORES)


@pytest.mark.parametrize("kernels", [MarkedPairs(PTK()), [(WordEdits(), "tokens")]], ids=repr)
def test_a_model_with_one_of_our_pair_kernels_is_stored_and_trains_again(small_parser, kernels):
    model = PairRegressor(kernels, parser=small_parser).fit(PAIRS, SCORES)
    model.save("model")
    loaded = load_model("model")
    for each in loaded, clone(loaded).fit(PAIRS, SCORES):
        np.testing.assert_allclose(each.predict(NEW_PAIRS), model.predict(NEW_PAIRS), atol=1e-5)


def reloaded(model, X, y, folder):
    model.fit(X, y).save(folder / "model")
    return load_model(folder / "model")


def test_a_loaded_model_leaves_to_the_config_what_is_set_to_none(tmp_path):
    own = {"class_weight": {"HUM": 0.01}, "metric": "mcc", "C": 2}
    model = reloaded(TextClassifier("tfidf", **own), TEXTS, LABELS, tmp_path)
    config = {"svm": {"C": [7]}}
    model.set_params(**dict.fromkeys(own), config=config).fit(TEXTS, LABELS)
    fresh = TextClassifier("tfidf", config=config).fit(TEXTS, LABELS)
    assert model.report() == fresh.report()
    np.testing.assert_allclose(*(m.decision_function(NEW_TEXTS) for m in (model, fresh)))


def test_a_loaded_model_keeps_its_language_under_another_parser(tmp_path):
    model = reloaded(TextClassifier("tfidf", config={"language": "de"}), TEXTS, LABELS, tmp_path)
    model = reloaded(model.set_params(parser=Parser("stanza")), TEXTS, LABELS, tmp_path)
    assert model.parser == Parser("stanza", language="de", split_sentences=True)


def test_a_loaded_kernel_keeps_the_settings_of_its_ridge_regression(tmp_path):
    trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in "xy" for b in "uvw"]
    model = TextRegressor(PTK(), config={"ridge": {"alpha": 5, "spread": 0}})
    again = clone(reloaded(model, trees, range(6), tmp_path)).fit(trees, range(6))
    np.testing.assert_allclose(again.predict(trees), model.predict(trees))


def test_an_encoder_replaces_the_word_space_in_every_term_of_a_sum(run):
    def value(kernel):
        texts = "a dog runs", "a cat walks"
        return float(run("similarity", *texts, "--kernel", kernel, "--encoder", ENGLISH))

    terms = "sptk_lct", "ctx_csptk_sum_clct"
    assert value("+".join(terms)) == pytest.approx(sum(map(value, terms)), abs=1e-5)
