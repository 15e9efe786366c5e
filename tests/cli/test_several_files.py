"""Several training files, and later files that a model reads as it read those."""

import json
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from treekernels import cli, load_model
from treekernels.data.datasets import Dataset
from treekernels.data.rows import Shape
from treekernels.data.table import Layout
from treekernels.data.task_files import read_dataset

QUICK = "--model", "ridge_ngrams"
SUBJECTS = {
    "pay": ["bill wrong", "bill high", "my bill"],
    "post": ["box late", "box lost", "my box"],
}
ROWS = [
    {"mail": {"subject": subject}, "text": "Please help", "kind": kind}
    | {name: int(name == kind) for name in SUBJECTS}
    for kind, subjects in SUBJECTS.items()
    for subject in subjects
]
JOINED = "--text", "mail.subject", "--text", "text"


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch, caplog):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    Path("a.json").write_text(json.dumps(ROWS))


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize("labels", [["--label", "kind"], ["--label", "pay", "--label", "post"]])
def test_the_loop_of_suggest(caplog, labels):
    run("train", "a.json", *JOINED, *labels, *QUICK, "--out", "m")
    assert json.loads(run("evaluate", "m", "a.json", "--json"))["rows"] == len(ROWS)
    pool = [{"mail": {"subject": f"{thing} again"}, "text": "Hi"} for thing in ("bill", "box")]
    Path("pool.json").write_text(json.dumps(pool))
    run("predict", "m", "pool.json", "--out", "p.tsv")
    predicted = pd.read_csv("p.tsv", sep="\t")
    assert list(predicted) == ["mail", "text", "predicted"]
    assert list(predicted.predicted) == ["pay", "post"]

    run("suggest", "m", "pool.json", "--out", "next.csv")
    picks = pd.read_csv("next.csv", dtype=str)
    picks.iloc[:, -1] = "pay|post" if "pay" in labels else "post"
    picks.to_csv("next.csv", index=False)
    run("train", "a.json", "next.csv", *JOINED, *labels, *QUICK, "--out", "m")
    assert list(load_model("m").classes_) == ["pay", "post"]
    assert "8 texts" in caplog.text and "in 2 files" in caplog.text


def test_audit_names_each_rows_file():
    Path("b.csv").write_text("subject,kind\nbill wrong again,post\n")
    pd.DataFrame(
        {"subject": [*SUBJECTS["pay"], *SUBJECTS["post"]], "kind": [r["kind"] for r in ROWS]}
    ).to_excel("a.xlsx", index=False)
    options = "--text", "subject", "--label", "kind", "--sheet", "Sheet1"
    assert "\nb.csv\t2\t" in run("audit", "a.xlsx", "b.csv", *options, *QUICK)


def test_a_guessed_column_is_named(caplog):
    run("train", "a.json", *JOINED, "--label", "kind", *QUICK, "--out", "m")
    Path("new.csv").write_text("title,note\nbill,box\n")
    run("predict", "m", "new.csv")
    assert (
        "new.csv: the texts are read from 'title'; for another column, give --text" in caplog.text
    )


def test_a_model_knows_what_its_offsets_count():
    rows = [[f"😀 a{n} {word} b", 3, 5, 9, 10, word] for n in range(3) for word in ("in", "of")]
    columns = ["text", "e1_start", "e1_end", "e2_start", "e2_end", "label"]
    pd.DataFrame(rows, columns=columns).to_csv("r.csv", index=False)
    run("train", "r.csv", "--offsets", "utf-16", *QUICK, "--out", "m")
    assert run("predict", "m", "r.csv").count("\tin\tin") == 3


@pytest.mark.parametrize(
    "arguments",
    [
        ["train", "a.json", "--out", "m", "--score", "a", "--score=b"],
        ["similarity", "a", "b", "--model", "ptk_lct", "--kernel", "stk_lct"],
        ["predict", "m", "a.json", "--out", "a", "--out", "b"],
    ],
)
def test_no_repeated_option_is_dropped(arguments):
    assert "takes one value, but is given" in run(*arguments, status=2)


@pytest.mark.parametrize(
    ("first", "layout"),
    [
        ("pay a bill\n", {"format": "label-first"}),
        ("a bill\tpay\n", {"header": False, "columns": {"text": "1", "label": "2"}}),
        ("Frage\tlabel\na bill\tpay\n", {"columns": {"text": "Frage"}}),
    ],
)
def test_a_further_table_has_its_own_header(first, layout):
    Path("a.txt").write_text(first)
    Path("b.csv").write_text("text,label\na fee,PAY\n")
    data = read_dataset(["a.txt", "b.csv"], None, Layout(**layout), Shape())
    found = [(row.file, *row.texts, row.gold) for row in data.train]
    assert found == [(1, "a bill", "pay"), (2, "a fee", "pay")]
    data.save("stored.json")
    assert Dataset.load("stored.json") == data


def test_nothing_stands_in_for_a_named_column_of_labels():
    Path("b.csv").write_text("text,label\na,b\n")
    error = run("train", "a.json", "b.csv", "--label", "kind", "--out", "m", status=1)
    assert "b.csv: no column(s) called 'kind'" in error
