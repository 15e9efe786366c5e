"""`audit`: the doubts against real refits, the duplicates against their definition."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from samples import LABELS, TEXTS
from scipy.special import softmax
from sklearn.base import clone
from structured_rows import both, candidates, entailments, label_sets, prices, relations, write

from treekernels import (
    InputError,
    PairClassifier,
    PairRanker,
    PairRegressor,
    RelationClassifier,
    TextClassifier,
    TextRegressor,
    Tree,
    audit,
    cli,
)
from treekernels.learning.ridge import RESTORED

X = [f"{word} {n}" for word in ("refund", "parcel") for n in range(10)]
Y = ["money"] * 10 + ["post"] * 10
LONG = "the parcel that you sent last week has still not arrived here"


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, ["audit", *map(str, arguments)], catch_exceptions=False)
    assert result.exit_code == status, result.output
    if status:
        return result.stderr
    return pd.read_csv(io.StringIO(result.stdout), sep="\t", keep_default_na=False, dtype=str)


def test_the_doubts_are_those_of_refits_without_each_row():
    labels = [LABELS[-1], *LABELS[1:-1], LABELS[0]]
    estimator = TextClassifier("ridge_ngrams")
    found, model = audit(estimator, TEXTS, labels), clone(estimator).fit(TEXTS, labels)._model
    [part], count = model.parts, len(TEXTS)
    system = np.ones((count + 1, count + 1))  # the last row and column are the intercept's
    system[:-1, :-1] = part.kernel(model.texts(TEXTS).trees(part.form))
    system += np.diag([model.record.chosen["alpha"]] * count + [-1])
    wanted = np.array([*labels, ""])[:, None] == np.unique(labels)
    assert model.record.groups == count
    doubts = {}
    for row in range(count):
        rest = np.delete(np.arange(count + 1), row)
        values = system[row, rest] @ np.linalg.solve(system[np.ix_(rest, rest)], wanted[rest])
        values += RESTORED * (wanted[:-1].mean(axis=0) - wanted[rest[:-1]].mean(axis=0))
        if not wanted[row, values.argmax()]:
            doubts[row] = (
                1 - softmax(model.record.calibration.inverse_temperature * values) @ wanted[row]
            )
    assert 0 in doubts
    assert found.doubt.to_dict() == pytest.approx(doubts, abs=1e-4)
    assert found.doubt.is_monotonic_decreasing and not hasattr(estimator, "classes_")


@pytest.mark.parametrize(
    ("estimator", "kind", "row", "wrong"),
    [
        (TextClassifier("ridge_ngrams"), label_sets, 4, ("post",)),
        (TextRegressor("ridge_ngrams"), prices, 4, 9000.0),
        (RelationClassifier("ridge_ptk_spans"), relations, 4, "Other"),
        (PairClassifier("ridge_word_edits"), entailments, 6, "open"),
        (PairRanker("ridge_word_edits"), candidates, 3, 1),
    ],
)
def test_a_wrong_row_is_first_in_every_kind_of_task(estimator, kind, row, wrong):
    rows, gold = both(kind)
    right, gold[row] = gold[row], wrong
    found = audit(estimator, rows, gold)
    assert found.index[0] == row
    first = found.iloc[0]
    if "score" in found:
        assert abs(first.predicted - right) < abs(first.predicted - wrong) and first.score == wrong
    else:
        assert (first.label, first.predicted) == (wrong, right)
    if kind in (relations, entailments):  # other entities, or another order, make another row
        assert found.duplicate.isna().all()


@pytest.mark.parametrize(
    "estimator",
    [TextClassifier("tfidf"), TextClassifier("ridge_ngrams", landmarks=15)],
)
def test_other_learners_find_a_wrong_label_and_a_misspelt_one(estimator):
    found = audit(estimator, [*X, "parcel 11", "refund 11"], [*Y, "money", "moeny"])
    assert found.predicted.to_dict() == {20: "post", 21: "money"}
    assert found.doubt.between(0.5, 1).all()


@pytest.mark.parametrize("estimator", [PairRegressor("svr_bow"), PairClassifier("svm_bow")])
def test_learners_on_a_pairs_features_find_a_wrong_row(estimator):
    pairs = [(Tree(a), Tree(b)) for n in range(12) for a, b in [(f"a{n}",) * 2, (f"a{n}", "b")]]
    assert audit(estimator, pairs, [1, 1] + [1, 0] * 11).index[0] == 1


def test_a_group_leaves_together():
    rows, gold = [*X, "parcel box a", "parcel box b", "parcel box c"], [*Y, *["money"] * 3]
    estimator = TextClassifier("ridge_ngrams")
    assert audit(estimator, rows, gold).empty
    assert {*audit(estimator, rows, gold, groups=[*range(20), 20, 20, 20]).index} == {20, 21, 22}


def test_near_duplicates_are_listed_only_where_they_disagree():
    rows = [*X, LONG, LONG, f"{LONG.upper()}!", LONG.replace("here", "her"), X[0]]
    found = audit(TextClassifier("ridge_ngrams"), rows, [*Y, *["post"] * 3, "money", Y[0]])
    assert found.duplicate.to_dict() == {20: 23, 21: 23, 22: 23, 23: 20}
    assert found.loc[23, ["duplicate_text", "duplicate_label"]].tolist() == [LONG, "post"]


def test_scores_disagree_only_beyond_the_usual_error():
    rows, scores = both(prices)
    noisy = np.random.default_rng(0).normal(scores, 100).tolist()
    more = [noisy[0] + 1, noisy[2] + 8000]
    found = audit(TextRegressor("ridge_ngrams"), [*rows, rows[0], rows[2]], noisy + more)
    assert found.duplicate.dropna().to_dict() == {2: 25, 25: 2}


def test_the_command_gives_the_lines_of_the_file_and_no_formula():
    rows = [f"{text},{label}" for text, label in zip(X, Y, strict=True)]
    start = ["body,tag", '"refund\nplease",money', "no label,", f"={LONG},money"]
    Path("data.csv").write_text("\n".join([*start, *rows, f"{LONG},post"]))
    options = "--model", "ridge_ngrams", "--skip-incomplete"
    found = run("data.csv", *options)
    assert found[["line", "text", "label", "duplicate"]].values.tolist() == [
        ["5", f"'={LONG}", "money", "26"],
        ["26", LONG, "post", "5"],
    ]
    texts, labels = ["refund please", f"={LONG}", *X, LONG], ["money", "money", *Y, "post"]
    twin = audit(TextClassifier("ridge_ngrams"), texts, labels)
    np.testing.assert_allclose(found.doubt.astype(float), twin.doubt, rtol=1e-5)
    assert "is an input" in run("data.csv", *options, "--out", "data.csv", status=1)


def test_the_files_name_says_its_format():
    pd.DataFrame({"text": X, "label": [*Y[:-1], "money"]}).to_csv("data.csv", index=False)
    arguments = "data.csv", "--model", "ridge_ngrams", "--out"
    assert CliRunner().invoke(cli.main, ["audit", *arguments, "found.csv"]).exit_code == 0
    assert pd.read_csv("found.csv").text.tolist() == X[-1:]
    assert "end its name in .csv, .tsv" in run(*arguments, "found.xls", status=1)


def test_the_command_joins_sets_and_may_find_nothing():
    options = "--model", "ridge_ngrams", "--label-separator", ";"
    found = run(write("sets.csv", label_sets), *options)
    assert found.empty and "duplicate_label" in found
    with Path("sets.csv").open("a") as file:
        file.write("owl parcel pig refund,post\n")
    assert run("sets.csv", *options)[["line", "label", "predicted"]].values.tolist() == [
        ["50", "post", "money;post"]
    ]


def test_what_cannot_be_audited_is_refused():
    with pytest.raises(InputError, match="learns nothing"):
        audit(PairRegressor("bow"), *both(candidates))
    with pytest.raises(TypeError, match="expected an estimator"):
        audit("auto", X, Y)
