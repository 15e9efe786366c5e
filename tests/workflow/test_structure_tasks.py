"""Relations, a ranking and sets of labels through the workflow, against the estimators."""

import json

import numpy as np
import pytest
from structured_rows import NEW, both, candidates, label_sets, relations, write
from workflows import copy_of, snakemake, table

from treekernels import PairRanker, RelationClassifier, TextClassifier, load_model

MODELS = {relations: RelationClassifier(), candidates: PairRanker()}
MODELS |= {label_sets: TextClassifier("ridge_ngrams")}


def test_the_run_gives_the_models_of_fit(first_run, tiny_encoder, small_parser, tmp_path):
    folder, tasks = copy_of(first_run[0], tmp_path / "run"), {"questions": None, "captions": None}
    for kind in MODELS:
        train, test = (f"{kind.__name__}-{part}.csv" for part in ("train", "test"))
        write(folder / train, kind), write(folder / test, kind, NEW)
        tasks[kind.__name__] = {"train": train, "test": test, "models": ["auto"]}
    tasks["candidates"] |= {"rank": True, "landmarks": 20}
    tasks["label_sets"] |= {"label_separator": ";", "models": ["ridge_ngrams"]}
    config = {"auto": {"encoder": str(tiny_encoder)}}
    result = snakemake(folder, overrides=config | {"tasks": tasks, "gram": {"shards": 1}})
    assert result.returncode == 0, result.stdout

    for kind, model in MODELS.items():
        results, [name] = folder / "results/sample" / kind.__name__, tasks[kind.__name__]["models"]
        stored = load_model(results / "models" / name, encoder_folder=tiny_encoder)
        X, y = both(kind, NEW)
        landmarks = tasks[kind.__name__].get("landmarks")
        model.set_params(config=config, parser=small_parser, landmarks=landmarks).fit(*both(kind))
        assert model.best_params_ == pytest.approx(stored.best_params_, abs=1e-2)
        np.testing.assert_allclose(model.predict_proba(X), stored.predict_proba(X), atol=2e-2)
        found, scores = table(results / f"predictions/{name}.tsv"), table(results / "scores.tsv")
        if kind is candidates:
            assert list(found["rank"]) == list(model.rank(X))
            assert scores.value.item() == scores.mrr.item() == pytest.approx(model.score(X, y))
        elif kind is label_sets:
            assert [tuple(json.loads(cell)) for cell in found.predicted] == list(model.predict(X))
            assert scores.value.item() == pytest.approx(100 * model.score(X, y))
        else:
            assert list(found.predicted) == list(model.predict(X))
            assert scores.metric.item() == "relation_f1"
