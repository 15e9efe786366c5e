"""The commands' results: their formats, their bad rows, and what they must not replace."""

import gzip
import io
import json
import shutil
import stat
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from click.testing import CliRunner

from treekernels import cli, load_model
from treekernels.cli import output

WORDS = {"+": "sunny", "-": "rainy", "=no": "foggy"}
TRAINING = "text,label\n" + "".join(f"{w} day {n},{x}\n" for x, w in WORDS.items() for n in "abc")
QUICK = "--model", "ridge_ngrams"
READERS = {
    "csv": pd.read_csv,
    "tsv.gz": lambda name: pd.read_csv(name, sep="\t"),
    "xlsx": pd.read_excel,
    "JSONL": lambda name: pd.read_json(name, lines=True),
    "parquet": pd.read_parquet,
}


def run(*arguments, status=0):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("signal.signal", lambda *_: None)
        result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def objects(name):
    return list(map(json.loads, Path(name).read_text().splitlines()))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("trained")).joinpath("train.csv").write_text(TRAINING)
    (folder / "new.csv").write_text("id,text\n1,\n2,so sunny\n3,too foggy\n")
    run("train", folder / "train.csv", *QUICK, "--out", folder / "model")
    return folder


@pytest.fixture(autouse=True)
def surroundings(trained, tmp_path, monkeypatch):
    shutil.copytree(trained, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("ending", READERS)
def test_the_name_says_the_format_and_predictions_are_read_back(ending):
    run("predict", "model", "new.csv", "--confidence", "--out", name := f"p.{ending}")
    found = READERS[ending](name)
    assert list(found) == ["id", "text", "predicted", "confidence", "reason"]
    assert found.predicted.isna().tolist() == found.reason.notna().tolist() == [True, False, False]
    assert found.predicted[1] == "+" and 0 < found.confidence[2] <= 1
    options = "--label", "predicted", "--skip-incomplete", "--json"
    assert json.loads(run("evaluate", "model", name, *options))["confusions"] == []
    run("predict", "model", "train.csv", "--out", name)  # its own result may be replaced
    run("predict", "model", "train.csv", "--out", name)
    assert "reason" not in READERS[ending](name)


@pytest.mark.parametrize(
    "arguments",
    [
        ("predict", "model", "new.csv", "--out", "p.xls"),
        ("predict", "model", "new.csv", "--out", "p.xlsx.gz"),
        ("gram", "train.csv", "--out", "g.csv"),
        ("trees", "train.csv", "--out", "t.png"),
        ("evaluate", "model", "train.csv", "--html", "e.pdf"),
    ],
)
def test_a_name_of_another_format_is_refused(arguments):
    assert "end its name in ." in run(*arguments, status=1)


def test_the_other_commands_write_tables_too():
    Path("a.mrg").write_text("(S a)\n(())\n(S b)\n")
    run("trees", "a.mrg", "--skip-incomplete", "--out", "t.jsonl")
    assert objects("t.jsonl") == [{"line": 1, "tree": "(S a)"}, {"line": 3, "tree": "(S b)"}]
    run("trees", "t.jsonl", "--out", "t.gz")
    assert gzip.decompress(Path("t.gz").read_bytes()) == b"(S a)\n(S b)\n"
    run("search", "new.csv", "foggy", "--model", "tfidf", "--out", "s.jsonl")
    assert [(hit["line"], hit["text"]) for hit in objects("s.jsonl")] == [(4, "too foggy")]
    run("suggest", "model", "new.csv", "--out", "n.jsonl")
    assert {(row["id"], row["label"]) for row in objects("n.jsonl")} == {("2", None), ("3", None)}
    assert run("explain", "model", "--file", "new.csv").count("== new.csv, line") == 2


def test_other_columns_come_back_as_they_were():
    row = {"n": 2, "text": " so\n sunny\x1b[2J", "none": None, "deep": {"a": [1.5]}, "reason": "="}
    Path("a.jsonl").write_text(json.dumps(row) + '\n{"n": 3}\n')
    run("predict", "model", "a.jsonl", "--out", "p.jsonl")
    row["earlier_reason"] = row.pop("reason")
    first, second = objects("p.jsonl")
    assert first == row | {"predicted": "+", "reason": None}
    assert (second["n"], second["predicted"], second["reason"]) == (3, None, "the text is empty")
    table = pd.read_csv(io.StringIO(run("predict", "model", "a.jsonl")), sep="\t")
    assert table.text[0] == row["text"]


def test_numbered_classes_are_of_the_type_of_the_files_labels():
    rows = [{"text": f"{w} {n}", "label": x} for x, w in enumerate(WORDS.values()) for n in "abc"]
    pd.DataFrame(rows).to_json("a.jsonl", orient="records", lines=True)
    pd.DataFrame(rows).to_csv("a.csv", index=False)
    run("train", "a.jsonl", *QUICK, "--out", "model")
    for name, wanted in [("a.jsonl", 2), ("a.csv", "2"), ("new.csv", 2)]:
        run("predict", "model", name, "--out", "p.jsonl")
        assert objects("p.jsonl")[-1]["predicted"] == wanted


def test_withheld_answers_and_bad_rows_share_a_column():
    run("train", "train.csv", *QUICK, "--abstain", 0.2, "--out", "model")
    Path("a.csv").write_text("id,text\n1,\n2,zzz qqq\n")
    run("predict", "model", "a.csv", "--confidence", "--out", "p.parquet")
    found = pd.read_parquet("p.parquet")
    assert list(found) == ["id", "text", "predicted", "confidence", "reason"]
    assert found.reason[:2].nunique() == 2 and found.predicted[:2].isna().all()


def test_a_terminal_gets_no_control_character(monkeypatch):
    (terminal := io.BytesIO()).isatty = lambda: True
    monkeypatch.setattr("sys.stdout", SimpleNamespace(buffer=terminal))
    with output.result_table(None, bool) as writer:
        writer.write(["a", "b"], [["\x1b[2Jgone\x9b", 1]])
    assert terminal.getvalue().decode() == "a\tb\n\ufffd[2Jgone\ufffd\t1\n"


@pytest.mark.parametrize("name", ["next.csv", "next.xlsx"])
def test_labels_that_were_filled_in_stay(name):
    suggest = "suggest", "model", "new.csv", "--out", name
    run(*suggest)
    run(*suggest)
    filled = READERS[name[5:]](name).assign(label=["+", None])
    (filled.to_csv if name.endswith("csv") else filled.to_excel)(name, index=False)
    before = Path(name).read_bytes()
    for command in (suggest, ("predict", *suggest[1:]), ("audit", "train.csv", "--out", name)):
        assert "labels of yours" in run(*command, status=1)
    assert Path(name).read_bytes() == before


def test_an_audit_that_was_worked_on_stays():
    Path("a.csv").write_text(TRAINING + "a very sunny week,-\n")
    audit = "audit", "a.csv", *QUICK, "--out", "doubts.csv"
    run(*audit)
    run(*audit)
    found = pd.read_csv("doubts.csv")
    for edited in (found.assign(label=found.predicted), found.assign(checked="yes")):
        edited.to_csv("doubts.csv", index=False)
        assert "labels of yours" in run(*audit, status=1)


@pytest.mark.parametrize(
    "arguments",
    [
        ("audit", "train.csv", "--labels", "kept"),
        ("audit", "train.csv", "--space", "kept"),
        ("audit", "train.csv", "--configfile", "kept"),
        ("audit", "train.csv", "--configfile", "config.yaml"),
        ("gram", "train.csv", "--against", "link"),
        ("trees", "train.csv", "--parser-folder", "."),
        ("predict", "model", "new.csv", "--operator-file", "kept"),
        ("train", "train.csv", "--test", "kept"),
        ("space", "kept"),
    ],
)
def test_no_input_is_replaced(arguments):
    Path("kept").write_text("seed: 1\n")
    Path("link").symlink_to("kept")
    Path("config.yaml").write_text("space: {vectors: kept}")
    assert " an input (" in run(*arguments, "--out", "kept", status=1)
    assert Path("kept").read_text() == "seed: 1\n"


def test_a_place_that_cannot_be_written_is_found_before_the_data_is_read():
    for command in ("train", "audit", "gram", "trees"):
        assert "Not a directory" in run(command, "absent.csv", "--out", "new.csv/a/b", status=1)
    assert "stored model" in run("train", "absent.csv", "--out", "model/a/b", status=1)


def test_what_is_replaced_keeps_its_permissions():
    def mode(path):
        return stat.S_IMODE(Path(path).stat().st_mode)

    Path("p.csv").touch(0o600)
    Path("model").chmod(0o700)
    for file in Path("model").iterdir():
        file.chmod(0o640)
    run("predict", "model", "new.csv", "--out", "p.csv")
    run("train", "train.csv", "--model", "tfidf", "--out", "model")
    load_model("model").save("model")
    assert (mode("p.csv"), mode("model")) == (0o600, 0o700)
    assert set(map(mode, Path("model").iterdir())) == {0o640}


def test_pages_and_indexes_name_no_folder(tmp_path):
    shutil.copytree("model", "other/model")
    model, data = tmp_path / "model", tmp_path / "train.csv"
    run("evaluate", model, data, "--html", "e.html")
    run("explain", model, "--file", tmp_path / "new.csv", "--html", "x.html")
    run("search", data, "day", "--model", "tfidf", "--index", "index")
    for name in ("e.html", "x.html", "index/header.json", "model/header.json"):
        assert tmp_path.name not in Path(name).read_text()
    both = json.loads(run("evaluate", "other/model", data, "--against", model, "--json"))
    assert (both["model"], both["against"]) == ("other/model", f"{tmp_path.name}/model")


def test_a_files_name_is_no_text():
    assert '"$(cat new.csv)"' in run("similarity", "a text", "new.csv", status=1)
    assert "--file" in run("explain", "model", "new.csv", status=1)
    assert "comes first" in run("search", "foggy", "new.csv", status=1)
    assert " against " in run("explain", "model", "new.csv ")


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.xlsx"])
def test_an_empty_row_keeps_its_place(name):
    table = pd.DataFrame({"id": ["a", None, None, "b"], "text": ["sunny", None, None, "rainy"]})
    table.to_csv("a.csv", index=False)
    table.to_csv("a.tsv", index=False, sep="\t")
    table.to_excel("a.xlsx", index=False)
    run("predict", "model", name, "--out", "p.jsonl")
    assert [row["predicted"] for row in objects("p.jsonl")] == ["+", None, None, "-"]


def test_a_tree_of_another_form_is_one_bad_row():
    Path("a.csv").write_text("tree,label\n" + "(S (A a)),x\n(Q (B b)),y\n" * 2)
    run("train", "a.csv", "--out", "model")
    Path("a.mrg").write_text("(S (A a))\n(LEX##a::n)\n(Q (B b))\n")
    run("predict", "model", "a.mrg", "--out", "p.jsonl")
    assert [row["predicted"] for row in objects("p.jsonl")] == ["x", None, "y"]
    assert "has a LEX root" in objects("p.jsonl")[1]["reason"]


def test_predictions_for_svm_light_hold_the_trees():
    Path("a.dat").write_text("+1 |BT| (S (A a)) |ET|\n-1 |BT| (Q (B b)) |ET|\n" * 2)
    run("train", "a.dat", "--out", "model")
    run("predict", "model", "a.dat", "--out", "p.jsonl")
    assert objects("p.jsonl")[0] == {"tree": "(S (A a))", "label": "+1", "predicted": "+1"}
    assert json.loads(run("evaluate", "model", "p.jsonl", "--json"))["confusions"] == []


@pytest.mark.parametrize("top", ["text\n{}\n", "text,label\n{},\n"])
def test_labels_that_were_typed_beside_predictions_stay(top):
    Path("a.csv").write_text(top.format("so sunny"))
    Path("p.csv").write_text("text,label,predicted\nso sunny,+,+\n")
    assert "labels of yours" in run("predict", "model", "a.csv", "--out", "p.csv", status=1)
    Path("a.csv").write_text("text,label\nso sunny,+\n")  # now they are copies of the input's
    run("predict", "model", "a.csv", "--out", "p.csv")


def test_a_dash_is_standard_output_and_an_audit_names_no_folder(tmp_path):
    Path("a.csv").write_text("text,label\na very sunny week,-\n")
    found = run("audit", "train.csv", tmp_path / "a.csv", *QUICK, "--out", "-")
    assert "\na.csv\t2\t" in found and not Path("-").exists()
