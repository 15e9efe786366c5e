"""Explanations: their sums against the models' own decisions, and how they are shown."""

import json
import pickle
import re
from pathlib import Path
from xml.etree import ElementTree

import click
import numpy as np
import pandas as pd
import pytest
from browser import HOSTILE, NARROW, WIDE
from click.testing import CliRunner
from explanations import assert_explains
from samples import LABELS, NEW_TEXTS, TEXTS
from structured_rows import NEW, both, candidates, entailments, label_sets, prices, relations
from workflows import ROOT

from treekernels import (
    CSPTK,
    PTK,
    SSTK,
    InputError,
    PairClassifier,
    PairRanker,
    PairRegressor,
    RelationClassifier,
    TextClassifier,
    TextRegressor,
    Tree,
    WordSpace,
    cli,
    load_model,
)
from treekernels.trees.draw import AGAINST, FOR

FILMS = [f"the {noun} is {word}" for word in ("good", "bad", "long") for noun in ("film", "plot")]
VERDICTS = ["yes", "yes", "no", "no", "maybe", "maybe"]


@pytest.fixture(autouse=True)
def surroundings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)


@pytest.fixture
def films():
    (model := TextClassifier("ridge_ngrams").fit(FILMS, VERDICTS)).save("model")
    return model


def run(*arguments, status=0):
    result = CliRunner().invoke(cli.main, ["explain", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize("landmarks", [None, 12])
@pytest.mark.parametrize(
    "name", ["csptk_sum_clct", "ridge_bow+sstk_grct", "ridge_pooled+weighted_add"]
)
def test_kernel_models_add_up(name, landmarks, small_space, small_parser, tiny_encoder):
    config = {"space": {"vectors": str(small_space)}, "encoder": {"model": str(tiny_encoder)}}
    model = TextClassifier(name, landmarks=landmarks, config=config, parser=small_parser)
    assert_explains(model.fit(TEXTS, LABELS), NEW_TEXTS[0])


@pytest.mark.parametrize("name", ["radd", "dt_ptk_lct", None])
def test_vectors_and_products_add_up(name, small_space, small_parser):
    product = CSPTK(WordSpace.load(small_space)) * PTK(normalize=False) + 2 * SSTK()
    config = name and {"space": {"vectors": str(small_space)}}
    model = TextClassifier(name or product, config=config, parser=small_parser)
    assert_explains(model.fit(TEXTS, LABELS), NEW_TEXTS[0])


@pytest.mark.parametrize(
    ("estimator", "kind"),
    [
        (TextClassifier, label_sets),
        (TextRegressor, prices),
        (RelationClassifier, relations),
        (PairClassifier, entailments),
        (PairRegressor, candidates),
        (PairRanker, candidates),
    ],
)
def test_every_kind_of_task_adds_up_after_saving(estimator, kind, small_parser, tiny_encoder):
    config = {"encoder": {"model": str(tiny_encoder)}}
    estimator("auto", config=config, parser=small_parser).fit(*both(kind)).save("model")
    model = load_model("model", encoder_folder=tiny_encoder, parser_folder=small_parser.folder)
    why = assert_explains(model, both(kind, NEW)[0][1])
    assert "(baseline)" in str(why) and "(baseline)" in why.to_html()


@pytest.mark.parametrize("name", ["landmarks", "combined"])
def test_released_models_add_up(name):
    kept = ROOT / "tests/released/estimators/1"
    row = json.loads((kept / "further.json").read_text())[name]["rows"][0]
    assert_explains(load_model(kept / name), Tree.parse(row))


def test_the_baseline_is_the_mean_margin_of_the_training_texts():
    model = TextClassifier("ridge_ngrams").fit(TEXTS, LABELS)
    values = pd.DataFrame(model.decision_function(TEXTS), columns=model.classes_)
    contrast = model.explain(NEW_TEXTS[0], "NUM", against="LOC").contrast
    assert contrast.baseline == pytest.approx((values.NUM - values.LOC).mean(), abs=1e-6)


@pytest.mark.filterwarnings("error::RuntimeWarning")  # a fold lacks a class: infinite decisions
def test_what_all_texts_share_goes_to_the_baseline():
    """Most rows are `yes`, and the SVM says so through `the`, which every text has."""
    texts = [f"the w{row}" for row in range(12)] + ["the bad bad", "the bad x", "the bad y"]
    trees = [Tree("S", map(Tree, text.split())) for text in texts]
    model = TextClassifier(PTK()).fit(trees, ["yes"] * 12 + ["no"] * 3)
    why = model.explain(Tree.parse("(S the bad)"), "no")
    the, bad = why.contrast.words
    assert why.contrast.baseline < 0 < why.contrast.margin and abs(the[0]) < bad[0] / 2


def test_the_telling_word_and_examples_come_first(films):
    why = films.explain("The show is bad", against="yes")
    assert (why.label, max(why.contrast.words).word) == ("no", "bad")
    first = why.contrast.examples[0]
    assert first.label == "no" and first.contribution > 0
    assert first.text[slice(*first.matches[0].second)] == "bad"


def test_shades_are_signs_or_colours(films):
    why = films.explain("The show is bad", against="yes")
    printed, coloured = str(why), why.to_text(colour=True)
    assert " bad[+++]\n" in printed and " [bad]" in printed and "\x1b" not in printed
    assert "\x1b[" in coloured and "The show is bad\n" in click.unstyle(coloured)


def test_an_explanation_and_a_model_that_has_explained_can_be_pickled(films):
    why = films.explain("The show is bad")
    assert pickle.loads(pickle.dumps(why)).to_html() == why.to_html()
    assert str(pickle.loads(pickle.dumps(films)).explain(why.text)) == str(why)


def test_a_words_contribution_depends_on_the_rival(films):
    yes, maybe = (films.explain("a bad long plot", "no", against=x) for x in ("yes", "maybe"))
    assert yes.contrast.words[2].contribution > 2 * maybe.contrast.words[2].contribution


@pytest.mark.parametrize(
    ("label", "against", "cause"),
    [("no", "no", "against itself"), (None, "never", "no class is called 'never'")],
)
def test_an_impossible_rival_is_refused(films, label, against, cause):
    with pytest.raises(InputError, match=cause):
        films.explain("bad", label, against=against)


def test_the_path_and_its_drawing_have_the_words_contributions(small_parser):
    model = RelationClassifier("ridge_ptk_spans+ptk_path", parser=small_parser)
    why = model.fit(*both(relations)).explain("The <e1>owl</e1> chases the <e2>pig</e2>.")
    words = {part.word: part.contribution for part in why.contrast.words}
    links = {"owl": "<-nsubj-", "chases": "-dobj->", "pig": ""}
    assert why.path == [(words[word], word, link) for word, link in links.items()]
    drawn = ElementTree.fromstring(re.search("<svg.*</svg>", why.to_html())[0])
    assert {f"{words[word]:+z.3f}" for word in links} <= {*drawn.itertext()}


def test_the_tree_is_shaded_like_the_text():
    trees = [Tree.parse(f"(S (A {a}) (B {b}))") for a in ("good", "bad") for b in "xyz"]
    model = TextClassifier(PTK()).fit(trees, ["yes"] * 3 + ["no"] * 3)
    for label, colour in ("no", FOR), ("yes", AGAINST):
        page = model.explain(Tree.parse("(S (A bad) (B w))"), label).to_html()
        assert re.search(f'fill="{colour}" opacity="0.70"/><text[^>]*>bad<', page)


def test_a_rival_that_wins_is_passed_over_with_a_notice(films, caplog):
    assert films.explain("a good film", against="no").contrast.against == "no" and not caplog.text
    assert films.explain("a good film", against="yes").contrast.against != "yes"
    assert "'yes' is the best label" in caplog.text


def test_a_new_fit_is_explained_anew(films):
    assert films.explain("bad").label == "no"
    assert films.fit(FILMS, [*"aabbcc"]).explain("bad").label == "b"


def test_the_command_prints_rows_that_add_up(films):
    text = "the long film is bad"
    printed = run("model", text, "--against", "yes", "--top", "2")
    assert printed == films.explain(text, against="yes").to_text(2)
    title, _, words, _ = printed.split("\n\n")
    values = list(map(float, re.findall(r"(?m)^ +([+-]\S+)", words)))
    assert sum(values) == pytest.approx(float(title.split()[-1]), abs=0.003)


@pytest.mark.parametrize(("unit", "figure"), [(100, r"[+-][\d,]+"), (1e-7, r"[+-]0\.\d{6}")])
def test_a_scores_parts_have_the_same_decimals_in_any_unit(unit, figure):
    X, y = both(prices)
    why = TextRegressor("ridge_ngrams").fit(X, unit * np.array(y)).explain("a luxury owl")
    figures = [line.split()[0] for line in str(why).split("\n\n")[2].splitlines()[1:]]
    assert all(re.fullmatch(figure, each) for each in figures)
    total = sum(float(each.replace(",", "")) for each in figures)
    assert total == pytest.approx(why.contrast.margin, rel=0.01)


def test_an_example_without_labels_says_so():
    TextClassifier("ridge_ngrams").fit(*both(label_sets)).save("model")
    assert "(no label)" in run("model", "dog and cat", "--label", "money")


def test_the_command_takes_a_file(films):
    Path("new.csv").write_text("id,body\n1,a bad show\n2,good\n")
    printed = run("model", "--file", "new.csv", "--text", "body", "--html", "why.html")
    each = [str(films.explain(text)) for text in ("a bad show", "good")]
    assert printed == "== new.csv, line 2\n{}\n== new.csv, line 3\n{}".format(*each)
    assert Path("why.html").read_text().count("<section") == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "either a TEXT or --file"),
        (["bad", "--file", "new.csv"], "either a TEXT or --file"),
        (["bad", "--sheet", "a"], "are for --file"),
        (["--file", "new.csv", "--against", "x"], "no class is called 'x'"),
        (["--file", "new.csv", "--html", "new.csv"], "is an input"),
        (["--file", "new.csv", "--text-a", "id", "--text-b", "text"], "pairs"),
    ],
)
def test_the_command_refuses(films, arguments, cause):
    Path("new.csv").write_text("id,text\n1,bad\n2,\n")
    assert cause in run("model", *arguments, status=1) and not Path("why.html").exists()


