"""The commands on a user's data. test_installed.py runs them from a shell."""

import io
import re
import shutil
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from samples import FOLDER, LABELS, NEW_LABELS, NEW_SCORES, NEW_TEXTS, TEXTS
from sklearn.datasets import load_svmlight_file

from treekernels import CSPTK, PTK, Dilation, Tree, TreeMaker, WordSpace, cli, load_model
from treekernels.cli import gram

QUESTIONS, NEW = FOLDER / "questions_train.label", FOLDER / "questions_test.label"
SVM, PAIR_KERNELS = ("--model", "csptk_sum_clct"), "bow+ptk_grct+csptk_dilation_cgrct"


@pytest.fixture(autouse=True)
def surroundings(tmp_path, small_space, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TREEKERNELS_SPACE", str(small_space))
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.fixture
def run(small_parser):
    def output(command, *arguments, status=0):
        arguments = [command, *map(str, arguments), f"--parser-folder={small_parser.folder}"]
        result = CliRunner().invoke(cli.main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.stderr if status else result.stdout

    return output


@pytest.fixture
def model(run):
    pd.DataFrame({"Frage": TEXTS, "Class": LABELS}).to_csv("train.csv", sep=";", index=False)
    run("train", "train.csv", "--text", "frage", "--out", "model", *SVM)
    return Path("model")


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t", keep_default_na=False)


def test_train_and_predict(run):
    printed = run("train", QUESTIONS, "--out", "model", "--folds", 3, *SVM)
    title, tree, bag, *_ = printed.splitlines()
    assert title == "Cross-validated accuracy in %, 3 folds"
    assert float(tree.split()[1]) == round(100 * load_model("model").cv_score_, 1)
    assert bag.startswith("bag of words") and 50 < float(bag.split()[3]) < 100
    found = table(run("predict", "model", NEW))
    assert (list(found.text), list(found.label)) == (NEW_TEXTS, NEW_LABELS)
    assert (found.predicted == found.label).mean() > 0.8


def test_predict_keeps_each_row_and_column_as_text(run, model):
    rows = {"=id": ["007", "NA", "3"], "text": "-", "predicted": "old"}
    rows["Frage"] = ["=cmd|' /c x'!A0", 'Who "won"?\nWho\tleft?', NEW_TEXTS[1]]
    pd.DataFrame(rows).to_csv("new.csv", index=False)
    assert run("predict", model, "new.csv", "--out", "out.tsv") == ""
    found = table(Path("out.tsv").read_text())
    assert list(found) == ["'=id", "text", "earlier_predicted", "Frage", "predicted"]
    assert list(found["'=id"]) == rows["=id"]
    assert list(found.Frage[:2]) == ["'=cmd|' /c x'!A0", rows["Frage"][1]]
    assert list(found.predicted) == list(load_model(model).predict(rows["Frage"]))


def test_pairs(run):
    assert "Pearson's r" in run(
        "train", FOLDER / "captions_train.tsv", "--out", "scores", "--model", f"svr_{PAIR_KERNELS}"
    )
    found = table(run("predict", "scores", FOLDER / "captions_test.tsv"))
    assert np.corrcoef(found.predicted, NEW_SCORES)[0, 1] > 0.7
    found.assign(alike=np.where(found.score > 2.5, "yes", "no")).to_csv("pairs.csv")
    assert "accuracy" in run(
        "train",
        "pairs.csv",
        "--label",
        "alike",
        "--out",
        "classes",
        "--model",
        f"svm_{PAIR_KERNELS}",
    )
    assert set(table(run("predict", "classes", "pairs.csv")).predicted) == {"yes", "no"}
    assert "the model needs pairs" in run("predict", "scores", NEW, status=1)
    assert "give 2 text(s)" in run("explain", "scores", "a text", status=1)


def test_explain(run, model):
    assert run("explain", model, NEW_TEXTS[0], "--html", "why.html").startswith("HUM against")
    assert "nsubj&lt;write::v,who::w&gt;" in Path("why.html").read_text()
    assert run("explain", model, NEW_TEXTS[0], "--label", "NUM").startswith("NUM against HUM: -")


def test_similarity(run, small_parser, small_space):
    a, b = TreeMaker("cgrct", parser=small_parser).transform(TEXTS[:2])
    kernel = CSPTK(WordSpace.load(small_space), composition=Dilation(), smooth_leaves=False)
    assert float(run("similarity", *TEXTS[:2])) == pytest.approx(kernel([a, b])[0, 1], abs=1e-6)
    assert run("similarity", "a dog", "a  dog", "--kernel", "ptk_lct") == "1.000000\n"


def test_trees(run, small_parser):
    expected = TreeMaker("grct", parser=small_parser).transform(NEW_TEXTS)
    assert list(map(Tree.parse, run("trees", NEW, "--form", "grct").splitlines())) == expected
    Path("a.txt").write_text("<script>&amp; \x07 ]]>\n")
    picture = ElementTree.fromstring(run("trees", "a.txt", "--format=text", "--to", "svg"))
    assert picture.find(".//{*}text").text == "<script>&amp; \ufffd ]]>"


@pytest.mark.parametrize("name", ["questions_train.label", "captions_train.tsv"])
def test_a_klp_file_stands_for_its_texts(run, name):
    run("trees", FOLDER / name, "--out", "trees.klp")
    run("train", "trees.klp", "--out", "model")
    on_texts, on_trees = (table(run("predict", "model", f)) for f in (FOLDER / name, "trees.klp"))
    assert on_trees.equals(on_texts[list(on_trees)])


@pytest.mark.parametrize("held", [gram.HELD_CELLS, 500], ids=["whole", "in bands"])
def test_gram(run, small_parser, monkeypatch, held):
    monkeypatch.setattr(gram, "HELD_CELLS", held)
    trees, new = map(TreeMaker("lct", parser=small_parser).transform, (TEXTS, NEW_TEXTS[1:3]))
    options = "--kernel", "ptk_lct", "--lam", 0.2
    run("gram", QUESTIONS, *options, "--out", "gram.npy")
    np.testing.assert_allclose(np.load("gram.npy"), PTK(lam=0.2)(trees))
    pd.DataFrame({"text": NEW_TEXTS[1:3], "label": NEW_LABELS[1:3]}).to_csv("new.csv")
    run("gram", "new.csv", "--against", QUESTIONS, *options, "--out", "test")
    values, labels = load_svmlight_file("test", zero_based=True)
    assert list(labels) == [2, 3]  # LOC and NUM, after HUM
    expected = np.column_stack([[1, 2], PTK(lam=0.2)(new, trees)])
    np.testing.assert_allclose(values.toarray(), expected, rtol=1e-8)


def test_a_matrix_that_will_not_fit_is_refused(run, monkeypatch):
    Path("many.txt").write_text("a text\n" * 70_000)
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1e10))
    message = run("gram", "many.txt", "--out", "gram.npy", status=1)
    assert "70,000 x 70,000 takes about 39,200 MB, and 10,000 MB is free" in message
    assert [path.name for path in Path().iterdir()] == ["many.txt"]


