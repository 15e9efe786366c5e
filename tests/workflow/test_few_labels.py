"""`auto` through the workflow, with labels in a second file, held-out rows and curves."""

import numpy as np
import pytest
from samples import LABELS, TEXTS
from workflows import copy_of, snakemake, table

from treekernels import TextClassifier, load_model
from treekernels.learning.metrics import measure

NAMES = {"HUM": "person", "LOC": "place", "NUM": "number"}
TASK = {"train": "texts", "train_labels": "labels", "test": None, "format": None, "hold_out": 0.2}


def test_the_run_gives_the_model_of_fit(first_run, tiny_encoder, small_parser, tmp_path):
    folder, labels = copy_of(first_run[0], tmp_path / "run"), np.array([NAMES[x] for x in LABELS])
    (folder / "texts").write_text("\n".join(TEXTS))
    (folder / "labels").write_text("\n".join(labels))
    # Fewer kernels, so fewer jobs.
    shares = {"words_low": 0, "words_top": 0, "sentence": 0}
    config = {"auto": {"encoder": str(tiny_encoder), "shares": shares}, "ridge": {"rows": 20}}
    config["encoder"] = {"prefix": "query:"}
    task = TASK | {"metric": "macro_f1", "models": ["auto"], "curves": ["auto"]}
    overrides = config | {"tasks": {"questions": task, "captions": None}, "gram": {"shards": 1}}
    overrides |= {"curves": {"per_class": [2, 4], "seeds": 2}, "offline": True}
    result = snakemake(folder, overrides=overrides)
    assert result.returncode == 0, result.stdout

    results = folder / "results/sample/questions"
    found = table(results / "predictions/auto.tsv")
    stored = load_model(results / "models/auto", encoder_folder=tiny_encoder)
    held, texts = np.isin(np.arange(1, len(TEXTS) + 1), found.id), np.array(TEXTS)
    fitted = TextClassifier("auto", config=config, parser=small_parser, metric="macro_f1")
    fitted.fit(texts[~held], labels[~held])
    assert fitted.best_params_ == pytest.approx(stored.best_params_, abs=1e-3)
    assert "label_names" in stored.best_params_ and stored.best_params_["trees"] == 0
    np.testing.assert_allclose(*(m.predict_proba(texts) for m in (fitted, stored)), atol=2e-3)
    assert list(stored.predict(texts[held])) == list(found.predicted)
    expected = measure("macro_f1", labels[held], found.predicted.to_numpy(str))
    assert table(results / "scores.tsv").value.item() == pytest.approx(expected)
    assert sorted(table(results / "curves.tsv")["size"]) == [6, 6, 12, 12]
