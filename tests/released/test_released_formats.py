"""Today's readers find in run/ what plain JSON and numpy find there, or what its inputs say."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from treekernels.kernels.values import read_values
from treekernels.learning.models import load_model, taken_apart
from treekernels.pipeline.model_names import with_tuned
from treekernels.pipeline.stages.record_provenance import FORMAT as RESULTS

from treekernels import PTK, FullAdditive, WordSpace
from treekernels.data.datasets import Dataset
from treekernels.parsing.choice import read_choice
from treekernels.space.corpus import Corpus
from treekernels.space.counts import Counts
from treekernels.space.encodings import Encodings
from treekernels.trees.conllu_file import read_conllu
from treekernels.trees.tree_file import read_trees

RUN = Path(__file__).parent / "run"
CAPTIONS = [
    line.split("\t")
    for part in ("train", "test")
    for line in (RUN / f"captions_{part}.tsv").read_text().splitlines()
]


def stage(pattern):
    [path] = (RUN / "results/stages").glob(pattern)
    return path


def plain(folder):
    header = json.loads((folder / "header.json").read_text())
    return header["info"], {name: np.load(folder / f"{name}.npy") for name in header["arrays"]}


def test_word_space():
    info, arrays = plain(path := stage("spaces/*"))
    space = WordSpace.load(path)
    assert list(space) == info["keys"]
    assert_array_equal(list(space.values()), arrays["vectors"])


def test_corpus():
    arrays, corpus = plain(path := stage("corpora/*"))[1], Corpus(path)
    assert corpus.words() == arrays["words"].tobytes().decode().splitlines()
    assert_array_equal(corpus.ranks(0, len(corpus)), arrays["tokens"])
    assert_array_equal(corpus.frequencies, arrays["frequencies"])


def test_counts():
    (info, arrays), counts = plain(path := stage("counts/*")), Counts.load(path)
    assert {name: getattr(counts, name) for name in info} == info
    for name, array in arrays.items():
        assert_array_equal(getattr(counts.matrix, name), array)


def test_data_set():
    data = Dataset.load(stage("datasets/captions-*"))
    assert len(data.train) == 12
    rows = [[row.gold, *row.texts] for row in data.train + data.test]
    assert rows == [[float(score), *texts] for score, *texts in CAPTIONS]


def test_data_set_of_parses():
    data = Dataset.load(stage("datasets/questions-*"))
    assert data.items == read_conllu(RUN / "train.conllu") + read_conllu(RUN / "test.conllu")


def test_parses():
    sentences = read_conllu(stage("parses/captions-*"))
    assert len(sentences) == 2 * len(CAPTIONS)
    assert tuple(sentences[0][1]) == ("man", "man", "NN", 3, "nsubj")


def test_parser_choice():
    [path] = (RUN / "resources/parsers").glob("*.json")
    assert read_choice(path).items() >= json.loads(path.read_text()).items()


def test_trees():
    paths = list((RUN / "results/stages/trees").glob("*.jsonl"))
    assert len(paths) == 3
    for path in paths:
        records = map(json.loads, path.read_text().splitlines()[1:])
        for tree, record in zip(read_trees(path), records, strict=True):
            assert str(tree) == record["tree"]
            assert list(tree.context or ()) == record.get("context", [])
            assert {node.position for node in tree.nodes()} == set(record["positions"])


def test_encodings():
    (info, arrays), encodings = plain(path := stage("encodings/*")), Encodings(path)
    sentences = list(map(tuple, info["sentences"]))
    assert_array_equal(encodings.pooled(sentences), arrays["pooled"])
    mean = arrays["layer-1"][: info["training"]].astype(float).mean(axis=0)
    assert_allclose(encodings.layer(-1).mean, mean, atol=1e-3)


def test_kernel_values():
    trees = read_trees(stage("trees/questions-*"))
    assert_allclose(read_values(stage("grams/*")), PTK()(trees), atol=1e-5)


def test_tuned_options():
    stored = json.loads((path := stage("tuned/*")).read_text())["options"]
    tuned = with_tuned({"options": {"lam": None, "formula": "kelp"}}, str(path))
    assert tuned["options"] == {"formula": "kelp", **stored}


def test_full_additive_matrices():
    info, arrays = plain(path := RUN / "results/kept/full_additive")
    matrices = FullAdditive.load(path)
    assert matrices.relations == info["relations"]
    found = [matrices.matrices(relation) for relation in [*info["relations"], "any other"]]
    assert_array_equal(found, arrays["matrices"])


@pytest.mark.parametrize(
    ("learner", "folder"),
    [
        ("svm", "questions/models/ptk_grct"),
        ("svr", "captions/models/svr_bow"),
        ("pair_svm", "matches/models/svm_bow"),
        ("blend", "captions/models/blend"),
        ("unsupervised", "captions/models/tuned_ptk_grct"),
    ],
)
def test_model(learner, folder):
    info, arrays = plain(path := RUN / "results/kept" / folder)
    model, record = load_model(path)
    assert record == info
    np.testing.assert_equal(taken_apart(model), (learner, arrays))


def test_results():
    provenance = json.loads((path := RUN / "results/kept/provenance.json").read_text())
    RESULTS.check(provenance, path)
    scores = pd.read_csv(RUN / provenance["results"][0], sep="\t")
    assert scores.model.tolist() == provenance["config"]["tasks"]["questions"]["models"]
