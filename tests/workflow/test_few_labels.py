"""`auto` in a language without a parser, with labels in a second file, held-out rows and curves."""

import numpy as np
import pandas as pd
import pytest
from made_up import cued
from samples import LABELS, TEXTS
from workflows import rules_run, snakemake, table

from treekernels import TextClassifier, load_model
from treekernels.learning.metrics import measure

NAMES = np.array([{"HUM": "person", "LOC": "place", "NUM": "number"}[x] for x in LABELS])
MODELS = ["auto", "sentence+ngrams"]
TASK = {"train": "texts", "train_labels": "labels", "hold_out": 0.2, "metric": "macro_f1"}


@pytest.fixture(scope="module")
def run(tiny_encoder, tmp_path_factory):
    folder = tmp_path_factory.mktemp("few labels")
    (folder / "texts").write_text("\n".join(TEXTS))
    (folder / "labels").write_text("\n".join(NAMES))
    shares = {"words_low": 0, "words_top": 0, "sentence": 0}  # fewer kernels, so fewer jobs
    config = {"language": "de", "auto": {"shares": shares}, "ridge": {"rows": 20}}
    config["encoder"] = {"model": str(tiny_encoder), "prefix": "query:"}
    tasks = {"uiuc": None, "msrvid": None, "own": TASK | {"models": MODELS, "curves": MODELS}}
    overrides = config | {"name": "few", "tasks": tasks, "offline": True}
    overrides["curves"] = {"per_class": [2, 4], "seeds": 2}
    result = snakemake(folder, overrides=overrides, configs=[])
    assert result.returncode == 0, result.stdout
    return folder / "results/few", config, result.stdout


def test_the_run_gives_the_model_of_fit(run, tiny_encoder):
    results, texts = run[0] / "own", np.array(TEXTS)
    found = table(results / "predictions/auto.tsv")
    stored = load_model(results / "models/auto", encoder_folder=tiny_encoder)
    held = np.isin(np.arange(1, len(TEXTS) + 1), found.id)
    fitted = TextClassifier(config=run[1], metric="macro_f1").fit(texts[~held], NAMES[~held])
    assert fitted.best_params_ == pytest.approx(stored.best_params_, abs=1e-3)
    assert "label_names" in stored.best_params_
    np.testing.assert_allclose(*(m.predict_proba(texts) for m in (fitted, stored)), atol=2e-3)
    assert list(stored.predict(texts[held])) == list(found.predicted)
    expected = measure("macro_f1", NAMES[held], found.predicted.to_numpy(str))
    assert table(results / "scores.tsv").value[0] == pytest.approx(expected)


def test_a_run_learns_word_weights_and_predicts_with_them(tiny_encoder, tmp_path):
    (texts, labels), (new, _) = parts = cued(24), cued(30, 1)
    for name, (own, gold) in zip(("train.csv", "test.csv"), parts, strict=True):
        pd.DataFrame({"text": own, "label": gold}).to_csv(tmp_path / name, index=False)
    config = {"auto": {"shares": {"words_low": 0, "words_middle": 0, "sentence": 0}}}
    config |= {"language": "de", "encoder": {"model": str(tiny_encoder)}}
    task = {"train": "train.csv", "test": "test.csv", "models": ["auto"], "abstain": 0.1}
    overrides = config | {"name": "cued", "tasks": {"uiuc": None, "msrvid": None, "own": task}}
    result = snakemake(tmp_path, "--until", "score_task", overrides=overrides, configs=[])
    assert result.returncode == 0, result.stdout
    results = tmp_path / "results/cued/own"
    stored = load_model(results / "models/auto", encoder_folder=tiny_encoder)
    fitted = TextClassifier(config=config).fit(texts, labels)
    assert stored.best_params_["word_weights"] == 1
    np.testing.assert_allclose(*(m.predict_proba(new) for m in (fitted, stored)), atol=5e-3)
    found = table(results / "predictions/auto.tsv")
    answered = np.not_equal(said := stored.predict(new), None)
    assert answered.any() and list(found.predicted[answered]) == list(said[answered])


def test_nothing_is_parsed_and_there_is_a_report(run):
    assert not {"fetch_parser", "parse_dataset"} & rules_run(run[2]).keys()
    assert "sentence+ngrams" in (run[0] / "report.html").read_text()


def test_the_tables_name_the_one_encoder(run, tiny_encoder):
    assert rules_run(run[2])["encode_shard"] == 2  # with the classes' names, and without
    assert list(table(run[0] / "own/scores.tsv").encoder) == [str(tiny_encoder)] * 2
    lines = (run[0] / "tables.txt").read_text().splitlines()
    rows = [line for line in lines if line.strip().startswith(tuple(MODELS))]
    assert [tiny_encoder.name in row for row in rows] == [True, True]


@pytest.mark.parametrize("model", MODELS)
def test_a_model_has_its_curve(run, model):
    curves = table(run[0] / "own/curves.tsv")
    assert sorted(curves["size"][curves.model == model]) == [6, 6, 12, 12]
