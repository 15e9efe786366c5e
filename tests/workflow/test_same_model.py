"""The same rows and settings give the same model from the shell, from Python and from a config."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml
from click.testing import CliRunner
from made_up import topics
from structured_rows import (
    NEW,
    both,
    candidates,
    entailments,
    label_sets,
    prices,
    relations,
    write,
)
from workflows import SAMPLE, snakemake, table

import treekernels as tk
from treekernels import cli, load_model
from treekernels.learning.metrics import PERCENTAGES
from treekernels.models.tasks import TASKS


def priced(animals):
    return ((text, "cheap" if price < 5000 else "dear") for text, price in prices(animals))


def similarities(animals):
    scores = {"follows": 4.0, "open": 3.5, "denied": 1.0, "swapped": 2.0}
    return ((pair, scores[label]) for pair, label in entailments(animals))


def relation_sets(animals):
    for text, label in relations(animals):
        yield text, ("near",) if label == "Other" else ("moves", label[6:8])


def entailment_sets(animals):
    for pair, label in entailments(animals):
        yield pair, {"follows": ("alike", "true"), "open": ("alike",)}.get(label, ())


SETS, RANK = {"label_separator": ";"}, {"rank": True, "landmarks": 20}
# For each kind of task: its rows, its estimator, and its keys in a config.
KINDS = {
    "text classifier": (priced, tk.TextClassifier, {}),
    "text classifier of label sets": (label_sets, tk.TextClassifier, SETS),
    "text regressor": (prices, tk.TextRegressor, {}),
    "relation classifier": (relations, tk.RelationClassifier, {}),
    "relation classifier of label sets": (relation_sets, tk.RelationClassifier, SETS),
    "pair classifier": (entailments, tk.PairClassifier, {}),
    "pair classifier of label sets": (entailment_sets, tk.PairClassifier, SETS),
    "pair regressor": (similarities, tk.PairRegressor, {}),
    "ranker": (candidates, tk.PairRanker, RANK),
}
LARGE = topics([100, 100], 2, noise=0.6)
# None of these is a default. Fewer kernels also make fewer jobs.
SETTINGS = {
    "name": "all",
    "seed": 3,
    "spacy": SAMPLE["spacy"],
    "trees": {"collapsed": False},
    "ridge": {"alpha": 0.2, "rows": 150},
    "auto": {
        "exact_tokens": 1000,
        "shares": {"words_low": 0, "words_middle": 0, "words_top": 0, "ngrams": 0},
        "relations": {"shares": {"span_words": 0, "context": 0, "path_means": 0}},
        "pairs": {"shares": {"word_edits": 0, "changes": 0, "sentence_change": 0}},
    },
}


@pytest.fixture(scope="module")
def folder(tiny_encoder, small_parser, tmp_path_factory):
    """A run of every kind of task, with no model named."""
    folder, tasks = tmp_path_factory.mktemp("every task"), {"uiuc": None, "msrvid": None}
    shutil.copytree(tiny_encoder, folder / "encoder")
    for rows, _, keys in KINDS.values():
        train, test = (f"{rows.__name__}-{part}.csv" for part in ("train", "test"))
        write(folder / train, rows), write(folder / test, rows, NEW)
        tasks[rows.__name__] = {"train": train, "test": test} | keys
    for seed, part in enumerate(("train", "test")):
        texts, labels = topics([40, 40], seed, noise=0.6)
        rows = {"text": texts, "label": labels, "doc": 100 * seed + np.arange(80) // 8}
        pd.DataFrame(rows).to_csv(folder / f"grouped-{part}.csv")
    tasks["large"] = {"train": "large-train.csv", "test": "grouped-test.csv", "models": ["auto"]}
    pd.DataFrame(dict(zip(("text", "label"), LARGE, strict=True))).to_csv(
        folder / "large-train.csv"
    )
    tasks["grouped"] = {"train": "grouped-train.csv", "test": "grouped-test.csv", "abstain": 0.2}
    tasks["grouped"] |= {"columns": {"group": "doc"}, "models": ["ridge_ngrams"]}
    config = SETTINGS | {"encoder": {"model": "encoder"}, "tasks": tasks}
    (folder / "all.yaml").write_text(yaml.safe_dump(config))
    result = snakemake(folder, "--until", "score_task", configs=["all.yaml"])
    assert result.returncode == 0, result.stdout
    return folder


def decisions(model, X):
    return getattr(model, "decision_function", model.predict)(X)


@pytest.mark.parametrize("kind", TASKS)
def test_the_shell_python_and_a_config_give_one_model(kind, folder, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.chdir(folder)
    rows, estimator, keys = KINDS[kind]
    name, results = rows.__name__, folder / "results/all" / rows.__name__

    command = ["train", f"{name}-train.csv", "--out", name, "--configfile", "all.yaml"]
    for key, value in keys.items():
        command += [f"--{key.replace('_', '-')}", *([] if value is True else [str(value)])]
    shell = CliRunner().invoke(cli.main, command, catch_exceptions=False)
    assert shell.exit_code == 0, shell.output
    python = estimator(config="all.yaml", landmarks=keys.get("landmarks", "auto")).fit(*both(rows))

    report = (results / "training.txt").read_text().partition("== auto\n")[2]
    assert shell.stdout == f"{python.report()}\n" == report
    X = both(rows, NEW)[0]
    for path in (name, results / "models/auto"):
        stored = load_model(path, encoder_folder="encoder")
        assert stored._model.task == python._model.task == TASKS[kind]
        assert stored.best_params_ == pytest.approx(python.best_params_, abs=1e-4)
        # Other batches of texts round the encoder's vectors differently.
        np.testing.assert_allclose(decisions(stored, X), decisions(python, X), 1e-3, 1e-3)


def test_a_large_task_gets_the_linear_form_without_any_matrix(folder, monkeypatch):
    monkeypatch.chdir(folder)
    python = tk.TextClassifier(config="all.yaml").fit(*LARGE)
    report = (folder / "results/all/large/training.txt").read_text().partition("== auto\n")[2]
    assert "Form: linear" in report and report == f"{python.report()}\n"
    assert not list(folder.glob("results/stages/grams/large-*"))
    predicted = pd.read_csv("results/all/large/predictions/auto.tsv", sep="\t").predicted
    assert predicted.tolist() == python.predict(pd.read_csv("grouped-test.csv").text).tolist()


@pytest.mark.parametrize("kind", TASKS)
def test_the_runs_tables_are_its_models_predictions(kind, folder):
    (rows, _, keys), task = KINDS[kind], TASKS[kind]
    results, (X, y) = folder / "results/all" / rows.__name__, both(rows, NEW)
    model = load_model(results / "models/auto", encoder_folder=folder / "encoder")
    found, scores = table(results / "predictions/auto.tsv"), table(results / "scores.tsv")
    assert list(scores.model) == [task.row.on_words, "auto"]
    assert list(scores.metric) == ["f1" if rows is relations else task.metric] * 2

    predicted = [tuple(json.loads(cell)) if keys is SETS else cell for cell in found.predicted]
    expected = list(model.predict(X))
    assert predicted == (pytest.approx(expected, 1e-3, 1e-3) if task.scored else expected)
    if keys is RANK:
        assert list(found["rank"]) == list(model.rank(X))
        assert scores.mrr[1] == scores.value[1]  # as each query has one answer
    if task.metric in ("accuracy", "micro_f1", "map"):
        whole = 100 if task.metric in PERCENTAGES else 1
        assert scores.value[1] == pytest.approx(whole * model.score(X, y))


def test_a_tasks_groups_and_abstention_are_those_of_the_commands(folder):
    results, test = folder / "results/all/grouped", folder / "grouped-test.csv"
    arguments = "evaluate", str(results / "models/ridge_ngrams"), str(test), "--json"
    found = json.loads(CliRunner().invoke(cli.main, arguments).stdout)
    scores = table(results / "scores.tsv").loc[0, ["value", "ci_low", "ci_high"]]
    assert found["groups"] <= 10 and found["metrics"]["accuracy"] == pytest.approx({**scores})
    reasons = load_model(results / "models/ridge_ngrams").withheld(pd.read_csv(test).text)
    written = table(results / "predictions/ridge_ngrams.tsv").reason.fillna("")
    assert any(reasons) and written.tolist() == reasons.tolist()
