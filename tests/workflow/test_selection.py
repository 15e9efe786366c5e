"""Encoders, tuning, combinations and selection, through the workflow."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from samples import NEW_PAIRS, PAIRS, SCORES
from workflows import SAMPLE, assert_models_take_texts, copy_of, snakemake, table

from treekernels import SPTK, Encoder, TreeMaker, cli, load_model
from treekernels.storage.models import read_record

QUESTIONS = SAMPLE["tasks"]["questions"]
OVERRIDES = {
    "encoder": {"model": "encoder", "layer": 1, "shards": 1},
    "tuning": {"kernel": {"layer": [1, 2]}, "select": True},
    "combinations": {
        "sum": ["lin_bow", "tuned_tfidf", "pooled"],
        "pair_sum": ["tuned_ctx_sptk_lct", "rel_ptk_grct"],
    },
    "curves": {"sizes": [12, 20, 500], "seeds": 2},
    "tasks": {
        "questions": {"models": ["lin_bow", "sum"], "curves": ["sum"]},
        "captions": {"models": ["tuned_ctx_sptk_lct", "pair_sum"]},
    },
}


@pytest.fixture(scope="module")
def folder(first_run, tiny_encoder, tmp_path_factory):
    folder = copy_of(first_run[0], tmp_path_factory.mktemp("selection"))
    shutil.copytree(tiny_encoder, folder / "encoder")
    result = snakemake(folder, overrides=OVERRIDES)
    assert result.returncode == 0, result.stdout
    return folder


def test_the_selected_model_is_the_best_on_training_rows(folder):
    for task in ("captions", "questions"):
        results = folder / "results/sample" / task
        scores = table(results / "scores.tsv").set_index("model")
        best = scores.validated.idxmax()
        assert scores.stands_for["selected"] == best and scores.p_selected[best] == 1
        own, other = (results / f"predictions/{name}.tsv" for name in ("selected", best))
        assert own.read_text() == other.read_text()
        assert ("selected_without_encoder" in scores.index) == (task == "questions")
    assert scores.stands_for["selected_without_encoder"] == "lin_bow"
    assert "selected_without_encoder is lin_bow" in (results / "../tables.txt").read_text()
    assert len(table(results / "comparisons.tsv")) == 4 * 3


@pytest.mark.parametrize("task", ["questions", "captions"])
def test_sums_and_tuned_models_take_raw_texts(folder, task, tmp_path):
    rows = folder / SAMPLE["tasks"][task]["test"]
    results = folder / "results/sample"
    assert_models_take_texts(results, task, rows, tmp_path, encoder_folder=folder / "encoder")


def test_the_curves(folder):
    curves = table(folder / "results/sample/questions/curves.tsv")
    assert sorted(zip(curves["size"], curves.seed, strict=True)) == [
        (12, 0),
        (12, 1),
        (20, 0),
        (20, 1),
    ]
    assert curves.value.between(30, 100).all()
    assert "Learning curves" in (folder / "results/sample/report.html").read_text()


def test_the_tuned_kernel_is_the_librarys_and_beats_its_start(folder, small_parser):
    results = folder / "results/sample/captions"
    record = read_record(results / "models/tuned_ctx_sptk_lct")
    train, test = (
        TreeMaker("lct", parser=small_parser).transform(np.ravel(each).tolist())
        for each in (PAIRS, NEW_PAIRS)
    )

    def values(trees, layer, **options):
        kernel = SPTK(Encoder(folder / "encoder", layer).centred(train), **options)
        return kernel.paired(trees[0::2], trees[1::2])

    found = table(results / "predictions/tuned_ctx_sptk_lct.tsv").predicted
    np.testing.assert_allclose(found, values(test, **record.tuned["tuned_ctx_sptk_lct"]), atol=1e-3)
    assert record.validated.value > np.corrcoef(values(train, 1), SCORES)[0, 1]


def test_other_test_rows_change_no_choice(folder, tmp_path):
    def choices(root):
        record = read_record(root / "results/sample/captions/models/pair_sum")
        return [record.chosen, record.tuned, record.validated]

    (copy_of(folder, tmp_path) / "tests/sample/captions_test.tsv").write_text("0\tOdd words\tA b\n")
    target = "results/sample/captions/models/pair_sum"
    assert snakemake(tmp_path, target, overrides=OVERRIDES).returncode == 0
    chosen, tuned, validated = choices(folder)
    assert choices(tmp_path) == [chosen, tuned, pytest.approx(validated, abs=1e-3)]


def test_train_takes_an_encoder(folder, small_parser, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(folder)
    command = [
        "train",
        QUESTIONS["train"],
        "--out",
        "model",
        "--encoder",
        "encoder",
        "--layer",
        "1",
    ]
    command += ["--model", "csptk_sum_clct", "--parser-folder", str(small_parser.folder)]
    assert CliRunner().invoke(cli.main, command, catch_exceptions=False).exit_code == 0
    monkeypatch.chdir("tests")
    model = load_model("../model", encoder_folder="../encoder")
    space = model.kernel.parts[0].kernel.space
    assert (space.model, space.layer) == (str(Path("../encoder").absolute()), 1)
    assert model.predict(["Who wrote the book?"]) == ["HUM"]
