"""The whole workflow on the sample, through Snakemake."""

import hashlib
import json
import re
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from workflows import (
    REPORT,
    SAMPLE,
    assert_models_take_texts,
    copy_of,
    errors,
    rules_run,
    snakemake,
    table,
    texts_and_gold,
    with_sample,
)

from treekernels import CSPTK, PairRegressor, TextClassifier, WordSpace, cli, load_model
from treekernels.pipeline.value_files import read_values
from treekernels.storage.models import read_model
from treekernels.trees.tree_file import read_trees


@pytest.fixture(scope="module")
def finished(first_run, tmp_path_factory):
    return copy_of(first_run[0], tmp_path_factory.mktemp("a copy")), first_run[1]


@pytest.mark.parametrize(("task", "rows"), [("questions", 7), ("captions", 6)])
def test_scores_follow_from_the_predictions(finished, task, rows):
    results = finished[0] / "results/sample" / task
    scores = table(results / "scores.tsv")
    assert list(scores) == ["model", "metric", "value", "ci_low", "ci_high", "paper"]
    assert list(scores.model) == SAMPLE["tasks"][task]["models"]
    for row in scores.itertuples():
        found = table(results / "predictions" / f"{row.model}.tsv")
        assert list(found) == ["id", "gold", "predicted"]
        assert list(found.id) == list(range(1, rows + 1))
        if task == "questions":
            assert row.value == pytest.approx(100 * (found.gold == found.predicted).mean())
        else:
            assert row.value == pytest.approx(found.gold.corr(found.predicted))
        assert row.ci_low <= row.value <= row.ci_high
    assert scores.value.iloc[-1] > (80 if task == "questions" else 0.7)


def test_the_stored_matrix_is_the_librarys(finished):
    folder, results = finished[0], finished[0] / "results/sample"
    [values] = read_model(results / "questions/models/csptk_sum_clct").stages["values"]
    space = json.loads((results / "provenance.json").read_text())["space"]["path"]
    trees = read_trees(next(folder.glob("results/stages/trees/questions-clct-*")))
    gram = CSPTK(WordSpace.load(folder / space), smooth_leaves=False)(trees)
    assert np.array_equal(read_values(folder / values), gram.astype(np.float32))


@pytest.mark.parametrize("task", ["questions", "captions"])
def test_every_model_takes_raw_texts(first_run, task, tmp_path):
    rows = first_run[0] / SAMPLE["tasks"][task]["test"]
    assert_models_take_texts(first_run[0] / "results/sample", task, rows, tmp_path)


