"""The evaluation's page and the workflow's, in a browser; and that their figures agree."""

import json

import pandas as pd
import pytest
from browser import HOSTILE, NARROW, WIDE
from click.testing import CliRunner
from samples import FOLDER
from sklearn.metrics import confusion_matrix

from treekernels import TextClassifier, cli, evaluate, load_model
from treekernels.data.datasets import Dataset, Row
from treekernels.learning.intervals import Score
from treekernels.learning.validation import FitRecord
from treekernels.pipeline.results import comparisons_table
from treekernels.report.changes import Changes
from treekernels.report.run_page import TaskResults, run_page
from treekernels.trees.sentence import Word
from treekernels.utils.text import read_tsv

LONG = "unbroken" * 20


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


def checked(browse, path):
    """The page at its full width, once it has proved to keep to itself at both."""
    for width in NARROW, WIDE:
        visit = browse(path, width)
        assert visit.text and not visit.scrolls_sideways and visit.requests == []
        assert visit.page.locator("script, img:not([src^='data:'])").count() == 0
        assert visit.page.evaluate("[...document.images].every(each => each.naturalWidth)")
    return visit


def test_hostile_text_stays_text(browse, tmp_path):
    X = [f"{HOSTILE} {word} {LONG} {n}" for word in ("bill", "post") for n in range(3)]
    TextClassifier("ridge_ngrams").fit(X, [HOSTILE] * 3 + [f"_{LONG}"] * 3).save("<script>model")
    test = pd.DataFrame({"text": X[2:5], "label": [f"_{LONG}", HOSTILE, f"new_{HOSTILE}"]})
    test.to_csv("<img src=x>.csv", index=False)
    arguments = "<script>model", "<img src=x>.csv", "--against", "<script>model", "--html", "a.html"
    assert CliRunner().invoke(cli.main, ["evaluate", *arguments]).exit_code == 0
    page = checked(browse, tmp_path / "a.html").page
    assert page.title() == "<script>model against <script>model, on 3 rows of <img src=x>.csv"
    assert HOSTILE in page.locator("td.name").all_inner_texts()
    assert f"new_{HOSTILE}" in page.locator(".matrix th").all_text_contents()
    assert sorted(page.locator(".error .shaded").all_inner_texts()) == X[2:5]
    titles = page.locator(".explanation h3").all_inner_texts()
    assert any(title.startswith(f"{HOSTILE} against _{LONG}: +") for title in titles)


def test_a_label_brings_no_control_character_into_the_page():
    model = TextClassifier("tfidf").fit(["a b", "a c", "d b", "d c"], ["x_\x1b"] * 2 + ["y"] * 2)
    page = evaluate(model, ["a", "d"], ["y", "x_\x1b"]).to_html()
    assert "\x1b" not in page and "x_<wbr>\ufffd" in page


def test_a_narrow_matrix_shows_the_ends_of_its_names(browse, tmp_path):
    y = ["Instrument-Agency(e1,e2)", "Instrument-Agency(e2,e1)"]
    model = TextClassifier("tfidf").fit(["a b", "d b", "a c", "d c"], y * 2)
    (tmp_path / "a.html").write_text(evaluate(model, ["a", "d"], y).to_html(), "utf-8")
    names = browse(tmp_path / "a.html", NARROW).page.locator(".matrix bdi")
    hidden = "e => Math.max(e.scrollWidth - e.clientWidth, e.scrollHeight - e.clientHeight)"
    assert [name.evaluate(hidden) <= 1 for name in names.all()] == [True] * 4


def test_a_matrix_of_many_classes_has_every_count(browse, tmp_path):
    names = [f"intent_number_{n}" for n in range(77)]
    model = TextClassifier("ridge_ngrams").fit(
        [f"{x} w{n}" for x in "ab" for n in range(77)], names * 2
    )
    X, y = [f"w{n * n % 77 if n % 3 else n % 77}" for n in range(231)], names * 3
    (tmp_path / "a.html").write_text(evaluate(model, X, y).to_html(), "utf-8")
    page = checked(browse, tmp_path / "a.html").page
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    for kind, size in ("dense", 77), ("part", 14):
        (_, *columns), *rows = page.locator(f".matrix.{kind} tr").evaluate_all(cells)
        assert [row[0] for row in rows] == columns[:size]
        counts = [[int(cell or 0) for cell in row[1:]] for row in rows]
        expected = confusion_matrix(y, model.predict(X), labels=columns[:size])
        assert [row[:size] for row in counts] == expected.tolist()
        assert set(map(sum, counts)) == {3}


def test_the_workflows_page_has_the_matrix_of_its_best_classifier(browse, first_run):
    results = first_run[0] / "results/sample"
    cells = checked(browse, results / "report.html").page.locator(".matrix td").all_inner_texts()
    rows = len(read_tsv(results / "questions/predictions/lin_bow.tsv"))
    assert sum(int(cell or 0) for cell in cells) == rows


def test_hostile_text_stays_text_in_the_workflows_page(browse, first_run, tmp_path):
    results = first_run[0] / "results/sample"
    provenance = json.loads((results / "provenance.json").read_text())
    provenance["config"]["name"] = provenance["parser"]["description"] = HOSTILE
    table = read_tsv(results / "questions/scores.tsv")[:1].assign(model=HOSTILE)
    task = TaskResults(
        name=HOSTILE,
        dataset=Dataset([Row(1, HOSTILE, [f"{HOSTILE} {LONG}"])], []),
        scores=table,
        plots=[(results / "questions/scores.svg").read_bytes()],
        models={HOSTILE: FitRecord(validated=Score(1), selected=HOSTILE)},
        predictions={HOSTILE: pd.DataFrame({"gold": [HOSTILE], "predicted": [LONG]})},
    )
    parse = [Word(HOSTILE, HOSTILE, "N", -1, "root")]
    changes = Changes(HOSTILE, [HOSTILE], [["score", "metric"], [HOSTILE, "F1"]], "")
    page = run_page([task], [parse], None, [], provenance, changes)
    (tmp_path / "a.html").write_text(page, "utf-8")
    assert checked(browse, tmp_path / "a.html").text.count(HOSTILE) >= 11


@pytest.mark.parametrize(
    ("task", "data", "models"),
    [
        ("questions", "questions_test.label", ["lin_bow", "ptk_lct"]),
        ("captions", "captions_test.tsv", ["sptk_grct", "svr_bow+csptk_dilation_cgrct"]),
    ],
)
def test_the_figures_are_the_workflows(first_run, task, data, models):
    folder = first_run[0] / "results/sample" / task
    first, second = (folder / "models" / name for name in models)
    arguments = "evaluate", first, FOLDER / data, "--against", second, "--json"
    found = json.loads(CliRunner().invoke(cli.main, map(str, arguments)).stdout)
    table = read_tsv(folder / "scores.tsv").set_index("model")
    metric, figures = table.metric.iloc[0], ["value", "ci_low", "ci_high"]
    predictions = {name: folder / f"predictions/{name}.tsv" for name in models}
    stored = Dataset.load(first_run[0] / load_model(first)._model.stages["dataset"])
    test = comparisons_table(predictions, stored, metric, seed=0).loc[0, ["difference", "p"]]
    theirs = {**table.loc[models[1], figures], **test}
    assert found["metrics"][metric] == pytest.approx({**table.loc[models[0], figures]}, abs=1e-4)
    assert found["comparison"][metric] == pytest.approx(theirs, abs=1e-4)
    assert found["in_training"]["checked"] == "all rows"
