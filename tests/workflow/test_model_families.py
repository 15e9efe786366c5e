"""The second paper's models and the further operators, through the workflow and the commands."""

import numpy as np
import pytest
from click.testing import CliRunner
from explanations import assert_explains
from scipy.stats import spearmanr
from workflows import SAMPLE, assert_models_take_texts, copy_of, rules_planned, snakemake, table

from treekernels import ADD, RFADD, FullAdditive, TreeMaker, WordSpace, cli, load_model
from treekernels.data.rows import Data
from treekernels.data.table import Layout

RATINGS = "".join(
    f"participant{n} verbobjects 0 {pair} {rating + n}\n"
    for pair, rating in [("guitar play onion cut", 1), ("book write song write", 5)]
    + [("dog ride horse ride", 3), ("onion cut potato slice", 6)]
    for n in (0, 1)
)
OVERRIDES = {
    "full_additive": {"sentences": 30, "min_count": 1, "min_phrases": 15},
    "distributed": {"dim": 1024},
    "composition": {
        "heavy": {"operator": "sum", "beta": 3},
        "mine": {"file": "mine.py", "function": "compose"},
    },
    "folders": {"rated": "."},
    "tasks": {
        "questions": {"models": ["dt_csptk_fadd_clct"]},
        "captions": {"models": ["rfadd", "csptk_heavy_cgrct", "csptk_mine_cgrct", "sstk_grct"]},
        "phrases": {"format": "phrases", "train": "rated://ratings.txt", "models": ["add"]},
    },
}


@pytest.fixture(scope="module")
def run(first_run, tmp_path_factory):
    folder = copy_of(first_run[0], tmp_path_factory.mktemp("families"))
    (folder / "ratings.txt").write_text(RATINGS)
    (folder / "mine.py").write_text(
        "def compose(head, modifier):\n    return head + 3 * modifier\n"
    )
    result = snakemake(folder, overrides=OVERRIDES)
    assert result.returncode == 0, result.stdout
    [space] = (folder / "results/stages/spaces").iterdir()
    return folder / "results/sample", space


def predicted(results, task, model):
    return table(results / task / f"predictions/{model}.tsv").predicted


def test_the_rows_are_the_librarys_values(run, small_parser):
    results, space = run[0], WordSpace.load(run[1])
    rows = Data.read(results / "../../tests/sample/captions_test.tsv", Layout("sts")).rows()
    trees = TreeMaker("grct", parser=small_parser).transform([t for r in rows for t in r.texts])
    model = RFADD(space, FullAdditive.load(results / "full_additive"))
    expected = model.paired(trees[0::2], trees[1::2])
    np.testing.assert_allclose(predicted(results, "captions", "rfadd"), expected, atol=1e-5)
    heavy, mine = (predicted(results, "captions", f"csptk_{n}_cgrct") for n in ("heavy", "mine"))
    np.testing.assert_allclose(heavy, mine, atol=1e-5)
    assert table(results / "questions/scores.tsv").value.item() > 80


@pytest.mark.parametrize("task", ["questions", "captions"])
def test_the_models_take_raw_texts(run, task, tmp_path):
    folder = run[0].parents[1]
    rows, own = folder / SAMPLE["tasks"][task]["test"], folder / "mine.py"
    assert_models_take_texts(run[0], task, rows, tmp_path, operator_file=own)


def test_phrases_are_scored_by_rank(run):
    scores = table(run[0] / "phrases/scores.tsv")
    expected = spearmanr(predicted(run[0], "phrases", "add"), [1.5, 5.5, 3.5, 6.5]).statistic
    assert (scores.metric.item(), scores.value.item()) == ("spearman", pytest.approx(expected))
    assert load_model(run[0] / "phrases/models/add").cv_score_ == pytest.approx(expected)
    assert "Spearman's ρ" in (run[0] / "phrases/training.txt").read_text()


def test_the_report_shows_the_held_out_errors(run):
    assert "weighted sum" in (run[0] / "tables.txt").read_text()
    assert ">FADD</th>" in (run[0] / "report.html").read_text()


def test_an_edited_operator_runs_again_alone(run, tmp_path):
    folder = copy_of(run[0].parents[1], tmp_path)
    (folder / "mine.py").write_text("def compose(head, modifier):\n    return head\n")
    planned = rules_planned(snakemake(folder, "-n", overrides=OVERRIDES).stdout)
    assert planned["predict"] == 1 and "learn_matrices" not in planned


def test_the_commands_take_the_same_names(run, small_parser, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    data = run[0] / "../../tests/sample/questions_train.label"
    command = ["train", data, "--out", tmp_path / "model", "--kernel", "dt_sstk_grct+add+fadd"]
    command += ["--space", run[1], "--parser-folder", small_parser.folder]
    assert "name as --matrices" in CliRunner().invoke(cli.main, map(str, command)).stderr
    command += ["--matrices", run[0] / "full_additive"]
    assert CliRunner().invoke(cli.main, map(str, command), catch_exceptions=False).exit_code == 0
    model = load_model(tmp_path / "model")
    assert isinstance(model.kernel.parts[1].kernel, ADD)
    assert assert_explains(model, "Who wrote the song?").label == "HUM"
