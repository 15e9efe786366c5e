"""`predict` on more rows than it holds."""

import io
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from treekernels import cli
from treekernels.cli import predict

TEXTS = [f"{word} number {n}" for n in range(6) for word in ("my bill", "the parcel")]
PAIRS = [(f"who is {n % 3}", f"he is {n // 3}", int(n % 3 == n // 3)) for n in range(12)]


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


def run(*arguments, input=None, status=0):
    result = CliRunner().invoke(cli.main, arguments, input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


@pytest.fixture
def model():
    Path("train.csv").write_text("".join(f"{text[:2]},{text}\n" for text in TEXTS))
    columns = "--no-header", "--text", "2", "--label", "1", "--skip-label", "-1"
    run("train", "train.csv", *columns, "--model", "ridge_ngrams", "--out", "model")
    return "model"


def test_batches_and_standard_input_give_the_same_table(model, monkeypatch):
    whole = run("predict", model, "train.csv", "--no-header", "--top", "2").stdout
    assert whole.splitlines()[:2] == [
        "column_1\tcolumn_2\tpredicted\tpredicted_2",
        "my\tmy bill number 0\tmy\tth",
    ]
    monkeypatch.setattr(predict, "BATCH", 5)
    options = "--no-header", "--format", "csv", "--top", "2"
    assert run("predict", model, "-", *options, input=Path("train.csv").read_text()).stdout == whole


def test_a_bad_row_keeps_its_place(model, monkeypatch, caplog):
    monkeypatch.setattr(predict, "BATCH", 2)
    rows = "1,\n2,\n3,\n4,my bill\n5\n6,the parcel\n7,my bill\n"
    found = pd.read_csv(
        io.StringIO(run("predict", model, "-", input=f"id,text\n{rows}").stdout), sep="\t"
    )
    assert list(found.id) == [1, 2, 3, 4, 5, 6, 7]
    assert list(found.predicted.fillna("")) == ["", "", "", "my", "", "th", "my"]
    assert found.reason[0] == "the text is empty" and found.reason.count() == 4
    assert "4 of 7 row(s) without an answer" in caplog.text
    assert not run("predict", model, "-", input="id,text\n1,\n2,\n", status=1).stdout


def test_the_rows_are_not_held(model, monkeypatch):
    monkeypatch.setattr(predict, "BATCH", 200)
    run("predict", model, "-", input="my bill")  # for its imports

    def peak(rows):
        Path("new.csv").write_text("text,note\n" + f"my bill,{'x' * 100_000}\n" * rows)
        tracemalloc.start()
        try:
            run("predict", model, "new.csv", "--out", "out.tsv")
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(400) < peak(100) + 5e6  # of 30 MB more


def test_a_closed_pipe_ends_it_quietly(model):
    Path("new.csv").write_text("text,note\n" + f"my bill,{'x' * 40_000}\n" * 100)
    command = sys.executable, "-c", "from treekernels.cli import main; main()", "predict"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*command, model, "new.csv", "--text=text"], **pipes) as process:
        assert process.stdout.readline() == b"text\tnote\tpredicted\n"
        process.stdout.close()
        assert process.stderr.read() == b""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_the_old_output_and_nothing_else(model, number):
    Path("out.tsv").write_text("old")
    start = "import signal; signal.signal(signal.SIGHUP, signal.SIG_DFL)"  # even under nohup
    code = f"{start}; from treekernels.cli import main; main()"
    command = [sys.executable, "-c", code, "predict", model, "-", "--out", "out.tsv"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as process:
        while process.poll() is None and not list(Path().glob(".partial-*")):
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait() == 128 + number
    assert Path("out.tsv").read_text() == "old" and not list(Path().glob(".partial-*"))


def test_a_confidence_must_be_a_number(model):
    result = run("predict", model, "train.csv", "--min-confidence", "nan", status=1)
    assert "--min-confidence must be a number" in result.stderr


def test_a_querys_rows_may_be_in_any_batch(monkeypatch, small_parser):
    parser = f"--parser-folder={small_parser.folder}"
    pd.DataFrame(PAIRS, columns=["text_a", "text_b", "label"]).to_csv("pairs.csv", index=False)
    run("train", "pairs.csv", "--rank", "--model", "ridge_word_edits", parser, "--out", "model")
    monkeypatch.setattr(predict, "BATCH", 4)
    Path("new.csv").write_text(Path("pairs.csv").read_text().replace("\n", "\nwho is 0,,0\n", 1))
    found = pd.read_csv(io.StringIO(run("predict", "model", "new.csv").stdout), sep="\t")
    assert found.pop("reason").count() == 1 and len(found := found.dropna()) == len(PAIRS)
    assert list(found.text_b) == [row[1] for row in PAIRS]
    for _, rows in found.sort_values("rank").groupby("text_a"):
        assert list(rows["rank"]) == [1, 2, 3, 4] and rows.predicted.is_monotonic_decreasing


def test_offsets_still_hold_in_a_text_that_gets_an_apostrophe():
    rows = [f"={a} {b} c{n},1,2,3,4,{a}" for n in range(3) for a, b in ("xy", "yx")]
    Path("a.csv").write_text("\n".join(["text,e1_start,e1_end,e2_start,e2_end,label", *rows]))
    run("train", "a.csv", "--model", "ridge_ngrams", "--out", "model")
    row = pd.read_csv(io.StringIO(run("predict", "model", "a.csv").stdout), sep="\t").iloc[0]
    assert row.text == "'=x y c0"
    assert row.text[row.e1_start : row.e1_end] + row.text[row.e2_start : row.e2_end] == "xy"
    run("predict", "model", "a.csv", "--out", "once.csv")
    run("predict", "model", "once.csv", "--out", "twice.jsonl")
    row = pd.read_json("twice.jsonl", lines=True).iloc[0]
    assert (row.text, row.e1_start, row.e2_end) == ("=x y c0", 1, 4)
