"""`suggest`: the picks against their definition, and the file's way back to `train`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from samples import LABELS, TEXTS
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from structured_rows import NEW, both, candidates, entailments, label_sets, prices, relations, write
from workflows import ROOT

from treekernels import (
    InputError,
    PairClassifier,
    PairRanker,
    RelationClassifier,
    TextClassifier,
    TextRegressor,
    Tree,
    cli,
    load_model,
    suggest,
)
from treekernels.data.rows import Data
from treekernels.data.table import Layout

X = [f"{word} {n}" for word in ("refund", "parcel") for n in range(6)]
Y = ["money"] * 6 + ["post"] * 6
POOL = ["refund 7", "parcel 7", "lost my key", "lost my keys", "lost my key!", "hello", "Refund 0"]


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.fixture(scope="module")
def model():
    return TextClassifier("ridge_ngrams").fit(X, Y)


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def test_each_pick_adds_most_to_the_coverage_of_uncertain_rows():
    training, pool = TEXTS[::3], [text for at, text in enumerate(TEXTS) if at % 3]
    estimator = TextClassifier("ridge_ngrams+tfidf").fit(training, LABELS[::3])
    fitted = estimator._model
    every = fitted.texts(pool + training)
    each = zip(fitted.weights.shares, fitted.parts, strict=True)
    gram = sum(share * part.kernel(every.trees(part.form)) for share, part in each)
    weights = 1 - np.ptp(np.sort(estimator.predict_proba(pool))[:, -2:], axis=1)

    def coverage(rows):
        return weights @ gram[: len(pool), [*rows, *range(len(pool), len(gram))]].max(axis=1)

    picks = []
    for _ in range(8):
        picks.append(max(range(len(pool)), key=lambda row: coverage([*picks, row])))
    assert suggest(estimator, pool, 8).tolist() == picks


def test_the_picks_are_uncertain_unlike_each_other_and_new(model, caplog):
    first, second = suggest(model, POOL, 2)
    assert POOL[first].startswith("lost") and POOL[second] == "hello"
    assert sorted(suggest(model, POOL + POOL, 99)) == list(range(6))
    assert "8 row(s) are passed over" in caplog.text


def test_of_a_large_pool_only_the_most_uncertain_are_compared(model, monkeypatch):
    pool = [*(f"a refund for order {n}" for n in range(300)), "hello", "goodbye"]
    assert suggest(model, pool, 1)[0] < 300
    monkeypatch.setattr("treekernels.analysis.labelling.CANDIDATES", 2)
    assert suggest(model, pool, 1)[0] >= 300


@pytest.mark.parametrize(
    ("estimator", "kind", "odd"),
    [
        (TextClassifier("ridge_ngrams"), label_sets, "my key is lost"),
        (TextRegressor("ridge_ngrams"), prices, "my key is lost"),
        (TextRegressor("ridge_ngrams", landmarks=10), prices, "my key is lost"),
        (RelationClassifier("ridge_ptk_spans"), relations, "<e1>Rain</e1> made <e2>mud</e2>"),
        (PairClassifier("ridge_word_edits"), entailments, ("It rains", "Nobody is at home now")),
        (PairRanker("ridge_word_edits"), candidates, ("Who is it?", "Who is it, he asks?")),
    ],
)
def test_an_odd_row_is_first_in_every_kind_of_task(estimator, kind, odd):
    (rows, gold), [new, *_] = both(kind), both(kind, [("dog", "dog")])[0]
    assert suggest(clone(estimator).fit(rows, gold), [*rows, new, odd]).tolist() == [
        len(rows) + 1,
        len(rows),
    ]


def test_a_model_on_vectors(small_parser, small_space, monkeypatch):
    monkeypatch.setenv("TREEKERNELS_SPACE", str(small_space))
    estimator = TextClassifier("add", parser=small_parser).fit(TEXTS[::2], LABELS[::2])
    assert sorted(suggest(estimator, TEXTS)) == list(range(1, len(TEXTS), 2))


@pytest.mark.parametrize("name", ["landmarks", "combined", "bags"])
def test_the_models_of_the_first_release(name):
    kept = ROOT / "tests/released/estimators/1"
    rows = json.loads((kept / "further.json").read_text())[name]["rows"]
    pool = [Tree.parse(x) if isinstance(x, str) else tuple(map(Tree.parse, x)) for x in rows]
    assert len({*suggest(load_model(kept / name), pool, 2)}) == 2


def test_an_older_model_knows_its_training_rows_by_its_examples():
    older = load_model(ROOT / "tests/released/estimators/1/texts")
    [examples] = older._model.examples.trees.values()
    new = Tree(examples[0].label, kind=examples[0].kind)
    assert suggest(older, [examples[0], new]).tolist() == [1]


def test_the_file_can_be_filled_in_and_added_to_the_training_rows(model):
    pd.DataFrame({"text": X, "label": Y}).to_csv("data.csv", index=False)
    Path("pool.txt").write_text("\n".join(pool := [*POOL, 'well, "thanks"']))
    run("train", "data.csv", "--model", "ridge_ngrams", "--out", "model")
    run("suggest", "model", "pool.txt", "--count", 3, "--out", "next.csv")
    header, *lines = Path("next.csv").read_text().splitlines()
    with Path("data.csv").open("a") as file:
        file.writelines(f"{line}other\n" for line in lines)
    added = Data.read("data.csv", Layout()).rows()[len(X) :]
    assert header == "text,label" and {row.gold for row in added} == {"other"}
    assert [row.texts[0] for row in added] == [pool[at] for at in suggest(model, pool, 3)]


def test_the_pools_columns_stay_and_offsets_hold_beside_a_formula():
    run("train", write("data.csv", relations), "--model", "ridge_ptk_spans", "--out", "model")
    header = "id,Label,text,e1_start,e1_end,e2_start,e2_end"
    Path("pool.csv").write_text(f'{header}\n7,old,"@me  rain\nmade mud",5,9,15,18\n')
    Path("next.tsv").write_text(run("suggest", "model", "pool.csv").replace("\t\n", "\tnew\n"))
    filled = Data.read("next.tsv", Layout())
    assert filled.table.columns[:2] == ["id", "earlier_Label"]
    [row] = filled.rows()
    assert (row.texts, row.gold) == (["@me <e1>rain</e1> made <e2>mud</e2>"], "new")
    pairs = write("pairs.csv", entailments, NEW)
    assert "the model needs single texts" in run("suggest", "model", pairs, status=1)
    assert "data.csv: there is no row that" in run("suggest", "model", "data.csv", status=1)


def test_a_given_parse_is_named_by_its_line():
    run_folder = ROOT / "tests/released/run"
    model = run_folder / "results/kept/questions/models/ptk_grct"
    header, row = run("suggest", model, run_folder / "test.conllu", "--count", 1).splitlines()
    assert header.endswith("\tline\tlabel")
    lines = (run_folder / "test.conllu").read_text().splitlines()
    assert lines[int(row.split("\t")[-2]) - 1].startswith(("#", "1\t"))


def test_bad_arguments_are_refused(model):
    with pytest.raises(InputError, match="count must be a whole number from 1"):
        suggest(model, POOL, 0)
    with pytest.raises(InputError, match="there is no row"):
        suggest(model, [])
    with pytest.raises(NotFittedError):
        suggest(clone(model), POOL)
    with pytest.raises(TypeError, match="expected"):
        suggest("model", POOL)


def test_the_column_to_fill_in_is_the_training_files_and_hides_older_ones():
    pd.DataFrame({"text": X, "topic": Y}).to_csv("data.csv", index=False)
    run("train", "data.csv", "--model", "ridge_ngrams", "--out", "model")
    older = dict.fromkeys(["topic", "earlier_topic", "label"], "post")
    pd.DataFrame({"text": ["refund 7"], **older}).to_csv("pool.csv", index=False)
    Path("next.tsv").write_text(run("suggest", "model", "pool.csv").replace("\t\n", "\tmoney\n"))
    header = Path("next.tsv").read_text().splitlines()[0].split("\t")
    assert header == ["text", "earlier_earlier_topic", "earlier_topic", "earlier_label", "topic"]
    assert list(json.loads(run("evaluate", "model", "next.tsv", "--json"))["classes"]) == ["money"]
    assert Data.read("next.tsv", Layout()).rows()[0].gold == "money"


def test_a_training_file_without_a_header_lends_no_name():
    pd.DataFrame({"text": X, "label": Y}).to_csv("data.csv", index=False, header=False)
    layout = "--no-header", "--text", 1, "--label", 2
    run("train", "data.csv", *layout, "--model", "ridge_ngrams", "--out", "model")
    Path("pool.txt").write_text("\n".join(POOL))
    assert run("suggest", "model", "pool.txt").startswith("text\tlabel\n")