def test_the_command_gives_the_runs_predictions(first_run, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    results = first_run[0] / "results/sample/questions"
    rows = first_run[0] / SAMPLE["tasks"]["questions"]["test"]
    command = ["predict", results / "models/csptk_sum_clct", rows, "--out", tmp_path / "out.tsv"]
    assert CliRunner().invoke(cli.main, map(str, command), catch_exceptions=False).exit_code == 0
    expected = table(results / "predictions/csptk_sum_clct.tsv").predicted
    assert list(table(tmp_path / "out.tsv").predicted) == list(expected)


@pytest.mark.parametrize(
    ("estimator", "task"), [(TextClassifier, "questions"), (PairRegressor, "captions")]
)
def test_fit_gives_the_workflows_model(first_run, estimator, task, monkeypatch):
    monkeypatch.chdir(first_run[0])
    name, data = SAMPLE["tasks"][task]["models"][-1], SAMPLE["tasks"][task]["train"]
    fitted = estimator(name, config=SAMPLE).fit(*texts_and_gold(data))
    stored = load_model(f"results/sample/{task}/models/{name}")
    assert fitted.best_params_ == stored.best_params_
    # Other blocks of trees round differently, and the solver stops within 1e-3 of its optimum.
    assert fitted.cv_score_ == pytest.approx(stored.cv_score_, abs=1e-3)
    texts = texts_and_gold(SAMPLE["tasks"][task]["test"])[0]
    own, expected = (getattr(m, "decision_function", m.predict)(texts) for m in (fitted, stored))
    np.testing.assert_allclose(own, expected, atol=2e-3)


def test_the_models_share_the_word_space(first_run):
    [space] = first_run[0].glob("results/stages/spaces/*/vectors.npy")
    copies = list(first_run[0].glob("results/sample/*/models/*/space0.npy"))
    assert len(copies) == 4 and all(copy.samefile(space) for copy in copies)


def test_each_job_has_a_log_and_a_benchmark(finished):
    benchmarks = list(finished[0].glob("logs/**/*.benchmark.tsv"))
    assert len(benchmarks) >= sum(rules_run(finished[1]).values()) - 1  # but `all`
    for path in benchmarks:
        assert table(path).s.item() > 0
        assert path.with_name(path.name.replace("benchmark.tsv", "log")).exists()


def test_snakemakes_own_report(finished, tmp_path):
    result = snakemake(finished[0], "--report", tmp_path / "report.zip")
    assert result.returncode == 0, result.stdout
    names = {Path(name).name for name in zipfile.ZipFile(tmp_path / "report.zip").namelist()}
    assert names >= {"tables.txt", "scores.tsv", "scores.svg", "space_scores.tsv"}


def test_the_tables_and_the_report(finished):
    folder, output = finished
    assert "Parser: spaCy" in output
    assert (folder / "results/sample/tables.txt").read_text() in output
    assert table(folder / "results/sample/space_scores.tsv").covered[0] == 7
    page = (folder / "results/sample/report.html").read_text()
    for part in ("svr_bow+csptk", "Confusion matrix", "root&lt;", "en_core_web_sm", "corpus.txt"):
        assert part in page
    assert not re.search(r"(?i)\bpaper\b|Basili|Changes since", page)
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data", "data"]


def test_the_results_say_what_made_them(finished):
    folder = finished[0]
    record = json.loads((folder / "results/sample/provenance.json").read_text())
    files = [path for path in (folder / "tests/sample").iterdir() if path.suffix != ".yaml"]
    assert record["sha256"] == {
        f"./tests/sample/{file.name}": hashlib.sha256(file.read_bytes()).hexdigest()
        for file in files
    }
    assert record["versions"]["numpy"] == np.__version__
    assert record["config"]["svr"] == SAMPLE["svr"]


def test_every_stored_file_has_a_format_version(finished):
    folder = finished[0]
    stored = ["results/stages/*/*", "resources/*/*", "results/sample/*/models/*"]
    paths = [path for pattern in stored for path in folder.glob(pattern)]
    paths = [path for path in paths if path.suffix != ".tsv"]  # copied to the results as they are
    assert len(paths) > 25
    for path in [*paths, folder / "results/sample/provenance.json"]:
        head = (path / "header.json" if path.is_dir() else path).read_text()[:80]
        assert re.search(r"format\W+treekernels [\w ]+\W+version\W+\d", head), path


def test_a_file_of_vectors_in_place_of_the_corpus(finished):
    folder = finished[0]
    space = WordSpace.load(next(folder.glob("results/stages/spaces/*")))
    rows = (" ".join([word, *map(str, vector)]) for word, vector in space.items())
    (folder / "glove.txt").write_text("\n".join(rows) + "\n")
    overrides = {
        "name": "glove",
        "corpus": {"files": ["absent"]},
        "space": {"vectors": "glove.txt"},
        "tasks": {"questions": None, "captions": {"models": ["sptk_grct"]}},
    }
    result = snakemake(folder, overrides=overrides)
    assert result.returncode == 0, result.stdout
    own, imported = (
        table(folder / f"results/{name}/captions/predictions/sptk_grct.tsv").predicted
        for name in ("sample", "glove")
    )
    np.testing.assert_allclose(imported, own, rtol=1e-5)
    assert "The vectors of glove.txt" in (folder / "results/glove/report.html").read_text()


def test_another_config_shares_stages_and_undoes_nothing(finished):
    folder = finished[0]
    tasks = {"captions": None, "questions": {"models": ["ptk_lct"]}}
    overrides = {"name": "other", "svm": {"C": [2]}, "tasks": tasks}
    result = snakemake(folder, overrides=overrides)
    assert result.returncode == 0, result.stdout
    learning = {"train_model", "predict", "score_task", "score_space"}
    assert set(rules_run(result.stdout)) == learning | set(REPORT)
    assert load_model(folder / "results/other/questions/models/ptk_lct").best_params_ == {"C": 2}
    assert "Nothing to be done" in snakemake(folder).stdout


def test_landmarks_in_place_of_a_full_matrix(finished, tmp_path):
    folder, results = finished[0], finished[0] / "results/few"
    tasks = {
        "questions": {"landmarks": 20, "models": ["lin_bow", "ptk_lct"]},
        "captions": {"landmarks": 8, "models": ["svr_bow+csptk_dilation_cgrct"]},
    }
    result = snakemake(folder, overrides={"name": "few", "tasks": tasks, "gram": {"shards": 1}})
    assert result.returncode == 0, result.stdout
    assert rules_run(result.stdout)["compute_matrix"] == 1
    assert "questions: 2 matrices of 34 x 20" in result.stdout.partition("Jobs to run")[0]
    for name in tasks["questions"]["models"]:
        model = read_model(results / "questions/models" / name)
        full = read_model(folder / "results/sample/questions/models" / name).stages["values"][0]
        columns = model.weights.columns
        assert len(columns) == 20 and columns.max() < 27
        values = read_values(folder / model.stages["values"][0])
        np.testing.assert_allclose(values, read_values(folder / full)[:, columns], atol=1e-6)
    for task in tasks:
        assert_models_take_texts(results, task, folder / SAMPLE["tasks"][task]["test"], tmp_path)
    assert len(read_model(next(results.glob("captions/models/*"))).weights.weights) == 8
    assert table(results / "captions/scores.tsv").value[0] > 0.7
    assert "on 20 landmarks" in (results / "report.html").read_text()


def test_a_linear_model_predicts_given_trees_of_another_form_than_its_name_says(tmp_path):
    trees = [f"(LEX##{verb}::v (LEX##n{at}::n))" for at in range(6) for verb in ("rise", "fall")]
    pd.DataFrame({"tree": trees, "score": [1.5, 0.5] * 6}).to_csv(tmp_path / "trees.csv")
    task = {"train": "trees.csv", "test": "trees.csv", "landmarks": 6, "models": ["ptk_lct"]}
    tasks = {"uiuc": None, "msrvid": None, "given": task}
    predictions = "results/own/given/predictions/ptk_lct.tsv"
    result = snakemake(tmp_path, predictions, overrides={"name": "own", "tasks": tasks}, configs=[])
    assert result.returncode == 0, result.stdout
    assert (table(tmp_path / predictions).predicted > 1).tolist() == [True, False] * 6


def test_a_deleted_model_is_made_again(finished):
    model = finished[0] / "results/sample/questions/models/lin_bow"
    shutil.rmtree(model)
    assert snakemake(finished[0]).returncode == 0
    assert isinstance(load_model(model), TextClassifier)


def test_test_labels_change_no_model(finished):
    folder = finished[0]
    rows = lines(folder / "tests/sample/questions_test.label")
    (folder / "wrong.label").write_text("".join(f"<b>&{row}\n" for row in rows))
    questions = {"test": "wrong.label", "models": ["ptk_lct"]}
    overrides = {"name": "wrong", "tasks": {"captions": None, "questions": questions}}
    result = snakemake(folder, overrides=overrides)
    assert result.returncode == 0, result.stdout
    right, wrong = (
        read_model(folder / f"results/{name}/questions/models/ptk_lct").weights
        for name in ("sample", "wrong")
    )
    assert np.array_equal(right.weights, wrong.weights)
    assert table(folder / "results/wrong/questions/scores.tsv").value[0] == 0
    assert "<bdi>&lt;b&gt;&amp;HUM</bdi>" in (folder / "results/wrong/report.html").read_text()


def test_own_data_without_a_test_file(finished, small_parser):
    folder, results = finished[0], finished[0] / "results/own"
    questions = [
        line.split(":", 1) for line in lines(folder / "tests/sample/questions_train.label")
    ]
    rows = [(label, text.split(" ", 1)[1]) for label, text in questions]
    sheet = "Unsere Fragen\n\nArt;Frage\n" + "".join(f"{label};{text}\n" for label, text in rows)
    (folder / "own.csv").write_text(sheet, encoding="utf-16", newline="\r\n")
    pairs = (line.split("\t") for line in lines(folder / "tests/sample/captions_train.tsv"))
    pairs = ({"premise": a, "hypothesis": b, "label": float(score) > 2.5} for score, a, b in pairs)
    (folder / "pairs.jsonl").write_text("\n".join(map(json.dumps, pairs)))
    tasks = {
        "questions": None,
        "own": {"train": "own.csv", "columns": {"text": "frage", "label": "Art"}},
        "alike": {"train": "pairs.jsonl", "models": ["svm_bow+ptk_grct"]},
        "captions": {"test": None, "models": ["ptk_grct", "svr_bow"]},
    }
    tasks["own"]["models"] = ["lin_bow", "csptk_sum_clct"]
    result = snakemake(folder, overrides={"name": "own", "tasks": tasks})
    assert result.returncode == 0, result.stdout
    assert "own: accuracy in %, cross-validated" in result.stdout
    assert "no test file" in (results / "report.html").read_text()

    found = table(results / "own/predictions/csptk_sum_clct.tsv")
    assert list(found.id) == list(range(4, 31))
    space = WordSpace.load(next(folder.glob("results/stages/spaces/*")))
    model = TextClassifier(CSPTK(space, smooth_leaves=False), parser=small_parser, **SAMPLE["svm"])
    model.fit([text for _, text in rows], found.gold)
    assert table(results / "own/scores.tsv").value[1] == pytest.approx(100 * model.cv_score_)
    assert model.cv_score_ < model.score([text for _, text in rows], found.gold)
    assert table(results / "alike/scores.tsv").value[0] > 60
    assert len(table(results / "captions/predictions/ptk_grct.tsv")) == 12


def lines(path):
    return path.read_text().splitlines()


def test_given_trees_and_parses_need_no_parser(tmp_path):
    rows = [(label, f"{label}{n}") for label in "ab" for n in range(4)]
    (tmp_path / "t.klp").write_text("".join(f"{c} |BT:t| (S ({c} {w})) |ET|\n" for c, w in rows))
    word = "# label = {0}\n1\t{1}\t_\tX\t{0}\t_\t0\troot\t_\t_\n\n"
    (tmp_path / "p.conllu").write_text("".join(word.format(*row) for row in rows))
    tasks = {"questions": None, "captions": None, "trees": {"train": "t.klp"}}
    tasks["parses"] = {"train": "p.conllu", "test": "p.conllu", "models": ["ptk_grct"]}
    result = snakemake(with_sample(tmp_path), overrides={"tasks": tasks, "gram": {"shards": 1}})
    assert result.returncode == 0, result.stdout
    assert not {"fetch_parser", "parse_dataset"} & rules_run(result.stdout).keys()
    for task in ("trees", "parses"):
        assert table(tmp_path / f"results/sample/{task}/scores.tsv").value.iloc[-1] == 100


def test_a_misspelt_key(tmp_path):
    result = snakemake(with_sample(tmp_path), overrides={"kernel": {"lamda": 0.5}})
    assert errors(result) == ["Error: unknown config key 'kernel.lamda'; did you mean 'lam'?"]
    assert not (tmp_path / "results").exists()


@pytest.mark.parametrize(("page", "cause"), [(b"x", "wrong checksum"), ((404, {}, b""), "404")])
def test_a_failed_download(tmp_path, cache, server, page, cause):
    server.pages["/texts.zip"] = page
    sources = [{"url": server.url + "/texts.zip"}]
    overrides = {
        "inputs": {"texts": {"unpack": "all", "sha256": "a" * 64, "sources": sources}},
        "corpus": {"files": ["texts://corpus.txt"]},
    }
    target = "results/sample/space_scores.tsv"
    [message] = errors(snakemake(with_sample(tmp_path), target, overrides=overrides))
    assert message.startswith("Error: could not get texts.")
    assert cause in message
    assert list(cache.iterdir()) == list(tmp_path.glob("resources/*/*")) == []