def test_trees_1000_deep_and_wide(run):
    deep = ["".join(f"({c}{i} " for i in range(1000)) + ")" * 1000 for c in "ab"]
    wide = [f"({c}0 " + " ".join(f"{c}{i}" for i in range(1000)) + ")" for c in "ab"]
    pd.DataFrame({"tree": deep + wide, "label": [*"abab"]}).to_csv("trees.csv")
    run("train", "trees.csv", "--out", "model")
    assert list(table(run("predict", "model", "trees.csv")).predicted) == [*"abab"]
    assert run("explain", "model", deep[0], "--html", "why.html").startswith("a against b: +")
    assert run("trees", "trees.csv", "--to", "svg").count("<text") == 4 + 4002


def test_a_text_of_1000_words(run):
    assert run("similarity", *["the dog sees a cat " * 200] * 2) == "1.000000\n"


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("text,label\na,x\nb,x\n", (), "bad.csv: the training rows have only one class, 'x'"),
        (None, ("--labels", "y", "--text", "a"), "--labels is for two plain files"),
        ("s1,s2,score\na,b,1\nc,d,1\n", (), "all have the same score"),
        ("text,kind\na,x\n", (), "no label column"),
        (None, ("--label", "kind"), "no column.* called 'kind'"),
        (None, ("--kernel", "ptk"), "unknown kernel 'ptk'"),
        (None, ("--space", "absent"), "auto has no use for --space"),
        (None, (*SVM, "--space", "absent"), "absent: No such file"),
        (None, ("--language", "de"), "not for the language 'de'"),
        (None, ("--out", "bad.csv"), "choose another name"),
    ],
)
def test_a_fault_is_one_sentence_and_leaves_the_old_model(run, content, options, cause):
    shutil.copytree(FOLDER.parent / "released/estimators/1/texts", "model")
    Path("bad.csv").write_text(content or "text,label\na,x\nb,x\nc,y\nd,y\n")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    out = () if "--out" in options else ("--out", "model")
    [line] = run("train", "bad.csv", *out, *options, status=1).splitlines()
    assert re.match(f"Error: .*{cause}", line)
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_a_failed_prediction_leaves_the_old_files(run, model):
    Path("new.txt").write_text("Who won? " * 50_001)
    Path("out.tsv").write_text("old")
    message = run("predict", model, "new.txt", "--out", "out.tsv", status=1)
    assert "Error: new.txt, line 1: the text has more than" in message
    assert Path("out.tsv").read_text() == "old"
    assert "is an input" in run("predict", model, "train.csv", "--out", "train.csv", status=1)
    (model / "header.json").write_text("{")
    assert "Error: model: the model is damaged" in run("predict", model, "train.csv", status=1)


