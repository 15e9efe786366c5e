"""`evaluate` and `train --test`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from made_up import topics
from samples import FOLDER, LABELS, NEW_LABELS, NEW_TEXTS, TEXTS
from structured_rows import NEW, both, candidates, label_sets, prices, write

from treekernels import TextClassifier, cli, evaluate, load_model

TRAIN, TEST = FOLDER / "questions_train.label", FOLDER / "questions_test.label"
NGRAMS = "--model", "ridge_ngrams", "--out", "model"


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


def run(*arguments, input=None, status=0):
    result = CliRunner().invoke(cli.main, map(str, arguments), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def as_json(*arguments, **more):
    return json.loads(run("evaluate", *arguments, "--json", **more).stdout)


def test_the_command_its_twin_and_train_agree():
    trained = run("train", TRAIN, "--test", TEST, *NGRAMS).stdout
    printed = run("evaluate", "model", TEST).stdout
    twin = evaluate(load_model("model"), NEW_TEXTS, NEW_LABELS)
    assert trained.endswith("\n\n" + printed)
    assert printed.splitlines()[1:] == str(twin).splitlines()[1:]
    found = as_json("model", "-", input=TEST.read_text())
    assert found["metrics"] == twin.to_dict()["metrics"]
    assert found["classes"]["HUM"]["rows"] == NEW_LABELS.count("HUM")


def test_a_second_model_and_the_training_rows_of_each(caplog):
    TextClassifier("ridge_ngrams").fit(TEXTS, LABELS).save("all")
    TextClassifier("ridge_ngrams").fit(TEXTS[1::2], LABELS[1::2]).save("half")
    found = as_json("half", TRAIN, "--against", "all")
    assert found["in_training"]["rows"] == list(range(2, len(TEXTS) + 1, 2))
    assert found["comparison"]["accuracy"]["value"] == 100 > found["metrics"]["accuracy"]["value"]
    assert (
        f"all was trained on the text, or a near-duplicate, of {len(TEXTS)} of these" in caplog.text
    )
    assert (
        "nowhere: no model" in run("evaluate", "all", TEST, "--against", "nowhere", status=1).stderr
    )


def test_labels_that_were_numbers_in_python():
    TextClassifier("ridge_ngrams").fit(["a b", "a c", "d b", "d c"], [10, 10, 2, 2]).save("model")
    found = as_json("model", "-", input="text,label\na x,10\nd x,2.0\nd y,3\nd z,other\n")
    assert found["metrics"]["accuracy"]["value"] == 50
    assert found["unseen_labels"] == {"3": 1, "other": 1}


def test_the_training_files_columns_come_before_the_usual_ones():
    rows = "".join(f"{w} {n},{w},same,other,{n}\n" for w in ("bill", "post") for n in range(4))
    Path("rows.csv").write_text("words,team,text,label,author\n" + rows)
    Path("test.csv").write_text("words,team,text,label\nbill,bill,post,post\n")
    columns = "--text", "words", "--label", "team", "--group", "author"
    assert "100.0" in run("train", "rows.csv", *columns, "--test", "test.csv", *NGRAMS).stdout
    for options, (gold, predicted) in {
        (): ("bill", "bill"),
        ("--label", "label"): ("post", "bill"),
        ("--text", "text"): ("bill", "post"),
    }.items():
        classes = as_json("model", "test.csv", *options)["classes"]
        assert classes[gold]["rows"] == classes[predicted]["predicted"] == 1
    assert as_json("model", "-", input="text,label\npost,post\n")["classes"]["post"]["right"] == 1


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (prices, ["--model", "ridge_ngrams"]),
        (label_sets, ["--model", "ridge_ngrams", "--label-separator", ";"]),
        (candidates, ["--model", "ridge_word_edits", "--rank"]),
    ],
)
def test_the_model_says_how_to_read_the_gold(kind, options):
    run("train", write("train.csv", kind), *options, "--out", "model")
    twin = evaluate(load_model("model"), *both(kind, NEW))
    assert as_json("model", write("test.csv", kind, NEW))["metrics"] == twin.to_dict()["metrics"]


def test_bad_files_are_named_before_any_work():
    Path("bad.csv").write_text("text,label\nfine,HUM\n,LOC\n")
    assert "bad.csv, line 3" in run("train", TRAIN, "--test", "bad.csv", *NGRAMS, status=1).stderr
    assert not Path("model").exists()
    two = "--labels", "labels.txt", "--test", TEST
    assert "cannot serve two files" in run("train", TRAIN, *two, *NGRAMS, status=1).stderr

    run("train", TRAIN, *NGRAMS)
    for arguments, message in [
        (["bad.csv", "--html", "page.html"], "bad.csv, line 3: the text is empty"),
        (["bad.csv", "--html", "bad.csv"], "bad.csv is an input"),
        ([write("pairs.csv", candidates)], "holds pairs of texts, but the model is for texts with"),
        ([write("prices.csv", prices)], "holds scored texts, but the model is for texts with"),
    ]:
        assert message in run("evaluate", "model", *arguments, status=1).stderr
    assert not Path("page.html").exists()
    assert as_json("model", "bad.csv", "--skip-incomplete")["rows"] == 1


def test_a_terminal_obeys_no_label(caplog):
    run("train", TRAIN, *NGRAMS)
    rows = "text,label\nWho is it,\x1b[2J\x9bx\n"
    for options in [], ["--json"]:
        output = run("evaluate", "model", "-", *options, input=rows).stdout
        assert "[2J" in output and not {"\x1b", "\x9b"} & {*output, *caplog.text}


def write_topics(name, sizes, seed=0, first=0, label=None, **more):
    texts, labels = topics(sizes, seed, first, noise=0.4 * (label is None))
    pd.DataFrame({"text": texts, "label": label or labels, **more}).to_csv(name, index=False)
    return pd.read_csv(name)


def test_the_models_column_of_groups_is_resampled_unless_another_is_named():
    write_topics("train.csv", [20, 20], doc=np.arange(40) // 4)
    write_topics("test.csv", [30, 30], 1, doc=100 + np.arange(60) // 10, half=np.arange(60) // 30)
    write_topics("bare.csv", [30, 30], 1)
    assert (
        "in 6 groups"
        in run("train", "train.csv", *NGRAMS, "--group", "doc", "--test", "test.csv").stdout
    )

    def found(*arguments):
        return json.loads(run("evaluate", "model", *arguments, "--json").stdout)

    by_document, by_half, by_row = (
        found("test.csv"),
        found("test.csv", "--group", "half"),
        found("bare.csv"),
    )
    assert (by_document["groups"], by_half["groups"]) == (6, 2) and by_row["groups"] > 50
    low, other = (each["metrics"]["accuracy"]["ci_low"] for each in (by_half, by_row))
    assert low < other - 3 and "trained with groups" in by_row["notices"][-1]
    assert "'lost'" in run("evaluate", "model", "test.csv", "--group", "lost", status=1).stderr


def test_withheld_answers_are_empty_with_a_reason_and_evaluate_counts_them():
    write_topics("train.csv", [40, 40])
    rows = pd.concat(
        [write_topics("a.csv", [30, 30], 1), write_topics("b.csv", [20], 2, 5, "other")]
    )
    rows.to_csv("test.csv", index=False)
    assert "about 5% of texts" in run("train", "train.csv", *NGRAMS, "--abstain", 0.05).stdout
    run("predict", "model", "test.csv", "--confidence", "--top", 2, "--out", "said.csv")
    said = pd.read_csv("said.csv")
    answers, outside = said[["predicted", "confidence", "predicted_2"]], said.label == "other"
    assert answers.isna().eq(said.reason.notna(), axis=0).all(axis=None)
    assert (
        said.reason[outside].eq("unfamiliar").mean()
        > 0.8
        > 0.2
        > said.reason[~outside].notna().mean()
    )

    options = "--unknown-label", "other", "--json", "--html", "page.html"
    found = json.loads(run("evaluate", "model", "test.csv", *options).stdout)["withholding"]
    assert found["recall_out_of_scope"]["value"] == 100 * said.reason[outside].notna().mean()
    right = (said.predicted == said.label)[~outside].mean()
    assert found["accuracy_in_scope"]["value"] == pytest.approx(100 * right)
    assert "against the recall out of scope" in Path("page.html").read_text()


def test_every_label_below_the_least_confidence_is_left_out():
    write_topics("train.csv", [40, 8, 40])
    write_topics("test.csv", [30, 30, 30], 1)
    run("train", "train.csv", *NGRAMS)
    options = "--top", 3, "--confidence", "--min-confidence", 0.3, "--out", "said.csv"
    run("predict", "model", "test.csv", *options)
    said = pd.read_csv("said.csv")
    for ending in "", "_2", "_3":
        assert said[f"predicted{ending}"].isna().equals(said[f"confidence{ending}"] < 0.3)
    assert said.predicted_2.notna().any() and (said.confidence_2 >= said.confidence_3).all()
