"""Parsing in several processes."""

import re
from dataclasses import replace

import numpy as np
from samples import LABELS, TEXTS
from workflows import snakemake, with_sample

from treekernels import TextClassifier, load_model
from treekernels.models.texts import Texts
from treekernels.parsing.parsers import BATCH, open_parser, parse_texts, read_parser_record
from treekernels.trees.conllu_file import write_conllu


def test_spacy_in_two_processes_gives_the_parses_of_one_and_asks_for_no_gpu(small_parser, tmp_path):
    texts = [f"Who fed {row % (2 * BATCH + 9)} cats?" for row in range(3 * BATCH)]  # some twice
    rows = "".join(f"{text},{'xy'[row % 2]}\n" for row, text in enumerate(texts))
    (with_sample(tmp_path) / "own.csv").write_text(f"text,label\n{rows}")
    tasks = {
        "questions": None,
        "captions": None,
        "own": {"train": "own.csv", "models": ["ptk_lct"]},
    }
    target = "--until", "parse_dataset", "--set-threads", "parse_dataset=2", "--benchmark-extended"
    result = snakemake(tmp_path, *target, overrides={"tasks": tasks, "stanza": {"gpu": True}})
    assert result.returncode == 0, result.stdout
    [record], [parses] = (tmp_path.glob(f"re*/**/{kind}/*.*") for kind in ("parsers", "parses"))
    parser = open_parser("spacy", read_parser_record(record)["settings"], threads=1)
    write_conllu(tmp_path / "expected", texts, parse_texts(parser, texts))
    assert parses.read_text() == (tmp_path / "expected").read_text()
    [benchmark] = (tmp_path / "logs/parse_dataset").glob("*.benchmark.tsv")
    assert "'mem_mb'" in benchmark.read_text() and "'gpu': 1" not in benchmark.read_text()


def test_a_task_splits_its_texts_unless_it_says_otherwise(small_parser, tmp_path):
    texts = [f"{text} It was raining." for text in TEXTS]
    rows = "".join(f"{text}\t{label}\n" for text, label in zip(texts, LABELS, strict=True))
    (with_sample(tmp_path) / "own.tsv").write_text(f"text\tlabel\n{rows}")
    split = {"train": "own.tsv", "models": ["ridge_ptk_lct"]}
    tasks = {
        "questions": None,
        "captions": None,
        "a": split,
        "b": split | {"split_sentences": False},
    }
    parses = Texts(texts, small_parser, collapsed=True).sources
    write_conllu(file := tmp_path / "own.conllu", texts, parses)
    labelled = (f"# label = {label}\n# newdoc" for label in LABELS)
    file.write_text(re.sub("# newdoc", lambda _: next(labelled), file.read_text()))
    tasks["c"] = split | {"train": "own.conllu", "format": "conllu-documents"}
    result = snakemake(tmp_path, overrides={"tasks": tasks})
    assert result.returncode == 0, result.stdout
    for task, splits in ("a", True), ("b", False), ("c", True):
        [folder] = tmp_path.glob(f"results/*/{task}/models/ridge_ptk_lct")
        stored, parser = load_model(folder), replace(small_parser, split_sentences=splits)
        assert stored.parser.split_sentences is splits
        given = parses if task == "c" else texts
        expected = TextClassifier("ridge_ptk_lct", parser=parser).fit(given, LABELS)
        both = (model.decision_function(given) for model in (stored, expected))
        np.testing.assert_allclose(*both, atol=1e-4)
