"""Today's readers find in the workflow's files what plain JSON, numpy or the inputs say."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from treekernels import PTK, Encoder, FullAdditive, InputError, WordSpace, load_model
from treekernels.data.datasets import Dataset
from treekernels.encoders import encoder
from treekernels.encoders.encoder import SentenceEncoder
from treekernels.encoders.shards import use_encodings
from treekernels.models.config import default_config
from treekernels.models.inputs import ConfigInputs
from treekernels.models.kernel_names import kernel_spec
from treekernels.models.tasks import PAIR_SCORES
from treekernels.parsing.parsers import read_parser_record
from treekernels.pipeline.folds import FOLDS
from treekernels.pipeline.results import FORMAT as RESULTS
from treekernels.pipeline.value_files import read_tuned, read_values
from treekernels.space.corpus import Corpus
from treekernels.space.counts import Counts
from treekernels.trees.conllu_file import stream_conllu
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
    assert data.items == list(stream_conllu(RUN / "train.conllu")) + list(
        stream_conllu(RUN / "test.conllu")
    )


def test_parses():
    sentences = list(stream_conllu(stage("parses/captions-*")))
    assert len(sentences) == 2 * len(CAPTIONS)
    assert tuple(sentences[0][1]) == ("man", "man", "NN", 3, "nsubj", "")


def test_parser_choice():
    [path] = (RUN / "resources/parsers").glob("*.json")
    assert read_parser_record(path).items() >= json.loads(path.read_text()).items()


def test_trees():
    paths = list((RUN / "results/stages/trees").glob("*.jsonl"))
    assert len(paths) == 3
    for path in paths:
        records = map(json.loads, path.read_text().splitlines()[1:])
        for tree, record in zip(read_trees(path), records, strict=True):
            assert str(tree) == record["tree"]
            assert list(tree.context or ()) == record.get("context", [])
            assert {node.position for node in tree.nodes()} == set(record["positions"])


def test_encodings(monkeypatch):
    info, arrays = plain(path := stage("encodings/*"))
    monkeypatch.setitem(encoder.precomputed, "kept", None)  # so that it is removed again
    use_encodings(path, "kept")
    sentences = list(map(tuple, info["sentences"]))
    assert_array_equal(np.vstack(SentenceEncoder("kept")._raw(sentences)), arrays["pooled"])
    training = read_trees(stage("trees/captions-grct-53*"))[:24]
    mean = arrays["layer-1"][: info["training"]].astype(float).mean(axis=0)
    assert_allclose(Encoder("kept").centred(training).mean, mean, atol=1e-3)


def test_kernel_values():
    trees = read_trees(stage("trees/questions-*"))
    assert_allclose(read_values(stage("grams/*")), PTK()(trees), atol=1e-5)


def test_folds():
    path = RUN.parent / "161c796/folds"
    assert_array_equal(FOLDS.load(path)[1]["fold"], plain(path)[1]["fold"])


def test_tuned_options():
    stored = json.loads((path := stage("tuned/*")).read_text())["options"]
    config = default_config()
    part = kernel_spec("tuned_ptk_grct", PAIR_SCORES, config).build(ConfigInputs(config))
    assert part.with_options(read_tuned(path)).kernel == PTK(formula="kelp", **stored)


def test_full_additive_matrices():
    info, arrays = plain(path := RUN / "results/kept/full_additive")
    matrices = FullAdditive.load(path)
    assert matrices.relations == info["relations"]
    found = [matrices.matrices(relation) for relation in [*info["relations"], "any other"]]
    assert_array_equal(found, arrays["matrices"])


@pytest.fixture(scope="module")
def run(tmp_path_factory, tiny_encoder):
    """A copy with its encoder."""
    folder = shutil.copytree(RUN, tmp_path_factory.mktemp("released") / "run")
    shutil.copytree(tiny_encoder, folder / "encoder")
    return folder


@pytest.mark.parametrize(
    "folder",
    [
        "questions/models/ptk_grct",
        "captions/models/svr_bow",
        "matches/models/svm_bow",
        "captions/models/blend",
        "captions/models/tuned_ptk_grct",
    ],
)
def test_model(run, small_parser, folder):
    info, _ = plain(path := run / "results/kept" / folder)
    estimator = load_model(path, parser_folder=small_parser.folder, encoder_folder=run / "encoder")
    stored = pd.read_csv(path.parents[1] / f"predictions/{path.name}.tsv", sep="\t").predicted
    rows = Dataset.load(run / info["dataset"]).test
    X = [row.items if len(row.items) == 2 else row.items[0] for row in rows]
    assert estimator.predict(X).tolist() == pytest.approx(stored.tolist(), abs=1e-3)
    estimator.save(run / "saved")
    saved = load_model(run / "saved", encoder_folder=run / "encoder")
    assert_array_equal(saved.predict(X), estimator.predict(X))


def test_a_model_without_its_run_says_what_it_lacks(tmp_path):
    shutil.copytree(RUN / "results/kept/questions/models/ptk_grct", tmp_path / "model")
    with pytest.raises(InputError, match="opens only among its run's results"):
        load_model(tmp_path / "model")


def test_a_model_beside_a_later_runs_provenance_is_not_misread(tmp_path):
    run = shutil.copytree(RUN, tmp_path / "run")
    record = json.loads((path := run / "results/kept/provenance.json").read_text())
    record["config"]["kernel"]["lam"] = 0.9
    path.write_text(json.dumps(record))
    with pytest.raises(InputError, match="trained with other settings"):
        load_model(run / "results/kept/questions/models/ptk_grct")


def test_results():
    provenance = json.loads((path := RUN / "results/kept/provenance.json").read_text())
    RESULTS.check(provenance, path)
    scores = pd.read_csv(RUN / provenance["results"][0], sep="\t")
    assert scores.model.tolist() == provenance["config"]["tasks"]["questions"]["models"]