def test_hostile_text_stays_text_and_nothing_is_loaded(browse):
    texts = [f"{HOSTILE} {'x' * 90}", f"{HOSTILE}\x1b[2J", "the end", "an end"]
    why = TextClassifier("tfidf").fit(texts, [HOSTILE, HOSTILE, "\x1b", "\x1b"]).explain(texts[1])
    assert "\x1b" not in why.to_text() + why.to_html()
    (page := Path("why.html")).write_text(why.to_html())
    (notebook := Path("cell.html")).write_text(f"<!doctype html>{why._repr_html_()}")
    for visit in browse(page, WIDE), browse(page, NARROW), browse(notebook):
        assert visit.text.count(HOSTILE) >= 4 and not visit.page.locator("img, script").count()
        assert not visit.requests and not visit.scrolls_sideways


def test_the_frame_forbids_loads(browse, films):
    stray = "<img src=stray.png><script>document.title='ran'</script></main>"
    (page := Path("why.html")).write_text(films.explain("bad").to_html().replace("</main>", stray))
    assert (bypassing := browse(page)).requests and bypassing.page.title() == "ran"
    obeying, asked = bypassing.page.context.browser.new_page(offline=True), []
    obeying.route("**/stray.png", lambda route: (asked.append(route), route.abort()))
    obeying.goto(page.resolve().as_uri())
    assert not asked and obeying.title() == "Why no"