def test_a_test_file_keeps_the_numbers_of_the_training_labels(run):
    Path("a.csv").write_text("tree,label\n(S x),0\n(S y),1\n")
    Path("b.csv").write_text("tree,label\n(S y),1.0\n(S x),?\n(S x),0\n")
    lines = run("gram", "b.csv", "--against", "a.csv").splitlines()
    assert [line.split()[0] for line in lines] == ["1", "2", "0"]
    assert "has a plain root" in run("gram", "b.csv", "--against", NEW, status=1)


def test_a_result_cannot_damage_a_model(run, model):
    assert "part of an input" in run(
        "predict", model, NEW, "--out", model / "header.json", status=1
    )
    assert load_model(model).predict(NEW_TEXTS[:1])


def test_a_model_of_given_trees_keeps_their_texts(run):
    run("trees", QUESTIONS, "--out", "a.klp")
    run("train", "a.klp", "--out", "model")
    examples = load_model("model").explain("Who won?").contrast.examples
    assert {row.text for row in examples} <= set(TEXTS)


@pytest.mark.parametrize("command", [["trees"], ["gram"], ["predict", "model"]])
def test_a_fault_of_the_parser_is_not_blamed_on_the_data(model, command):
    result = CliRunner().invoke(cli.main, [*command, str(NEW), "--parser-folder", "gone"])
    assert result.stderr.splitlines()[-1].startswith("Error: spacy: there is no folder gone")


def test_a_missing_space_names_its_variable(run, monkeypatch):
    monkeypatch.setenv("TREEKERNELS_SPACE", "gone")
    assert "$TREEKERNELS_SPACE names" in run("similarity", "a cat", "a dog", status=1)


@pytest.mark.parametrize("command", ["trees", "gram", "similarity"])
def test_entity_tags_are_left_out_with_a_notice(run, command, monkeypatch):
    def output(*texts):
        Path("texts.txt").write_text("\n".join(texts))
        return run(command, *(texts if command == "similarity" else ["texts.txt"]))

    monkeypatch.setattr("treekernels.models.tasks._warn_once", (notices := []).append)
    assert output("A <e1>fox</e1> hid", "It ran") == output("A fox hid", "It ran")
    assert len(notices) == 1


@pytest.mark.parametrize(
    ("command", "cause"),
    [("train", "is for relations, but"), ("gram", "is only for train, on texts with <e1>")],
)
def test_a_kernel_of_relations_on_plain_texts(run, command, cause):
    assert cause in run(command, QUESTIONS, "--kernel", "ptk_path", "--out", "out", status=1)
